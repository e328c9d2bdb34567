package reconcile

import (
	"context"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// maxEmptyPages pages in a row without a new row mean that a listing goes in circles.
	maxEmptyPages = 3
	// A listing that has grown to twice its first count and this many more is endless.
	endlessMargin = 10_000
)

// merged is what one page did.
type merged struct {
	rows    []ledger.Merged
	changes int
	// losses and newOrders are what the ledger left out.
	losses    []billing.Copy
	newOrders int
}

// takePage merges a page and records the step in one transaction. If that fails,
// it leaves out the rows that fail by themselves.
func (r *Reconciler) takePage(ctx context.Context, current run, at walk, page provider.Page, began time.Time) error {
	recovered, err := r.recoverEvents(ctx, current, page.Rows)
	if err != nil {
		return err
	}
	merge := func(ctx context.Context, tx *store.Tx, rows []provider.Row) (merged, error) {
		return r.mergeRows(ctx, tx, current, rows, began)
	}
	dryRun := func(rows []provider.Row) (m merged, err error) {
		err = r.DB.DryRun(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			m, err = merge(ctx, tx, rows)
			return err
		})
		return m, err
	}
	take := func() (err error) {
		var m merged
		if current.DryRun {
			m, err = dryRun(page.Rows)
			if err != nil {
				return err
			}
		}
		return r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) (err error) {
			if !current.DryRun {
				m, err = merge(ctx, tx, page.Rows)
				if err != nil {
					return err
				}
			}
			next.count(at.Listing, m, r.overdue(current, began))
			next.countEvents(recovered, r.overdue(current, began))
			if err := next.keepLosses(ctx, tx, at.Listing, m.losses, began); err != nil {
				return err
			}
			return next.advance(ctx, tx, at, page)
		})
	}

	if err := take(); err == nil || ctx.Err() != nil {
		return err
	}
	for i, row := range page.Rows {
		if row.Err == nil {
			_, page.Rows[i].Err = dryRun(page.Rows[i : i+1])
		}
	}
	return take()
}

func (r *run) origin() ledger.Origin {
	return ledger.Origin{Source: store.FromReconciliation, HistoryBefore: r.HistoryBefore, Import: r.Import}
}

// overdue is the time before which a finding's webhook should have come. That of
// anything newer may still be on its way.
func (r *Reconciler) overdue(current run, began time.Time) time.Time {
	return began.Add(-r.Connections[current.Connection].SettleAfter)
}

func (r *Reconciler) mergeRows(ctx context.Context, tx *store.Tx, current run, rows []provider.Row, began time.Time) (m merged, err error) {
	var reads []ledger.Read
	for _, row := range rows {
		if row.Err == nil && row.Delivery == nil {
			reads = append(reads, ledger.Read{Observation: row.Observation, Began: began})
		}
	}
	origin := current.origin()
	origin.Caution = ledger.Caution{Losses: !current.DryRun, NewOrders: current.RefundsUnread}
	m.rows, m.changes, err = r.Ledger.MergeTx(ctx, tx, current.Connection, origin, reads)
	for i, row := range m.rows {
		switch row.Effect {
		case ledger.LeftLoss:
			m.losses = append(m.losses, reads[i].Copies[0])
		case ledger.LeftNewOrder:
			m.newOrders++
		default:
		}
	}
	return m, err
}

// count adds a page's findings to the report.
func (r *run) count(l provider.Listing, m merged, overdue time.Time) {
	r.Changes, r.OrdersLeft = r.Changes+int64(m.changes), r.OrdersLeft+m.newOrders
	tally := r.tally(l.Kind)
	for _, row := range m.rows {
		if !row.Effect.Changed() {
			continue
		}
		isNew, o := row.Was.Status == "", row.Object
		if isNew {
			tally.New++
		} else {
			tally.Changed++
		}
		if history := isNew && row.At.Before(r.HistoryBefore); !history && !l.Silent && !row.Awaited && row.At.Before(overdue) {
			r.Missed++
		}
		if len(r.Findings) < maxFindings {
			r.Findings = append(r.Findings, Finding{
				Kind: o.Kind, ProviderID: o.Ref.ID, Subject: o.Subject, Was: row.Was.Status, Status: o.State.Status, Changed: changed(row.Was, o.State),
			})
		}
	}
}

// advance counts a page's distinct rows and moves on to the next page or listing.
// Providers page by offset, so rows can repeat, and then others are skipped.
func (r *run) advance(ctx context.Context, tx *store.Tx, at walk, page provider.Page) error {
	var fresh, known int64
	for i, row := range page.Rows {
		inWalk, inRun, err := r.see(ctx, tx, at, row.ID)
		switch {
		case err != nil:
			return err
		case !inWalk:
			continue
		case !inRun:
			known++
		case row.Err != nil:
			r.problem("%s %s (page %d, row %d) was left alone: %v", at.Kind, row.ID, at.Pages+1, i+1, row.Err)
			r.missRows(at)
		}
		fresh++
	}
	tally := r.tally(at.Kind)
	tally.Seen += fresh - known
	tally.Counted += max(0, page.Total-at.Counted) - known
	if at.Pages == 0 {
		at.FirstCounted = page.Total
	}
	at.EmptyPages++
	if fresh > 0 {
		at.EmptyPages = 0
	}
	at.Pages, at.Seen, at.Counted, at.Cursor = at.Pages+1, at.Seen+fresh, max(at.Counted, page.Total), page.Next

	switch more := page.Next != ""; {
	case more && (at.EmptyPages >= maxEmptyPages || at.FirstCounted > 0 && at.Seen > 2*at.FirstCounted+endlessMargin):
		r.problem("%ss: the listing does not end; stopped after page %d, with %d distinct rows", at.Kind, at.Pages, at.Seen)
		r.missRows(at)
	case more:
		r.Walk, r.Tries = &at, 0
		return nil
	case at.Seen < at.Counted:
		r.problem("%ss: the provider counts %d, but its pages held only %d distinct rows", at.Kind, at.Counted, at.Seen)
		r.missRows(at)
	}
	return r.endWalk(ctx, tx, at)
}

// missRows notes that a listing was not read whole.
func (r *run) missRows(at walk) {
	r.RefundsUnread = r.RefundsUnread || at.Kind == billing.Refund || at.Kind == billing.Dispute
}

// see reports whether a row is new to the listing in hand, and to the whole run.
func (r *run) see(ctx context.Context, tx *store.Tx, at walk, id string) (inWalk, inRun bool, err error) {
	if id == "" {
		return true, true, nil
	}
	inWalk, err = tx.SeeRow(ctx, r.ID, strconv.Itoa(len(r.Walked))+" "+id)
	if err != nil || !inWalk || r.Subject == "" {
		return inWalk, inWalk, err
	}
	inRun, err = tx.SeeRow(ctx, r.ID, string(at.Kind)+" "+id)
	return true, inRun, err
}
