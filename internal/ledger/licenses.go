package ledger

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Licensed reports whether a purchase's buyer is handed its keys. That stays true once it has
// one, or a change of plan could take the key to a subject that the buyer had named.
func Licensed(c *entitlement.Catalog, o *store.Object) bool {
	return o.Keyed || c.Licensed(o.Connection, &o.Object)
}

// OwnerOf returns whose a purchase is under a catalog, and why.
func OwnerOf(c *entitlement.Catalog, o *store.Object, customer billing.Customer) (string, billing.Attribution) {
	switch {
	case !MayBePurchase(&o.Object):
		return "", ""
	case Licensed(c, o):
		return o.Licensee(o.Connection)
	}
	return o.Owner(customer)
}

// KeyPurchase runs add, which stores a key of a licensed purchase, in a write that marks the
// purchase as having keys. Add may run more than once.
func (l *Ledger) KeyPurchase(ctx context.Context, id int64, add func(context.Context, *store.Tx) error) error {
	o, err := l.db.ObjectByID(ctx, id)
	if err != nil {
		return err
	}
	return l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		w := l.begin(tx, o.Connection, Origin{Source: store.FromCatalog})
		r, err := w.storedRow(ctx, o)
		if err != nil {
			return err
		}
		revision, err := l.newest(ctx, tx.Queries)
		if err != nil {
			return err
		}
		if !MayBePurchase(&r.Object.Object) || !Licensed(&revision.Catalog, &r.Object) {
			return fault.New(fault.Conflict, "not_licensed",
				"%s is not for a plan with license = true; issue a key for its subject instead", ids.Purchase.Format(id))
		}
		r.Keyed = true
		// The sweep may not have come to it yet, so it gets its owner first.
		if err := w.finish(ctx); err != nil {
			return err
		}
		return add(ctx, tx)
	})
}

// importWait is how long a key's mail waits to hear that its subscription was moved here and not
// bought. A provider may say so in an event of its own.
const importWait = 15 * time.Second

func (w *write) saveKeyMail(ctx context.Context, r *row, due bool) error {
	mayBeImport := r.Kind == billing.Subscription && r.Minted == "" && len(w.ledger.connections) > 1
	switch {
	case due && mayBeImport:
		return w.tx.QueueKeyMail(ctx, &r.Object, 0, importWait)
	case due:
		return w.tx.QueueKeyMail(ctx, &r.Object, 0, 0)
	case r.KeyMailed && r.Facts.ImportedFrom != r.stored.Facts.ImportedFrom:
		return w.tx.WithdrawKeyMail(ctx, r.ID)
	}
	return nil
}

// Ends returns when each of a subject's features is due to end, where that is by a horizon. It
// reads nothing for a row that says that the clock will change nothing until then.
func (l *Ledger) Ends(ctx context.Context, s store.Subject, newest int64, horizon time.Time) (map[string]time.Time, error) {
	now := l.db.Now()
	if s.Version == 0 || !overtaken(s, newest, now) && !expired(s.ExpiresAt, horizon) {
		return nil, nil
	}
	revision, err := l.revision(ctx, l.db.Queries, newest)
	if err != nil {
		return nil, err
	}
	objects, err := l.db.ObjectsOfSubject(ctx, s.Subject)
	if err != nil {
		return nil, err
	}
	grants, err := granted(ctx, l.db.Queries, &s)
	return revision.Ends(store.Purchases(objects), grants, resolveAt(s, now), horizon), err
}

// eraseLabels removes the labels of the devices that an erased customer's purchases have.
func (w *write) eraseLabels(ctx context.Context, customer string) (labels int64, err error) {
	objects, err := w.tx.ObjectsOfCustomer(ctx, w.connection, customer)
	for i := 0; i < len(objects) && err == nil; i++ {
		var n int64
		if o := objects[i]; billing.IsLicenseSubject(o.Subject) {
			n, err = w.tx.EraseLabels(ctx, o.Subject)
		} else if o.Keyed {
			n, err = w.tx.EraseDeviceLabels(ctx, o.ID)
		}
		labels += n
	}
	return labels, err
}
