package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// scannedAtOnce is how many objects are looked through together for those that run.
const scannedAtOnce = 100

func (r *Reconciler) list(ctx context.Context, current run, at walk) (provider.Page, error) {
	if at.Running {
		return r.readRunning(ctx, current, at.Cursor)
	}
	return r.Connections[current.Connection].Lister.List(ctx, at.Listing, at.Cursor)
}

// readRunning returns a page of reads, as many as the budget allows. Its cursor is an object's ID.
func (r *Reconciler) readRunning(ctx context.Context, current run, cursor string) (page provider.Page, err error) {
	conn := r.Connections[current.Connection]
	after, _ := strconv.ParseInt(cursor, 10, 64)
	objects, err := r.running(ctx, current.Connection, after, r.ReadsAtOnce)
	if err != nil || len(objects) == 0 {
		return page, err
	}
	ctx, paid, err := conn.Budget.Prepay(ctx, len(objects))
	if err != nil {
		return page, err
	}
	if paid == 0 {
		return page, budget.ErrSpent
	}
	page.Rows, page.Next = make([]provider.Row, paid), strconv.FormatInt(objects[paid-1].ID, 10)
	errs := make([]error, paid)
	var reads sync.WaitGroup
	for i, o := range objects[:paid] {
		reads.Go(func() { page.Rows[i], errs[i] = r.readRow(ctx, current, o) })
	}
	reads.Wait()
	// Where the store answers about others, the fault is that purchase's own, and would stop every run at this page.
	answers := slices.ContainsFunc(page.Rows, func(row provider.Row) bool { return len(row.Observation.Copies) > 0 })
	for i, err := range errs {
		if answers && current.Tries == pageTries-1 && provider.CauseOf(err) == provider.Unreachable {
			page.Rows[i].Err, errs[i] = err, nil
		}
	}
	return page, cmp.Or(errs...)
}

// readRow returns an error only where the other purchases would fare no better.
func (r *Reconciler) readRow(ctx context.Context, current run, o store.Object) (provider.Row, error) {
	row := provider.Row{ID: o.Ref.ID}
	seen, err := r.Connections[current.Connection].Reader.Read(ctx, o.Ref)
	switch cause := provider.CauseOf(err); {
	case err == nil:
		row.Observation = seen
	case cause != "" && o.Facts.Test:
		// A store's sandbox may be down by itself, and must not keep the real purchases from being read.
	case cause == provider.Missing && !current.DryRun:
		// Its own alert says so. As the run's problem, it would keep every run incomplete.
		return row, r.Ledger.ReadFailed(ctx, o, err, true)
	case cause == provider.Missing || cause == provider.Malformed || cause == provider.Refused:
		row.Err = err
	default:
		return row, err
	}
	return row, nil
}

// running returns the next purchases that a store may still change: subscriptions that have not
// ended, and orders that wait for their payment.
func (r *Reconciler) running(ctx context.Context, connection string, after int64, atMost int) (found []store.Object, err error) {
	for len(found) < atMost {
		objects, err := r.DB.ObjectsAfter(ctx, connection, after, scannedAtOnce)
		if err != nil || len(objects) == 0 {
			return found, err
		}
		after = objects[len(objects)-1].ID
		found = append(found, slices.DeleteFunc(objects, func(o store.Object) bool {
			return !o.Known() || o.State.Final || o.Status() == billing.Ended || o.Kind != billing.Subscription && o.Status() != billing.Pending
		})...)
	}
	return found[:atMost], nil
}
