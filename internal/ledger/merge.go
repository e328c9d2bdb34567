package ledger

import (
	"cmp"
	"context"
	"reflect"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// expectedRead names the object whose read an event is expected to wait for. The zero
// Ref means none. deliver has the last word; this lets the event be stored right
// the first time in the usual case.
func (w *write) expectedRead(s billing.Observation) billing.Ref {
	if len(s.Copies) > 0 && s.Copies[0].NeedsRead() && w.settings.canRead(s.Copies[0].Ref) {
		return s.Copies[0].Ref
	}
	return billing.Ref{}
}

// deliver merges what a new event shows. It returns the object whose read the
// event must wait for, or the zero Ref.
func (w *write) deliver(ctx context.Context, s billing.Observation) (billing.Ref, error) {
	r, err := w.observe(ctx, s)
	if err != nil || r == nil {
		return billing.Ref{}, err
	}
	effect := r.Merge(s.Copies[0], billing.Signed)
	w.record(r, entryFor(s, billing.Signed, effect))

	canRead, ask := w.settings.canRead(r.Ref), s.Copies[0].NeedsRead() || r.Incomplete()
	r.Reads.Delivered(ask, effect, w.tx.Now, canRead)
	if canRead && (ask || effect.Disagrees()) {
		return r.Ref, nil
	}
	return billing.Ref{}, nil
}

func entryFor(s billing.Observation, trust billing.Trust, effect billing.Effect) store.Entry {
	return store.Entry{
		Copy: &s.Copies[0], Trust: trust, Effect: effect,
		CustomerID: s.Customer.ID, ExternalID: s.Customer.ExternalID, Misdated: s.Misdated,
	}
}

// observe merges the customer and the nested copies, which count the same from
// any source. It returns the row of the first copy, or nil where there is none.
func (w *write) observe(ctx context.Context, s billing.Observation) (*row, error) {
	if err := w.lockAll(ctx, []billing.Observation{s}); err != nil {
		return nil, err
	}
	news, err := w.observeCustomer(ctx, s.Customer)
	if err != nil {
		return nil, err
	}
	if len(s.Copies) == 0 {
		if news || !s.Misdated.IsZero() {
			w.record(nil, store.Entry{CustomerID: s.Customer.ID, ExternalID: s.Customer.ExternalID, Misdated: s.Misdated})
		}
		return nil, nil
	}
	for _, c := range s.Copies[1:] {
		r, err := w.rowOf(ctx, c)
		if err != nil {
			return nil, err
		}
		w.mention(r, c)
	}
	return w.rowOf(ctx, s.Copies[0])
}

// rowOf is row for the object of a copy, and keeps the copy's handle.
func (w *write) rowOf(ctx context.Context, c billing.Copy) (*row, error) {
	r, err := w.row(ctx, c.Ref)
	if err == nil {
		r.handle = cmp.Or(r.handle, c.Handle)
	}
	return r, err
}

// mention merges the facts of a copy, and nothing else of it.
func (w *write) mention(r *row, c billing.Copy) {
	c.State = nil
	before := r.Facts
	effect := r.Merge(c, billing.Signed)
	if !reflect.DeepEqual(before, r.Facts) {
		w.record(r, store.Entry{Copy: &c, Effect: effect})
	}
	w.askIfUnknown(r)
}

// askIfUnknown reads an object that is known only from another: its own events
// may have been lost. A reconciliation comes to it in its own listing, and a charge
// matters only once money goes back.
func (w *write) askIfUnknown(r *row) {
	if !r.Known() && r.Kind != billing.Charge && w.settings.canRead(r.Ref) && w.Source != store.FromReconciliation {
		r.Reads.Want(w.tx.Now)
	}
}

// observeCustomer reports whether the observation said anything new.
func (w *write) observeCustomer(ctx context.Context, seen billing.Customer) (bool, error) {
	c, err := w.customer(ctx, seen.ID)
	if err != nil || seen.ID == "" {
		return false, err
	}
	if !c.ErasedAt.IsZero() {
		seen.Name, seen.Email = "", ""
	}
	before := *c
	c.Customer = c.Merge(seen)
	if c.Stored && reflect.DeepEqual(*c, before) {
		return false, nil
	}
	c.Stored = true
	if err := w.tx.SaveCustomer(ctx, *c); err != nil {
		return false, err
	}
	if before.Stored && before.Email == "" && c.Email != "" {
		if err := w.tx.RequeueReceipts(ctx, w.connection, c.ID, w.tx.RealNow.Add(-billing.ReceiptWindow)); err != nil {
			return false, err
		}
	}
	if c.ExternalID.Subject == before.ExternalID.Subject {
		return true, nil
	}
	w.linked = append(w.linked, c.ExternalID.Subject)
	if !before.Stored {
		return true, nil
	}

	// The external id can arrive long after the purchases, with no event of theirs.
	return true, w.adoptOfCustomer(ctx, c.ID, func(*billing.Object) bool { return true })
}
