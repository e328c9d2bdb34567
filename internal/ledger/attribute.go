package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// gatherEvidence brings together all that can say whose a purchase is.
func (w *write) gatherEvidence(ctx context.Context, r *row) error {
	// A customer row for every object means that a new customer has no objects.
	if _, err := w.observeCustomer(ctx, billing.Customer{ID: r.Facts.CustomerID}); err != nil {
		return err
	}
	// A subscription that the store no longer shows still passes its owner on.
	if err := w.findStoreToken(ctx, r); err != nil || !MayBePurchase(&r.Object.Object) {
		return err
	}
	if err := w.findCheckout(ctx, r); err != nil {
		return err
	}
	if err := w.shareCheckout(ctx, r); err != nil || r.Facts.Origin() == "" {
		return err
	}
	return w.lock(ctx, importKey(r.Facts.Origin()))
}

// findCheckout looks only when there is a new lead, since a checkout is stored
// before anybody can pay it.
func (w *write) findCheckout(ctx context.Context, r *row) (err error) {
	now, before := r.Facts, r.stored.Facts
	if !MayBePurchase(&r.stored.Object) {
		before = billing.Facts{}
	}
	if now.CheckoutID != before.CheckoutID || now.Reference != before.Reference {
		var subject string
		subject, err = w.mintedFor(ctx, now)
		r.Minted = cmp.Or(subject, r.Minted)
	}
	return err
}

// attribute gives every row its owner, and locks the subjects that the write may affect.
//
// The revision is read under those locks, so that no subject is ever taken back to an older
// catalog. Yet the catalog bears on who the owners are. So they are found by the revision last
// used, and again if that was not the newest.
func (w *write) attribute(ctx context.Context) (affected []string, subjects []store.Subject, revision *store.Revision, err error) {
	revision = w.ledger.cached.Load()
	if revision == nil {
		revision, err = w.ledger.newest(ctx, w.tx.Queries)
	}
	for used := int64(-1); err == nil && revision.ID != used; {
		used = revision.ID
		affected, err = w.findOwners(ctx, revision)
		if err == nil {
			subjects, revision, err = w.ledger.lockSubjects(ctx, w.tx, append(slices.Clone(affected), w.linked...))
		}
	}
	for _, r := range w.rows {
		if customer := w.customers[r.Facts.CustomerID]; r.Subject != r.stored.Subject && !w.recorded(r) {
			w.record(r, store.Entry{CustomerID: customer.ID, ExternalID: customer.ExternalID})
		}
	}
	return affected, subjects, revision, err
}

func (w *write) findOwners(ctx context.Context, revision *store.Revision) (affected []string, err error) {
	for _, r := range w.rows {
		if err := w.findOwner(ctx, &revision.Catalog, r, len(w.rows)); err != nil {
			return nil, err
		}
		if err := w.invalidateImports(ctx, r); err != nil {
			return nil, err
		}
		if r.dirty() {
			affected = append(affected, r.stored.Subject, r.Subject)
		}
	}
	return affected, nil
}

// findOwner begins with the subscription that a row follows, where that is in the write too.
// depth keeps links that go round in a circle from doing harm.
func (w *write) findOwner(ctx context.Context, c *entitlement.Catalog, r *row, depth int) (err error) {
	if before := w.loaded(billing.Ref{Kind: r.Kind, ID: r.Facts.Follows}); before != nil && depth > 0 {
		err = w.findOwner(ctx, c, before, depth-1)
		r.Inherited, _ = before.Owner(billing.Customer{})
	} else {
		r.Inherited, err = inherited(ctx, w.tx.Queries, c, &r.Object)
	}
	customer := w.customers[r.Facts.CustomerID].Customer
	// A submission takes a purchase from nobody.
	if r.submitter != "" {
		if owner, _ := r.Owner(customer); owner == "" || owner == r.submitter {
			r.Submitted = r.submitter
		}
	}
	r.Subject, r.Attribution = OwnerOf(c, &r.Object, customer)
	return err
}
