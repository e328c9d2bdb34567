package ledger

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// relateRefunded tells each refunded payment whether its subscription has ended, which is all
// that its alert asks for. The customer's lock covers both.
func (w *write) relateRefunded(ctx context.Context) error {
	for _, r := range w.rows {
		if err := w.recallRefunded(ctx, r); err != nil {
			return err
		}
	}
	for _, r := range w.rows {
		ref := billing.Ref{Kind: billing.Subscription, ID: r.Facts.SubscriptionID}
		if r.Kind != billing.Order || ref.ID == "" || !r.RefundedInFull() {
			continue
		}
		subscription, err := w.row(ctx, ref)
		if err != nil {
			return err
		}
		r.subscriptionEnded = subscription.State.Status == billing.Ended
	}
	return nil
}

// recallRefunded brings in the refunded payments of a subscription that has just ended or come back.
func (w *write) recallRefunded(ctx context.Context, r *row) error {
	if r.stored.ID == 0 || (r.State.Status == billing.Ended) == (r.stored.State.Status == billing.Ended) {
		return nil
	}
	return w.adoptOfCustomer(ctx, r.Facts.CustomerID, func(o *billing.Object) bool { return o.Facts.SubscriptionID == r.Ref.ID && o.RefundedInFull() })
}
