package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/store"
)

type reconcileCommand struct {
	Connection string  `placeholder:"NAME" help:"The default is every connection with an API token."`
	Subject    *string `placeholder:"ID" help:"Only this subject's purchases."`
	DryRun     bool    `help:"Report what would change, and change nothing."`
	output
}

func (*reconcileCommand) Help() string {
	return `This is also the import. It is safe while a server runs, and it takes up a run that
was interrupted. It exits 1 if it could not read everything.

Example:

	paidup reconcile --dry-run`
}

func (c *reconcileCommand) Run(ctx context.Context, e *env) error {
	request := reconcile.Request{Connection: c.Connection, Subject: c.Subject, DryRun: c.DryRun}
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		runs, err := a.Reconciler.Start(ctx, request, operator())
		for i := 0; i < len(runs) && err == nil; i++ {
			runs[i], err = follow(ctx, e, a, runs[i])
		}
		if ctx.Err() != nil {
			return errors.New("interrupted, so the reconciliation is incomplete; run the same command to go on from where it stopped")
		}
		if err != nil {
			return err
		}
		if err := c.print(e, ids.Page[reconcile.Run]{Items: runs}, func(t *table) { showRuns(t, runs) }); err != nil {
			return err
		}
		for _, run := range runs {
			if run.State != store.Complete {
				err = errors.Join(err, fmt.Errorf("the reconciliation of %s is incomplete, and what it did not read was left alone: %s", run.Connection, run.Problems[0]))
			}
		}
		return err
	})
}

// progressEvery keeps a long run's progress readable in a log.
const progressEvery = time.Second

func follow(ctx context.Context, e *env, a *app.App, run reconcile.Run) (reconcile.Run, error) {
	if len(run.Listings) > 0 {
		fmt.Fprintf(e.stderr, "%s: resuming %s, begun at %s\n", run.Connection, run.ID, timestamp(run.StartedAt))
	}
	var shownAt time.Time
	var kinds int
	return a.Reconciler.Follow(ctx, run.ID, func(run reconcile.Run) {
		if !run.WaitingUntil.IsZero() {
			fmt.Fprintf(e.stderr, "%s: waiting for the provider's rate limit, until %s\n", run.Connection, timestamp(run.WaitingUntil))
		}
		if len(run.Listings) == 0 || len(run.Listings) == kinds && time.Since(shownAt) < progressEvery {
			return
		}
		shownAt, kinds = time.Now(), len(run.Listings)
		last := run.Listings[kinds-1]
		if hasCount(last) {
			fmt.Fprintf(e.stderr, "%s: %d of %d %ss\n", run.Connection, last.Seen, last.Counted, last.Kind)
		} else {
			fmt.Fprintf(e.stderr, "%s: %d %ss\n", run.Connection, last.Seen, last.Kind)
		}
	})
}

// hasCount is false where the provider's listings give no total.
func hasCount(l reconcile.Tally) bool { return l.Counted > 0 || l.Seen == 0 }

// shownFindings is as many as a person reads; --json has more.
const shownFindings = 20

func showRuns(t *table, runs []reconcile.Run) {
	for i, run := range runs {
		if i > 0 {
			t.row()
		}
		t.row(fmt.Sprintf("Reconciliation %s of %s is %s.%s", run.ID, run.Connection, run.State, dryOr(run.DryRun, " It was a dry run, and changed nothing.", "")))
		t.row()
		showChecked(t, run)
		for _, problem := range run.Problems {
			t.row("Problem: " + problem)
		}
		if more := run.ProblemCount - int64(len(run.Problems)); more > 0 {
			t.row(fmt.Sprintf("And %d more problems.", more))
		}
		for _, note := range run.Notes {
			t.row("Note: " + note)
		}
	}
}

func showChecked(t *table, run reconcile.Run) {
	if run.CheckedNothing() {
		t.row("Nothing could be checked.")
		return
	}
	t.row("KIND", "AT PROVIDER", "SEEN", "NEW", "CHANGED")
	var found int64
	for _, l := range run.Listings {
		counted := "-"
		if hasCount(l) {
			counted = number(l.Counted)
		}
		t.row(string(l.Kind), counted, number(l.Seen), number(l.New), number(l.Changed))
		found += l.New + l.Changed
	}
	t.row()
	showFindings(t, run.Findings, found)
	t.row(dryOr(run.DryRun, "Entitlement changes, estimated: ", "Entitlement changes: ") + number(run.Changes))
}

func showFindings(t *table, findings []reconcile.Finding, all int64) {
	if len(findings) == 0 {
		return
	}
	findings = findings[:min(len(findings), shownFindings)]
	t.row("FOUND", "SUBJECT", "WAS", "IS", "OTHER CHANGES")
	for _, f := range findings {
		t.row(string(f.Kind)+" "+f.ProviderID, orDash(f.Subject), orDash(string(f.Was)), string(f.Status), orDash(f.Changed))
	}
	if more := all - int64(len(findings)); more > 0 {
		t.row(fmt.Sprintf("and %d more", more))
	}
	t.row()
}
