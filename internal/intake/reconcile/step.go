package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// pageTries is how often one page is asked for before its listing is given up.
const pageTries = 3

// staleAfter is the longest pause after which a run goes on from its page. The
// provider's own retries cover a pause that short. After a longer one, as in an
// outage or a restore, the pages already read are too old to call the run complete.
const staleAfter = 15 * time.Minute

// step reads the run's next page or, after the last, ends the run.
func (r *Reconciler) step(ctx context.Context, current run) error {
	ctx = budget.WithPriority(ctx, budget.Background)
	if !current.SteppedAt.IsZero() && r.DB.Now().Sub(current.SteppedAt) > staleAfter {
		return r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) error {
			next.Walked, next.Walk, next.Listings, next.Problems, next.ProblemCount = nil, nil, nil, nil, 0
			next.Stopped, next.RefundsUnread, next.OrdersLeft = false, false, 0
			next.Notes = []string{"It began again from the first page at " + tx.Now.Format(time.RFC3339) + ", after a long pause."}
			// The losses will be listed again, and an old copy that was merged first would overtake the new.
			_, err := tx.TakeLosses(ctx, next.ID, next.Losses)
			next.Losses = 0
			return errors.Join(err, tx.ForgetRows(ctx, next.ID))
		})
	}
	at, err := r.nextWalk(ctx, current)
	if err != nil {
		return err
	}
	if at == nil && current.Losses > 0 {
		return r.takeLosses(ctx, current)
	}
	if at == nil {
		return r.finish(ctx, current)
	}
	began := r.DB.Now()
	page, cause := r.list(ctx, current, *at)
	switch {
	case errors.Is(cause, budget.ErrSpent):
		return nil
	case cause == nil:
		return r.takePage(ctx, current, *at, page, began)
	case provider.CauseOf(cause) == "":
		return cause
	}
	return r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) error {
		return next.failPage(ctx, tx, *at, cause)
	})
}

// nextWalk returns the listing in hand or the next one, and nil after the last.
func (r *Reconciler) nextWalk(ctx context.Context, current run) (*walk, error) {
	if current.Walk != nil || current.Stopped {
		return current.Walk, nil
	}
	scope, err := r.scope(ctx, current)
	for _, l := range r.Connections[current.Connection].Lister.Listings(scope) {
		if !slices.Contains(current.Walked, l) {
			return &walk{Listing: l}, err
		}
	}
	return nil, err
}

// recentCheckouts is how many of a subject's checkouts its run looks into.
const recentCheckouts = 20

func (r *Reconciler) scope(ctx context.Context, of run) (provider.Scope, error) {
	scope := provider.Scope{Subject: of.Subject, Since: of.Since, Began: of.StartedAt}
	if of.Subject == "" {
		return scope, nil
	}
	objects, err := r.DB.ObjectsOfSubject(ctx, of.Subject)
	if err != nil {
		return scope, err
	}
	for _, o := range objects {
		if o.Connection != of.Connection || billing.MadeUp(o.Ref.ID) {
			continue
		}
		scope.Purchases = append(scope.Purchases, o.Ref)
		if id := o.Facts.CustomerID; id != "" && !slices.Contains(scope.CustomerIDs, id) {
			scope.CustomerIDs = append(scope.CustomerIDs, id)
		}
	}
	scope.CheckoutIDs, err = r.DB.CheckoutsOfSubject(ctx, of.Connection, of.Subject, recentCheckouts)
	return scope, err
}

// record commits one step, unless another process has recorded it meanwhile.
func (r *Reconciler) record(ctx context.Context, current run, change func(context.Context, *store.Tx, *run) error) error {
	var next run
	err := r.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		if err := tx.Lock(ctx, lockKey(current.Connection)); err != nil {
			return err
		}
		next, err = decode(tx.Run(ctx, current.ID))
		if err != nil || next.Step != current.Step {
			next = run{}
			return err
		}
		next.Step, next.HeldUntil, next.SteppedAt = next.Step+1, current.HeldUntil, tx.Now
		if err := change(ctx, tx, &next); err != nil {
			return err
		}
		if err := next.encode(); err != nil {
			return err
		}
		return tx.UpdateRun(ctx, next.Run)
	})
	if err == nil && !next.FinishedAt.IsZero() {
		r.Log.InfoContext(ctx, "reconciliation ended", "reconciliation", ids.Reconciliation.Format(next.ID),
			"connection", next.Connection, "state", next.State, "changes", next.Changes, "problems", next.Problems)
	}
	return err
}

