package ledger

import (
	"context"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// finish attributes and stores all that was merged, and resolves every subject that it may affect.
func (w *write) finish(ctx context.Context) error {
	if err := w.relate(ctx); err != nil {
		return err
	}
	for _, r := range w.rows {
		if err := w.gatherEvidence(ctx, r); err != nil {
			return err
		}
	}
	affected, subjects, revision, err := w.attribute(ctx)
	if err != nil {
		return err
	}
	j := judge{Origin: w.Origin, settings: w.settings, revision: revision, now: w.tx.Now, realNow: w.tx.RealNow}
	for _, r := range w.rows {
		if err := w.save(ctx, r, j.object(r, w.customers[r.Facts.CustomerID])); err != nil {
			return err
		}
	}
	for _, e := range w.entries {
		if err := w.saveEntry(ctx, e); err != nil {
			return err
		}
	}
	if err := w.eraseNewcomers(ctx, subjects); err != nil {
		return err
	}
	subjects = slices.DeleteFunc(subjects, func(s store.Subject) bool { return !slices.Contains(affected, s.Subject) })
	recorded, err := resolveAll(ctx, w.tx, subjects, j, w.rows...)
	w.changes = len(recorded)
	return err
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

// save stores a row with what was decided about it.
func (w *write) save(ctx context.Context, r *row, v objectVerdict) error {
	if r.ID != 0 && !r.dirty() {
		return nil
	}
	err := w.tx.SaveObject(ctx, &r.Object, &r.stored)
	if err == nil && r.stored.ID == 0 && r.handle != "" {
		err = w.tx.SaveHandle(ctx, r.ID, r.handle)
	}
	if err == nil && r.Keyed && r.Subject != r.stored.Subject && r.Subject != "" {
		err = w.tx.MoveDevices(ctx, r.ID, r.Subject)
	}
	if err == nil && v.receipt != nil {
		err = w.tx.QueueReceipt(ctx, &r.Object, *v.receipt)
	}
	if err == nil {
		err = w.saveKeyMail(ctx, r, v.keyMail)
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
