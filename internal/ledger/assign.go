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

// Assign gives a purchase to a subject, or moves it there. It outranks all that
// the provider says, now and later. id is Paidup's or the provider's.
func (l *Ledger) Assign(ctx context.Context, id, subject, actor, reason string) (Purchase, error) {
	if err := errors.Join(CheckSubject(subject), fault.CheckReason(reason)); err != nil {
		return Purchase{}, err
	}
	o, err := l.findPurchase(ctx, id)
	if err != nil {
		return Purchase{}, err
	}
	var r *row
	origin := Origin{Source: store.FromOperator, Actor: actor, Reason: reason}
	err = l.transact(ctx, o.Connection, origin, func(ctx context.Context, w *write) (err error) {
		if r, err = w.storedRow(ctx, o); err == nil {
			r.Assigned = subject
			w.record(r, store.Entry{Action: "assign"})
		}
		return err
	})
	if err != nil {
		return Purchase{}, err
	}
	revision, err := l.Catalog(ctx)
	if err != nil {
		return Purchase{}, err
	}
	return ShowPurchase(r.Object, revision.Connections[o.Connection], l.db.Now()), nil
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
