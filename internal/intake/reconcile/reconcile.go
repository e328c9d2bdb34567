// Package reconcile walks a provider's listings through the one write path. That
// finds what lost webhooks would have said, and it is also the import.
//
// A run lives in the database and moves a page at a time, so any process can take
// its next step, and a crash costs one page. It only ever merges what it read: a
// row that is absent from a listing is left alone.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Connection is a connection as reconciliation needs it.
type Connection struct {
	// Lister is nil without an API token.
	Lister provider.Lister
	Reader provider.Reader
	// Inspector is nil too where the API does not show endpoints.
	Inspector provider.Inspector
	Budget    *budget.Budget
	// Every is the time between scheduled runs; zero means none.
	Every       time.Duration
	SettleAfter time.Duration
}

// Reconciler reconciles connections.
type Reconciler struct {
	DB          *store.DB
	Ledger      *ledger.Ledger
	Inbox       *inbox.Inbox
	Connections map[string]Connection
	// ReadsAtOnce is how many of a run's reads may be in flight.
	ReadsAtOnce int
	Log         *slog.Logger
}

// Request says what to reconcile. Zero fields mean all of it, for real.
type Request struct {
	Connection string `json:"connection,omitempty" doc:"The default is every connection with an API token."`
	// Subject is a pointer so that an empty one, as from an unset variable, is
	// refused rather than taken for the whole account.
	Subject *string `json:"subject,omitempty" doc:"Reconciles only this subject's purchases."`
	DryRun  bool    `json:"dry_run,omitempty" doc:"Reports what would change, and changes nothing."`
}

// Start begins a run for each connection, or joins the unfinished one of the
// same scope. Workers take it from there, unless the caller does with Follow.
func (r *Reconciler) Start(ctx context.Context, req Request, actor string) ([]Run, error) {
	names, err := r.connectionsFor(req.Connection)
	var subject string
	if err == nil && req.Subject != nil {
		subject = *req.Subject
		err = ledger.CheckSubject(subject)
	}
	if err == nil && !req.DryRun {
		err = r.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			return tx.SaveEntry(ctx, store.Entry{Source: store.FromOperator, Action: "reconcile", Subject: subject, Actor: actor})
		})
	}
	var runs []Run
	for i := 0; i < len(names) && err == nil; i++ {
		var started run
		started, err = r.start(ctx, store.RunScope{Connection: names[i], Subject: subject, DryRun: req.DryRun}, nil)
		runs = append(runs, started.show())
	}
	return runs, err
}

func (r *Reconciler) connectionsFor(name string) ([]string, error) {
	if _, ok := r.Connections[name]; !ok && name != "" {
		return nil, fault.New(fault.NotFound, "unknown_connection", "there is no connection %.80q; its name is the NAME in [connections.NAME]", name)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Connections)), func(n string) bool {
		return r.Connections[n].Lister == nil || name != "" && n != name
	})
	if len(names) == 0 {
		return nil, fault.New(fault.Conflict, "no_api_token", "reconciling asks the provider's API; set the connection's api_token")
	}
	return names, nil
}

// start returns the scope's unfinished run, or a new one unless wanted says no
// to the last. Deciding under a lock makes replicas agree on one run.
func (r *Reconciler) start(ctx context.Context, scope store.RunScope, wanted func(last run, now time.Time) bool) (current run, err error) {
	err = r.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.Lock(ctx, lockKey(scope.Connection)); err != nil {
			return err
		}
		current, err = decode(tx.LastRun(ctx, scope))
		if err != nil || current.State == store.Running {
			return err
		}
		if wanted != nil && current.ID != 0 && !wanted(current, tx.Now) {
			return nil
		}
		whole, err := decode(tx.LastRun(ctx, store.RunScope{Connection: scope.Connection}))
		if err != nil {
			return err
		}
		next := run{Run: store.Run{RunScope: scope, State: store.Running, StartedAt: tx.Now}}
		next.Import, next.HistoryBefore = whole.ID == 0, cmp.Or(whole.HistoryBefore, tx.Now)
		// An operator may have changed a setting that gives old objects a new meaning.
		if scheduled := wanted != nil; scheduled && whole.State == store.Complete {
			next.Since = whole.StartedAt
		} else if scheduled {
			next.Since = whole.Since
		}
		if current.State == store.Incomplete {
			next.IncompleteBefore = current.IncompleteBefore + 1
		}
		if err := next.encode(); err != nil {
			return err
		}
		current = next
		return tx.InsertRun(ctx, &current.Run)
	})
	return current, err
}

func lockKey(connection string) string { return connection + " reconciliation" }

const (
	// holdFor outlasts one step, and soon hands a dead command's run to the workers.
	holdFor = 20 * time.Second
	// followPoll is how often a command looks again while it has to wait.
	followPoll     = 50 * time.Millisecond
	noticeableWait = 10 * time.Second
)

// Follow steps a run to its end in this process, with or without a server
// running, and reports progress after each step.
func (r *Reconciler) Follow(ctx context.Context, id string, progress func(Run)) (Run, error) {
	shown := int64(-1)
	for {
		current, err := r.find(ctx, id)
		if err != nil || current.State != store.Running {
			return current.show(), err
		}
		opens, err := r.opensAt(ctx, current)
		wait := opens.Sub(r.DB.Now())
		if run := current.show(); current.Step != shown && err == nil {
			shown = current.Step
			if wait > noticeableWait {
				run.WaitingUntil = opens
			}
			progress(run)
		}
		if wait <= 0 && err == nil {
			current.HeldUntil = r.DB.Now().Add(holdFor)
			err = r.step(ctx, current)
		} else if err == nil {
			select {
			case <-ctx.Done():
			case <-time.After(followPoll):
			}
		}
		if err != nil || ctx.Err() != nil {
			return current.show(), cmp.Or(ctx.Err(), err)
		}
	}
}

// opensAt is the earliest time for a run's next step.
func (r *Reconciler) opensAt(ctx context.Context, current run) (time.Time, error) {
	opens, err := r.Connections[current.Connection].Budget.OpensAt(budget.WithPriority(ctx, budget.Background))
	if current.NextAt.After(opens) {
		opens = current.NextAt
	}
	return opens, err
}

// Run returns one reconciliation.
func (r *Reconciler) Run(ctx context.Context, id string) (Run, error) {
	found, err := r.find(ctx, id)
	return found.show(), err
}

func (r *Reconciler) find(ctx context.Context, id string) (run, error) {
	row, _ := ids.Reconciliation.Parse(id)
	found, err := decode(r.DB.Run(ctx, row))
	if errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound, "unknown_reconciliation", "there is no reconciliation %.80q; list them to see their ids", id)
	}
	return found, err
}

// List returns a page of reconciliations, newest first.
func (r *Reconciler) List(ctx context.Context, cursor string, atMost int) (ids.Page[Run], error) {
	return ids.List(ids.Reconciliation, cursor, atMost,
		func(before int64, atMost int) ([]run, error) {
			rows, err := r.DB.Runs(ctx, before, atMost)
			runs := make([]run, len(rows))
			for i := 0; i < len(rows) && err == nil; i++ {
				runs[i], err = decode(rows[i], nil)
			}
			return runs, err
		},
		func(found run) (int64, Run) { return found.ID, found.show() })
}
