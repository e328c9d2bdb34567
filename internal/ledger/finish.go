package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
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
	for _, r := range w.rows {
		if err := w.save(ctx, r, revision); err != nil {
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
	return resolveAll(ctx, w.tx, subjects, revision, w.Origin, w.rows...)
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

func (w *write) save(ctx context.Context, r *row, revision *store.Revision) error {
	r.Revision, r.ReadAt = 0, time.Time{}
	if MayBePurchase(&r.Object.Object) {
		r.Revision = revision.ID
	}
	if r.Contested() && r.learned() && w.settings.canRead(r.Ref) {
		r.Reads.NeedsSettledRead = true
	}
	if w.needsMore(r) {
		r.Reads.Want(w.tx.Now)
	}
	if err := w.queueReceipt(ctx, r, revision.Connections[w.connection]); err != nil {
		return err
	}
	// Reads by the clock are planned even without a token, for when one is added.
	if !billing.MadeUp(r.Ref.ID) {
		rules := revision.Connections[w.connection].Rules
		r.ReadAt = r.Reads.Next(&r.Object.Object, rules, w.settings.SettleAfter).Truncate(time.Microsecond)
	}
	alerts, err := w.withoutMootRefund(ctx, r, alert.OfObject(&r.Object, w.settings.canRead(r.Ref), &revision.Catalog, w.tx.Now))
	if err != nil {
		return err
	}
	r.Alerts = nil
	for _, a := range alerts {
		if r.Alerts == nil {
			r.Alerts = map[string]string{}
		}
		r.Alerts[a.Code] = alert.Digest(a)
	}
	if r.ID != 0 && !r.dirty() {
		return nil
	}
	if err := w.tx.SaveObject(ctx, &r.Object); err != nil {
		return err
	}
	return w.saveAlerts(ctx, r, alerts)
}

// needsMore reports whether news has left an object incomplete, in a way that a
// read has not just failed to mend. A reconciliation's listings show all that a read
// would, and tie charges to their orders; only old payments are not in them.
func (w *write) needsMore(r *row) bool {
	justRead := w.Source == store.FromRead && !r.happened.IsZero()
	incomplete := r.Incomplete() && r.learned() && w.Source != store.FromReconciliation
	return (incomplete || r.PaymentUnchecked()) && w.settings.canRead(r.Ref) && !justRead
}

func (w *write) queueReceipt(ctx context.Context, r *row, conn entitlement.Connection) error {
	payment, paid := r.Payment()
	if !conn.Receipts || !paid || r.Receipted || !payment.NeedsReceipt(conn.ReceiptsSince, w.tx.Now) {
		return nil
	}
	if w.settings.canRead(r.Ref) {
		// The read that is due will say what was bought.
		if r.Incomplete() && !r.Reads.Wanted.IsZero() {
			return nil
		}
		// Some providers' events have no address. The receipt goes out when one arrives.
		if c := w.customers[r.Facts.CustomerID]; c.Email == "" && c.ErasedAt.IsZero() && w.Source == store.FromEvent {
			r.Reads.Want(w.tx.Now)
		}
	}
	r.Receipted = true
	return w.tx.QueueReceipt(ctx, &r.Object, payment)
}

// saveAlerts stores how a saved object's alerts differ from those it had.
func (w *write) saveAlerts(ctx context.Context, r *row, alerts []store.Alert) error {
	var u alert.Update
	for code := range r.stored.Alerts {
		if r.Alerts[code] == "" {
			u.Clear = append(u.Clear, alert.KeyOf(&r.Object, code))
		}
	}
	for _, a := range alerts {
		history := r.happened.Before(w.HistoryBefore) && !r.stored.Known() && (a.Code == alert.RefundedPayment || a.Code == alert.DisputedPayment)
		a.ObjectID = r.ID
		if !history && r.Alerts[a.Code] != r.stored.Alerts[a.Code] {
			u.Raise = append(u.Raise, a)
		}
	}
	return u.Apply(ctx, w.tx)
}
