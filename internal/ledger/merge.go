package ledger

import (
	"context"
	"reflect"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// Awaits names the object whose read an event is expected to wait for. The zero
// Ref means none. Deliver has the last word; this lets the event be stored right
// the first time in the usual case.
func (w *Write) Awaits(s billing.Sighting) billing.Ref {
	if len(s.Copies) > 0 && s.Copies[0].NeedsRead() && w.settings.canRead(s.Copies[0].Ref) {
		return s.Copies[0].Ref
	}
	return billing.Ref{}
}

// Deliver merges what a new event shows. It returns the object whose read the
// event must wait for, or the zero Ref.
func (w *Write) Deliver(ctx context.Context, s billing.Sighting) (billing.Ref, error) {
	r, err := w.sight(ctx, s)
	if err != nil || r == nil {
		return billing.Ref{}, err
	}
	effect := r.Merge(s.Copies[0], billing.Signed)
	w.record(r, sighted(s, billing.Signed, effect))

	canRead, ask := w.settings.canRead(r.Ref), s.Copies[0].NeedsRead() || r.Incomplete()
	r.Reads.Delivered(ask, effect, w.tx.Now, canRead)
	if canRead && (ask || effect.Disagrees()) {
		return r.Ref, nil
	}
	return billing.Ref{}, nil
}

// Merged is what a read did to its object.
type Merged struct {
	Effect billing.Effect
	// Was is the status before, and empty for an object that was not known.
	Was billing.Status
	// At is when the provider made what the read found, as far as can be told.
	At time.Time
	// Awaited reports that an event had asked for the read, or had told the same.
	Awaited bool
	// Object has its owner once the write is finished. It is nil for a row that was left out.
	Object *store.Object
}

// Read merges what the provider's API showed to a call that began at began, and
// finishes the object's waiting events once nothing is left in doubt.
func (w *Write) Read(ctx context.Context, s billing.Sighting, began time.Time) (Merged, error) {
	return w.read(ctx, s, began, func(r *row) billing.Trust { return r.Reads.Trust(began, w.settings.SettleAfter) })
}

// Answer merges the provider's answer to a change that Paidup made. That comes
// from no replica, so it is as good as a settled read. If a delivery overtook it,
// versions decide, since the caller must see the change now.
func (w *Write) Answer(ctx context.Context, s billing.Sighting, began time.Time) error {
	_, err := w.read(ctx, s, began, func(r *row) billing.Trust {
		if r.Reads.Trust(began, 0) == billing.Overtaken {
			return billing.Read
		}
		return billing.Settled
	})
	return err
}

func (w *Write) read(ctx context.Context, s billing.Sighting, began time.Time, trustIn func(*row) billing.Trust) (Merged, error) {
	s, err := w.date(ctx, s.Redate(began, time.Time{}), began)
	if err != nil {
		return Merged{}, err
	}
	r, err := w.sight(ctx, s)
	if err != nil || r == nil {
		return Merged{}, err
	}
	// A row that only mentions an object is no read of it, unless it was asked for.
	if s.Copies[0].State == nil && w.Source != store.FromRead {
		w.mention(r, s.Copies[0])
		return Merged{Effect: billing.FactsOnly, Was: r.State.Status, Object: &r.Object}, nil
	}
	was, waiting := r.State.Status, r.Reads.Outstanding()
	// An earlier release may have stored this very status without knowing it.
	told := waiting || r.UnknownStatus() != "" && s.Copies[0].State != nil && r.UnknownStatus() == s.Copies[0].State.ProviderStatus
	trust := trustIn(r)
	if why, err := w.leftOut(ctx, r, s.Copies[0], trust); why != "" || err != nil {
		return Merged{Effect: why}, err
	}
	effect := r.Merge(s.Copies[0], trust)
	r.Reads.Succeeded(trust, effect, began, w.tx.Now)
	if !w.settings.canRead(r.Ref) {
		r.Reads.Abandon()
	}
	// A listing repeats every object every few hours; only its news is history.
	if w.Source != store.FromReconciliation || r.learned() || effect != billing.Repeated {
		w.record(r, sighted(s, trust, effect))
	}
	if waiting && !r.Reads.Outstanding() {
		err = w.tx.FinishAwaiting(ctx, w.connection, r.Ref)
	}
	return Merged{Effect: effect, Was: was, At: r.happened, Awaited: told, Object: &r.Object}, err
}

// ReadFailed records that the provider gave no answer about an object. Access
// is left as it is, and the events that wait for the read carry the cause.
func (w *Write) ReadFailed(ctx context.Context, o store.Object, cause error, missing bool) error {
	r, err := w.storedRow(ctx, o)
	if err != nil {
		return err
	}
	if missing {
		r.Reads.Missing(w.tx.Now)
	} else {
		r.Reads.Failed(w.tx.Now)
	}
	return w.tx.FailAwaiting(ctx, w.connection, r.Ref, cause)
}

func sighted(s billing.Sighting, trust billing.Trust, effect billing.Effect) store.Entry {
	return store.Entry{
		Copy: &s.Copies[0], Trust: trust, Effect: effect,
		CustomerID: s.Customer.ID, ExternalID: s.Customer.ExternalID, Misdated: s.Misdated,
	}
}

// sight merges the customer and the nested copies, which count the same from
// any source. It returns the row of the first copy, or nil where there is none.
func (w *Write) sight(ctx context.Context, s billing.Sighting) (*row, error) {
	if err := w.Lock(ctx, []billing.Sighting{s}); err != nil {
		return nil, err
	}
	news, err := w.sightCustomer(ctx, s.Customer)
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
		r, err := w.row(ctx, c.Ref)
		if err != nil {
			return nil, err
		}
		w.mention(r, c)
	}
	return w.row(ctx, s.Copies[0].Ref)
}

// mention merges the facts of a copy, and nothing else of it.
func (w *Write) mention(r *row, c billing.Copy) {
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
func (w *Write) askIfUnknown(r *row) {
	if !r.Known() && r.Kind != billing.Charge && w.settings.canRead(r.Ref) && w.Source != store.FromReconciliation {
		r.Reads.Want(w.tx.Now)
	}
}

// sightCustomer reports whether the sighting said anything new.
func (w *Write) sightCustomer(ctx context.Context, seen billing.Customer) (bool, error) {
	c, err := w.customer(ctx, seen.ID)
	if err != nil || seen.ID == "" {
		return false, err
	}
	if !c.ErasedAt.IsZero() {
		seen.Name, seen.Email = "", ""
	}
	before := *c
	if c.Customer = c.Merge(seen); c.Stored && reflect.DeepEqual(*c, before) {
		return false, nil
	}
	c.Stored = true
	if err := w.tx.SaveCustomer(ctx, *c); err != nil {
		return false, err
	}
	if before.Stored && before.Email == "" && c.Email != "" {
		if err := w.tx.RequeueReceipts(ctx, w.connection, c.ID, w.tx.Now.Add(-billing.ReceiptWindow)); err != nil {
			return false, err
		}
	}
	if c.ExternalID.Subject == before.ExternalID.Subject {
		return true, nil
	}
	if w.linked = append(w.linked, c.ExternalID.Subject); !before.Stored {
		return true, nil
	}

	// The external id can arrive long after the purchases, with no event of theirs.
	return true, w.adoptOfCustomer(ctx, c.ID, func(*billing.Object) bool { return true })
}
