package ledger

import (
	"context"
	"slices"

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
		if !slices.Contains(subscription.RefundedOrders, r.Ref.ID) {
			subscription.RefundedOrders = slices.Concat(subscription.RefundedOrders, []string{r.Ref.ID})
		}
	}
	return nil
}

// recallRefunded brings in the refunded payments of a subscription that has just ended or come back.
func (w *write) recallRefunded(ctx context.Context, r *row) error {
	if (r.State.Status == billing.Ended) == (r.stored.State.Status == billing.Ended) {
		return nil
	}
	for _, id := range r.RefundedOrders {
		if _, err := w.row(ctx, billing.Ref{Kind: billing.Order, ID: id}); err != nil {
			return err
		}
	}
	return nil
}
