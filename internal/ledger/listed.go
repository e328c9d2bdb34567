package ledger

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Caution is what a reconciliation leaves out of a page, since it has not read everything yet.
type Caution struct {
	// Losses leaves out what may take access away. The purchase that replaces it may
	// be on a later page, and its buyer must not be locked out in between.
	Losses bool
	// NewOrders leaves out one-time orders that are not known yet, where their refunds
	// or disputes could not be listed.
	NewOrders bool
}

// Why a row was left out.
const (
	LeftLoss     billing.Effect = "loss"
	LeftNewOrder billing.Effect = "new_order"
)

// leftOut says why the write's Caution leaves out a copy, or is empty.
func (w *write) leftOut(ctx context.Context, r *row, c billing.Copy, trust billing.Trust) (billing.Effect, error) {
	if w.Caution.NewOrders && r.Kind == billing.Order && !r.Known() && c.Facts.Billing != billing.Recurring {
		return LeftNewOrder, nil
	}
	// Only a purchase that is known has access to lose.
	adjusts := r.Kind == billing.Refund || r.Kind == billing.Dispute
	if !w.Caution.Losses || r.Kind == billing.Order && r.Says(*c.State) || !adjusts && r.stored.Subject == "" {
		return "", nil
	}
	after := r.Object.Object
	effect := after.Merge(c, trust)
	if !effect.Changed() && effect != billing.NotUnderstood {
		return "", nil
	}
	revision, err := w.ledger.newest(ctx, w.tx.Queries)
	if err != nil {
		return "", err
	}
	gives := func(o *billing.Object) bool {
		return MayBePurchase(o) && o.Access(revision.Connections[w.connection].Rules, w.tx.Now).Granted
	}
	loses := gives(&r.Object.Object) && !gives(&after)
	if adjusts {
		// Several can add up, so any news of them waits.
		order, err := paidFor(ctx, w.tx.Queries, w.connection, after.Facts)
		if err != nil {
			return "", err
		}
		loses = gives(&order.Object)
	}
	if loses {
		return LeftLoss, nil
	}
	return "", nil
}