// failPage tries a page again soon, gives up on its listing, or stops the run
// where no other listing would fare better.
func (r *run) failPage(ctx context.Context, tx *store.Tx, at walk, cause error) error {
	why := provider.CauseOf(cause)
	passing := why == provider.Unreachable || why == provider.Malformed || why == provider.RateLimited
	r.Tries++
	if passing && r.Tries < pageTries {
		r.NextAt = tx.Now.Add(time.Duration(r.Tries) * time.Second)
		return nil
	}
	r.problem("%ss, page %d: %v", at.Kind, at.Pages+1, cause)
	r.Stopped = why == provider.TokenRefused || why == provider.VersionGone || why == provider.RateLimited
	// Few orders are disputed, so a token that may never list disputes does not keep all of them out.
	if why != provider.ScopeMissing || at.Kind != billing.Dispute {
		r.missRows(at)
	}
	return r.endWalk(ctx, tx, at)
}

func (r *run) endWalk(ctx context.Context, tx *store.Tx, at walk) error {
	r.Walked, r.Walk, r.Tries = append(r.Walked, at.Listing), nil, 0
	if r.Subject != "" {
		// A subject's listings overlap, so its rows are kept to count each once.
		return nil
	}
	return tx.ForgetRows(ctx, r.ID)
}

// finish looks at the endpoint, which no webhook can report on, and ends the run.
func (r *Reconciler) finish(ctx context.Context, current run) error {
	inspector := r.Connections[current.Connection].Inspector
	if inspector == nil || current.Subject != "" || current.DryRun || current.Stopped {
		return r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) error { return next.end(ctx, tx) })
	}
	endpoints, cause := inspector.Endpoints(ctx)
	switch {
	case errors.Is(cause, budget.ErrSpent):
		return nil
	case cause != nil && provider.CauseOf(cause) == "":
		return cause
	}
	return r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) error {
		if cause != nil {
			next.Notes = append(next.Notes, "The webhook endpoint was not checked: "+cause.Error())
		} else if err := next.judgeEndpoints(ctx, tx, endpoints); err != nil {
			return err
		}
		return next.end(ctx, tx)
	})
}

func (r *run) judgeEndpoints(ctx context.Context, tx *store.Tx, endpoints []provider.Endpoint) (err error) {
	a := alert.About(r.Connection, alert.EndpointDisabled, "")
	if len(endpoints) == 0 {
		r.Notes = append(r.Notes, "None of the provider's webhook endpoints has this connection's secret or path.")
		return tx.ClearAlert(ctx, a.AlertKey)
	}
	if slices.ContainsFunc(endpoints, func(e provider.Endpoint) bool { return e.Enabled }) {
		return tx.ClearAlert(ctx, a.AlertKey)
	}
	a.Message = fmt.Sprintf("The provider has disabled webhook endpoint %.80q, and records no events for it.", endpoints[0].ID)
	a.Mark, err = tx.NewestEvent(ctx, r.Connection, 0)
	if err != nil {
		return err
	}
	return tx.RaiseAlert(ctx, a)
}

func (r *run) end(ctx context.Context, tx *store.Tx) error {
	r.State, r.FinishedAt, r.Walk, r.Walked = store.Complete, tx.Now, nil, nil
	if r.ProblemCount > 0 {
		r.State = store.Incomplete
	}
	if r.OrdersLeft > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("New one-time orders wait for a run that can list their refunds and disputes: %d.", r.OrdersLeft))
	}
	if err := r.noteEmptySubject(ctx, tx); err != nil {
		return err
	}
	if err := tx.ForgetRows(ctx, r.ID); err != nil || r.DryRun {
		return err
	}
	var alerts alert.Update
	id := ids.Reconciliation.Format(r.ID)
	if r.Missed > 0 {
		a := alert.About(r.Connection, alert.MissingWebhooks, fmt.Sprintf("Reconciliation %s found what no webhook had told of: %d objects.", id, r.Missed))
		a.Mark = r.ID
		alerts.Set(true, a)
	}
	if r.Subject == "" && !r.Retired {
		alerts.Set(r.State == store.Incomplete,
			alert.About(r.Connection, alert.RunIncomplete, fmt.Sprintf("Reconciliation %s is incomplete: %s", id, strings.Join(r.Problems[:min(len(r.Problems), 3)], "; "))))
	}
	return alerts.Apply(ctx, tx)
}
