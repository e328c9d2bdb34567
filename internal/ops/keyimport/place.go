package keyimport

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// place decides whose a provider's key becomes, and notes what the operator should know of it. The
// result has no Subject where there is nothing to store.
func (r *run) place(ctx context.Context, k *listedKey) (usage.OldKey, error) {
	old := usage.OldKey{Key: usage.Key(k.Key), Revoked: k.Disabled, Reason: fmt.Sprintf("imported from %s, where it is key %s", r.Connection, k.ID)}
	if err := cmp.Or(k.Err, checkKey(old.Key)); err != nil {
		r.note(k, store.Object{}, Unusable, err.Error())
		return old, nil
	}
	stored, err := r.DB.LicenseKeyByHash(ctx, old.Key.Hash())
	if err != nil {
		return old, err
	}
	o, err := r.purchaseOf(ctx, k.OrderID)
	if err != nil {
		return old, err
	}
	owner, code := r.ownerOf(&o)
	switch {
	case stored.ID != 0 && stored.Subject != owner:
		// It stays where it is, and can still be revoked there.
		old.Subject = stored.Subject
		if !k.Disabled && stored.RevokedAt.IsZero() {
			r.note(k, o, OtherSubject, ids.LicenseKey.Format(stored.ID))
		}
		return old, nil
	case stored.ID != 0:
		old.Follows = stored.ObjectID == o.ID
	case code == "":
		old.Follows = true
	case code.LeftOut():
		r.note(k, o, code, cmp.Or(owner, "order "+k.OrderID))
		return old, nil
	default:
		r.note(k, o, code, owner)
	}
	old.Subject, old.Purchase, old.Devices = owner, o.ID, k.devices
	switch {
	case k.Disabled:
		return old, nil
	case !stored.RevokedAt.IsZero():
		r.note(k, o, StaysRevoked, ids.LicenseKey.Format(stored.ID))
		return old, nil
	case len(k.devices) < k.Activations:
		r.note(k, o, MissingActivations, fmt.Sprintf("%d of %d were listed", len(k.devices), k.Activations))
	}
	return old, r.compare(ctx, k, old, o)
}

// purchaseOf returns the purchase that an order made, which may not be known.
func (r *run) purchaseOf(ctx context.Context, order string) (store.Object, error) {
	o, err := r.DB.Object(ctx, r.Connection, billing.Ref{Kind: billing.Order, ID: order})
	if err != nil || o.Facts.SubscriptionID == "" {
		return o, err
	}
	return r.DB.Object(ctx, r.Connection, billing.Ref{Kind: billing.Subscription, ID: o.Facts.SubscriptionID})
}

// ownerOf returns who a purchase's key would go to, if anybody. The code is empty for a licensed purchase.
func (r *run) ownerOf(o *store.Object) (string, Code) {
	conn := r.catalog.Connections[r.Connection]
	inPlan := func(item billing.Item) bool {
		_, ok := conn.OfferOf(o.Kind, item)
		return ok
	}
	steered := o.Attribution == billing.ByMetadata || o.Attribution == billing.ByExternalID
	switch {
	case !ledger.MayBePurchase(&o.Object):
		return "", NoPurchase
	case ledger.Licensed(r.catalog, o):
		owner, _ := o.Licensee(o.Connection)
		return owner, ""
	case !slices.ContainsFunc(o.Items(), inPlan):
		// It may be the key to another program, which must not open this one.
		return o.Subject, NoPlan
	case !conn.IsPurchase(&o.Object):
		return o.Subject, NoPurchase
	case o.Subject == "":
		return "", NoSubject
	case steered && r.TrustMetadata:
		return o.Subject, TrustedMetadata
	case steered:
		return o.Subject, OnlyMetadata
	}
	return o.Subject, NotLicensed
}
