package ledger

import (
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// withoutMootRefund drops the alert about a refunded payment once its subscription has
// ended, which is all that the alert asks for. The customer's lock covers the subscription.
func (w *write) withoutMootRefund(ctx context.Context, r *row, alerts []store.Alert) (_ []store.Alert, err error) {
	i := slices.IndexFunc(alerts, func(a store.Alert) bool { return a.Code == alert.RefundedPayment })
	if i < 0 {
		return alerts, nil
	}
	ref := billing.Ref{Kind: billing.Subscription, ID: r.Facts.SubscriptionID}
	var subscription store.Object
	if loaded := w.loaded(ref); loaded != nil {
		subscription = loaded.Object
	} else {
		subscription, err = w.tx.Object(ctx, w.connection, ref)
	}
	if subscription.State.Status == billing.Ended {
		alerts = slices.Delete(alerts, i, i+1)
	}
	return alerts, err
}

// recallRefunded brings in the refunded payments of a subscription that has just ended or
// come back, so that their alerts follow.
func (w *write) recallRefunded(ctx context.Context, r *row) error {
	if r.stored.ID == 0 || (r.State.Status == billing.Ended) == (r.stored.State.Status == billing.Ended) {
		return nil
	}
	return w.adoptOfCustomer(ctx, r.Facts.CustomerID, func(o *billing.Object) bool { return o.Facts.SubscriptionID == r.Ref.ID && o.RefundedInFull() })
}
