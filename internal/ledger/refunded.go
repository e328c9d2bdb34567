package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// term is how long a subscription lasts, and with it the alert of a refunded payment.
type term struct {
	over bool
	// until is a scheduled cancellation, or zero.
	until time.Time
}

func termOf(o *billing.Object) term {
	// A sandbox hears of an app store's real subscriptions too, and never comes to know them.
	// Of a test purchase, no money has gone back.
	over := o.Status() == billing.Ended || o.Facts.Store && !o.Known() || o.Facts.Test
	if over || o.State.EndsAt.Year() > 9999 {
		return term{over: over}
	}
	return term{until: o.State.EndsAt}
}

// relateRefunded tells each refunded payment how long its subscription lasts. The
// customer's lock covers both.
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
		if !slices.Contains(subscription.RefundedOrders, r.Ref.ID) {
			subscription.RefundedOrders = slices.Concat(subscription.RefundedOrders, []string{r.Ref.ID})
		}
		r.subscription = termOf(&subscription.Object.Object)
		if r.stored.Alerts[alert.RefundedPayment] == "" {
			continue
		}
		raised, err := w.tx.AlertByKey(ctx, alert.KeyOf(&r.Object, alert.RefundedPayment))
		if err != nil {
			return err
		}
		r.refundIsHistory = raised.ID == 0
	}
	return nil
}

// recallRefunded brings in the refunded payments of a subscription whose term has changed.
func (w *write) recallRefunded(ctx context.Context, r *row) error {
	now, before := termOf(&r.Object.Object), termOf(&r.stored.Object)
	if now.over == before.over && now.until.Equal(before.until) {
		return nil
	}
	for _, id := range r.RefundedOrders {
		if _, err := w.row(ctx, billing.Ref{Kind: billing.Order, ID: id}); err != nil {
			return err
		}
	}
	return nil
}

// ReviewRefunded ties the open alerts of refunded payments to their subscriptions, which
// the first release did not do.
func (l *Ledger) ReviewRefunded(ctx context.Context) error {
	orders, err := l.db.ObjectsAlerted(ctx, l.db.Now(), alert.RefundedPayment)
	for i := 0; i < len(orders) && err == nil; i++ {
		err = l.tieRefunded(ctx, orders[i])
	}
	return err
}

// tieRefunded writes nothing where the subscription knows of the order already.
func (l *Ledger) tieRefunded(ctx context.Context, order store.Object) error {
	subscription, err := l.db.Object(ctx, order.Connection, billing.Ref{Kind: billing.Subscription, ID: order.Facts.SubscriptionID})
	if err != nil || slices.Contains(subscription.RefundedOrders, order.Ref.ID) {
		return err
	}
	return l.transact(ctx, order.Connection, Origin{Source: store.FromCatalog}, func(ctx context.Context, w *write) error {
		_, err := w.storedRow(ctx, order)
		return err
	})
}
