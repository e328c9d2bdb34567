package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Purchase returns a purchase. id is Paidup's or the provider's.
func (l *Ledger) Purchase(ctx context.Context, id string) (Purchase, error) {
	o, err := l.findPurchase(ctx, id)
	if err != nil {
		return Purchase{}, err
	}
	return l.show(ctx, o)
}

// PurchaseBehind is Purchase for the id in an alert, which may be that of a subscription's
// payment. The result has no ID where no purchase is known.
func (l *Ledger) PurchaseBehind(ctx context.Context, id string) (Purchase, error) {
	found, err := l.findObjects(ctx, id)
	if err != nil || len(found) != 1 {
		return Purchase{}, err
	}
	o := found[0]
	if !MayBePurchase(&o.Object) {
		o, err = l.db.Object(ctx, o.Connection, billing.Ref{Kind: billing.Subscription, ID: o.Facts.SubscriptionID})
	}
	if err != nil || !o.Known() {
		return Purchase{}, err
	}
	return l.show(ctx, o)
}

func (l *Ledger) show(ctx context.Context, o store.Object) (Purchase, error) {
	revision, err := l.Catalog(ctx)
	if err != nil {
		return Purchase{}, err
	}
	now, objects := l.db.Now(), []store.Object{o}
	if o.Subject != "" && len(revision.Terms(store.Purchases(objects), now)) > 0 {
		objects, err = l.db.ObjectsOfSubject(ctx, o.Subject)
	}
	return ShowPurchase(o, revision.Connections[o.Connection], revision.Terms(store.Purchases(objects), now), now), err
}

func (l *Ledger) findPurchase(ctx context.Context, id string) (store.Object, error) {
	found, err := l.findObjects(ctx, id)
	if err != nil {
		return store.Object{}, err
	}
	purchases := slices.DeleteFunc(slices.Clone(found), func(o store.Object) bool { return !MayBePurchase(&o.Object) })
	switch {
	case len(purchases) == 1:
		return purchases[0], nil
	case len(purchases) > 1:
		err = fault.New(fault.Conflict, "ambiguous_id", "several purchases have the id %q; use %s or %s",
			id, ids.Purchase.Format(purchases[0].ID), ids.Purchase.Format(purchases[1].ID))
	case len(found) > 0 && found[0].Facts.Billing == billing.Recurring:
		err = fault.New(fault.Conflict, "not_a_purchase", "%s is a payment for subscription %s; name the subscription",
			found[0].Ref, found[0].Facts.SubscriptionID)
	default:
		err = fault.New(fault.NotFound, "unknown_purchase",
			"there is no purchase %.80q; use the id that its alert shows or the provider's, and reconcile if Paidup has not heard of it", id)
	}
	return store.Object{}, err
}

func (l *Ledger) findObjects(ctx context.Context, id string) ([]store.Object, error) {
	if row, ok := ids.Purchase.Parse(id); ok {
		if o, err := l.db.ObjectByID(ctx, row); !errors.Is(err, store.ErrNotFound) {
			return []store.Object{o}, err
		}
	}
	if !provider.ValidID(id) {
		return nil, nil
	}
	return l.db.ObjectsByProviderID(ctx, id)
}
