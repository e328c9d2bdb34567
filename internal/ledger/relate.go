package ledger

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// relate passes on what one object says about another. The other gets a row even
// while it is unknown, so that the news is waiting when it arrives.
func (w *write) relate(ctx context.Context) error {
	// Each pass may bring in rows for the next.
	for _, kind := range []billing.Kind{billing.Refund, billing.Dispute, billing.Charge, billing.Order} {
		pass := w.adjust
		if kind == billing.Order {
			pass = w.tellSubscription
		}
		for _, r := range w.rows {
			if r.Kind != kind {
				continue
			}
			if err := pass(ctx, r); err != nil {
				return err
			}
		}
	}
	for _, r := range w.rows {
		if err := w.recallCharges(ctx, r); err != nil {
			return err
		}
	}
	return w.relateRefunded(ctx)
}

// adjust tells an order or a charge of what takes money back from it.
func (w *write) adjust(ctx context.Context, r *row) error {
	ref := r.Facts.Adjusts()
	if ref.ID == "" || !r.learned() || !r.Known() && !r.stored.Known() && len(r.Adjustments) == 0 {
		return nil
	}
	adjusted, err := w.row(ctx, ref)
	if err != nil {
		return err
	}
	adjusted.Adjust(&r.Object.Object)
	w.askIfUnknown(adjusted)
	// A read that only confirms a refund need not put off its order's settled read.
	confirmed := w.Source != store.FromEvent && r.State.Equal(r.stored.State)
	if r.Kind == billing.Refund && !adjusted.Facts.RefundsApart && !confirmed {
		adjusted.Reads.Touch(w.tx.Now)
	}
	return nil
}

// paidFor returns the stored order that a refund, a dispute or a charge is about, which
// is blank where that is not known. It takes no lock.
func paidFor(ctx context.Context, q store.Queries, connection string, f billing.Facts) (o store.Object, err error) {
	if f.ChargeID != "" {
		o, err = q.Object(ctx, connection, f.Adjusts())
		f = o.Facts
	}
	if err != nil || f.OrderID == "" {
		return store.Object{}, err
	}
	return q.Object(ctx, connection, f.Adjusts())
}

// tellSubscription gives a subscription what only its order may show. An order
// repeats the metadata of its day, so any word of the subscription's own is newer.
func (w *write) tellSubscription(ctx context.Context, order *row) error {
	ref := billing.Ref{Kind: billing.Subscription, ID: order.Facts.SubscriptionID}
	if ref.ID == "" || !order.learned() && w.loaded(ref) == nil {
		return nil
	}
	r, err := w.row(ctx, ref)
	if err != nil {
		return err
	}
	r.CountFrom(&order.Object.Object)
	if r.Facts.Store && order.learned() {
		// A store tells only of the payments that went back, and not what became of their subscription.
		r.Reads.Delivered(true, billing.FactsOnly, w.tx.Now, w.settings.canRead(ref))
	}
	if subject := order.Facts.Metadata.Subject; subject != "" {
		w.mention(r, billing.Copy{Ref: ref, Facts: billing.Facts{Metadata: billing.Evidence{Subject: subject}}})
	}
	return nil
}

// recallCharges brings in the one-time purchases that were charged to a subscription
// before its checkout was known. The customer's lock covers them.
func (w *write) recallCharges(ctx context.Context, r *row) error {
	if r.Kind != billing.Subscription || r.stored.ID == 0 || r.Facts.CheckoutID == r.stored.Facts.CheckoutID {
		return nil
	}
	return w.adoptOfCustomer(ctx, r.Facts.CustomerID, func(o *billing.Object) bool { return o.Facts.SubscriptionID == r.Ref.ID && MayBePurchase(o) })
}

// shareCheckout gives a one-time purchase that was charged to a subscription, and so
// has no checkout of its own, to whom the subscription's was made for.
func (w *write) shareCheckout(ctx context.Context, r *row) (err error) {
	subscription := w.loaded(billing.Ref{Kind: billing.Subscription, ID: r.Facts.SubscriptionID})
	if subscription != nil && r.Facts.CheckoutID == "" && r.Minted == "" {
		r.Minted, err = w.mintedFor(ctx, subscription.Facts)
	}
	return err
}

// importKey orders a write to an imported subscription and one to its origin,
// which belong to different connections.
func importKey(providerID string) string { return ":imported " + providerID }

// inherited finds the subject of the subscription that o follows, or was imported from. Where
// two connections have one of that id, and their subjects differ, there is none.
func inherited(ctx context.Context, q store.Queries, c *entitlement.Catalog, o *store.Object) (subject string, err error) {
	if o.Facts.Follows != "" {
		before, err := q.Object(ctx, o.Connection, billing.Ref{Kind: o.Kind, ID: o.Facts.Follows})
		subject, _ = before.Owner(billing.Customer{})
		return subject, err
	}
	if o.Facts.ImportedFrom == "" || !MayBePurchase(&o.Object) {
		return o.Inherited, nil
	}
	found, err := q.ObjectsByProviderID(ctx, o.Facts.ImportedFrom)
	for _, origin := range found {
		owner := origin.Subject
		if origin.Known() && Licensed(c, o) {
			// What a buyer could steer there, or a move before that, counts no more than it does here.
			if !Licensed(c, &origin) {
				origin.Inherited = ""
			}
			owner, _ = origin.Licensee(origin.Connection)
		}
		switch {
		case origin.Kind != billing.Subscription || origin.Connection == o.Connection || owner == "":
		case subject != "" && subject != owner:
			return "", nil
		default:
			subject = owner
		}
	}
	return subject, err
}

// invalidateImports has the sweep attribute again whatever continues a subscription
// whose subject has changed, or the evidence for it.
func (w *write) invalidateImports(ctx context.Context, r *row) error {
	same := r.Subject == r.stored.Subject && r.Minted == r.stored.Minted && r.Attribution == r.stored.Attribution && r.Known() == r.stored.Known()
	if r.Kind != billing.Subscription || same || len(w.ledger.connections) < 2 && !r.Facts.Store {
		return nil
	}
	if err := w.lock(ctx, importKey(r.Ref.ID)); err != nil {
		return err
	}
	return w.tx.OutdateImports(ctx, r.Ref.ID)
}
