package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// finish attributes and stores all that was merged, resolves every subject that
// it may affect, and returns the changes that this recorded.
func (w *write) finish(ctx context.Context) ([]store.Change, error) {
	if err := w.relate(ctx); err != nil {
		return nil, err
	}
	var affected []string
	for _, r := range w.rows {
		if err := w.attribute(ctx, r); err != nil {
			return nil, err
		}
		if r.dirty() {
			affected = append(affected, r.stored.Subject, r.Subject)
		}
	}

	// The revision is read under the subjects' locks, so that no subject is ever
	// taken back to an older catalog.
	subjects, revision, err := w.ledger.lockSubjects(ctx, w.tx, append(slices.Clone(affected), w.linked...))
	if err != nil {
		return nil, err
	}
	j := judge{Origin: w.Origin, settings: w.settings, revision: revision, now: w.tx.Now, realNow: w.tx.RealNow}
	for _, r := range w.rows {
		if err := w.save(ctx, r, j.object(r, w.customers[r.Facts.CustomerID])); err != nil {
			return nil, err
		}
	}
	for _, e := range w.entries {
		if err := w.saveEntry(ctx, e); err != nil {
			return nil, err
		}
	}
	if err := w.eraseNewcomers(ctx, subjects); err != nil {
		return nil, err
	}
	subjects = slices.DeleteFunc(subjects, func(s store.Subject) bool { return !slices.Contains(affected, s.Subject) })
	return resolveAll(ctx, w.tx, subjects, j, w.rows...)
}

func (w *write) saveEntry(ctx context.Context, e entry) error {
	about := "customer " + e.CustomerID
	if e.row != nil {
		e.ObjectID, e.Subject, e.Attribution, about = e.row.ID, e.row.Subject, e.row.Attribution, e.row.String()
		if e.row.stored.Subject != e.Subject {
			e.Former = e.row.stored.Subject
		}
	}
	if err := w.tx.SaveEntry(ctx, e.Entry); err != nil || e.Misdated.IsZero() {
		return err
	}
	return w.tx.RaiseAlert(ctx, alert.OfMisdated(w.connection, about, e.Entry))
}

// MayBePurchase is true of all that some catalog could count as a purchase.
func MayBePurchase(o *billing.Object) bool {
	return o.Known() && (o.Kind == billing.Subscription || o.Kind == billing.Order && o.Facts.Billing != billing.Recurring)
}

func (w *write) attribute(ctx context.Context, r *row) error {
	// A customer row for every object means that a new customer has no objects.
	if _, err := w.observeCustomer(ctx, billing.Customer{ID: r.Facts.CustomerID}); err != nil {
		return err
	}
	customer := w.customers[r.Facts.CustomerID]
	r.Subject, r.Attribution = "", ""
	if MayBePurchase(&r.Object.Object) {
		if err := w.findCheckout(ctx, r); err != nil {
			return err
		}
		if err := w.shareCheckout(ctx, r); err != nil {
			return err
		}
		if err := w.inherit(ctx, r); err != nil {
			return err
		}
		r.Subject, r.Attribution = r.Owner(customer.Customer)
	}
	if err := w.invalidateImports(ctx, r); err != nil {
		return err
	}
	if r.Subject != r.stored.Subject && !w.recorded(r) {
		w.record(r, store.Entry{CustomerID: customer.ID, ExternalID: customer.ExternalID})
	}
	return nil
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

// save stores a row with what was decided about it.
func (w *write) save(ctx context.Context, r *row, v objectVerdict) error {
	if r.ID != 0 && !r.dirty() {
		return nil
	}
	err := w.tx.SaveObject(ctx, &r.Object, &r.stored)
	if err == nil && v.receipt != nil {
		err = w.tx.QueueReceipt(ctx, &r.Object, *v.receipt)
	}
	if err == nil {
		err = w.saveNotices(ctx, r, v)
	}
	if err != nil {
		return err
	}
	for i := range v.alerts.Raise {
		v.alerts.Raise[i].ObjectID = r.ID
	}
	return v.alerts.Apply(ctx, w.tx)
}
