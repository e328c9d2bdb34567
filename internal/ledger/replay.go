package ledger

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// redeliver merges what a stored event shows, and returns what deliver does.
//
// Where the event has written a copy before and now translates differently, as
// after an upgrade, the new copy replaces the old in history and the object is
// merged again from its beginning. A copy that it no longer shows is withdrawn; the
// observation of an event that is now ignored has none. unfinished says that the event
// still needs its read, which is then tried without further delay.
func (w *write) redeliver(ctx context.Context, s billing.Observation, unfinished bool) (billing.Ref, error) {
	r, err := w.observe(ctx, s)
	if err == nil {
		err = w.withdrawAllBut(ctx, r)
	}
	if err != nil || r == nil {
		return billing.Ref{}, err
	}
	history, err := w.tx.History(ctx, r.ID)
	if err != nil {
		return billing.Ref{}, err
	}
	own := slices.IndexFunc(history, w.isOwn)
	if own < 0 {
		return w.deliver(ctx, s)
	}
	corrected, err := w.correct(ctx, r, history, func(e store.Entry) billing.Copy {
		if e.ID == history[own].ID {
			return s.Copies[0]
		}
		return *e.Copy
	})
	if err != nil || !corrected && !unfinished {
		return billing.Ref{}, err
	}
	// Reads made before a correction went through the same faulty translation.
	r.Reads.NeedsSettledRead = r.Reads.NeedsSettledRead || corrected
	return w.hurry(ctx, r.Ref)
}

// isOwn reports whether an entry holds the copy that the write's event was about.
func (w *write) isOwn(e store.Entry) bool { return e.EventID == w.EventID && e.Trust == billing.Signed }

// withdrawAllBut takes back what the event showed of any object but one, which may be nil.
func (w *write) withdrawAllBut(ctx context.Context, kept *row) error {
	entries, err := w.tx.HistoryOfEvent(ctx, w.EventID)
	for i := 0; i < len(entries) && err == nil; i++ {
		if e := entries[i]; w.isOwn(e) && e.Copy.State != nil && (kept == nil || e.Copy.Ref != kept.Ref) {
			err = w.withdraw(ctx, e.Copy.Ref)
		}
	}
	return err
}

func (w *write) withdraw(ctx context.Context, ref billing.Ref) error {
	r, err := w.row(ctx, ref)
	if err != nil {
		return err
	}
	history, err := w.tx.History(ctx, r.ID)
	if err != nil {
		return err
	}
	// Where nothing else showed the object, its reads were made only on this event's word.
	vouched := slices.ContainsFunc(history, func(e store.Entry) bool {
		return e.Copy != nil && e.Copy.State != nil && !w.isOwn(e) && e.Source != store.FromRead
	})
	_, err = w.correct(ctx, r, history, func(e store.Entry) billing.Copy {
		if !w.isOwn(e) && (vouched || e.Source != store.FromRead) {
			return *e.Copy
		}
		// The links stay, so that an order hears of a refund that is withdrawn.
		f := e.Copy.Facts
		return billing.Copy{Ref: ref, Facts: billing.Facts{CustomerID: f.CustomerID, OrderID: f.OrderID, ChargeID: f.ChargeID}}
	})
	if err != nil {
		return err
	}
	if !vouched {
		r.Reads.Abandon()
		return nil
	}
	r.Reads.NeedsSettledRead = true
	_, err = w.hurry(ctx, ref)
	return err
}

// thaw takes the far dates out of an object's history: the provider's, which the first
// release stored, and those that Paidup gave its own reads while its clock was ahead. The
// provider's are judged as of their arrival, or a clock that is behind would spoil them all.
func (w *write) thaw(ctx context.Context, r *row) error {
	history, err := w.tx.History(ctx, r.ID)
	if err != nil {
		return err
	}
	var claimed time.Time
	corrected, err := w.correct(ctx, r, history, func(e store.Entry) billing.Copy {
		var sent time.Time
		if e.Trust == billing.Signed {
			// History lacks the event's own time, and its arrival is the nearest. A replay has the true one.
			sent = e.At
		}
		s := billing.Observation{Copies: []billing.Copy{*e.Copy}}.Redate(e.At, sent)
		if !s.Misdated.IsZero() {
			claimed = s.Misdated
		} else if datedByRead(e) {
			s = s.Redate(w.tx.Now, time.Time{})
		}
		return s.Copies[0]
	})
	if corrected && !claimed.IsZero() {
		w.record(r, store.Entry{Misdated: claimed})
		r.Reads.NeedsSettledRead = w.settings.canRead(r.Ref)
	}
	return err
}

// correct replaces each copy in an object's history for which right returns another, and
// merges the object again from its beginning. It reports whether there was any.
func (w *write) correct(ctx context.Context, r *row, history []store.Entry, right func(store.Entry) billing.Copy) (bool, error) {
	o := billing.Object{Ref: r.Ref, Assigned: r.Assigned, Minted: r.Minted, Submitted: r.Submitted, Inherited: r.Inherited}
	corrected := false
	for _, e := range history {
		if e.Copy == nil {
			continue
		}
		c := right(e)
		e.Effect = o.Merge(c, e.Trust)
		if sameCopy(*e.Copy, c) {
			continue
		}
		e.Replaced, e.Copy, corrected = append(e.Replaced, store.Replaced{Copy: *e.Copy, Until: w.tx.Now}), &c, true
		if err := w.tx.SaveEntry(ctx, e); err != nil {
			return false, err
		}
	}
	if corrected {
		o.Adjustments = r.Adjustments
		r.Object.Object = o
	}
	return corrected, nil
}

// hurry has an object read without further delay, and returns what deliver does.
func (w *write) hurry(ctx context.Context, ref billing.Ref) (billing.Ref, error) {
	r, err := w.row(ctx, ref)
	if err != nil {
		return billing.Ref{}, err
	}
	if !w.settings.canRead(ref) {
		r.Reads.Abandon()
		return billing.Ref{}, nil
	}
	r.Reads.Hurry(w.tx.Now)
	return ref, nil
}

func sameCopy(a, b billing.Copy) bool {
	sameState := a.State == b.State || a.State != nil && b.State != nil && a.State.Equal(*b.State)
	return sameState && a.Version.Equal(b.Version) && reflect.DeepEqual(a.Facts, b.Facts)
}

// datedByRead reports whether this server's clock dated an entry's copy. The first release
// left no mark, but such a copy is no older than a read can take.
func datedByRead(e store.Entry) bool {
	return e.Copy.DatedByRead || e.Trust != billing.Signed && e.At.Sub(e.Copy.Version) < time.Minute
}
