package ledger

import (
	"context"
	"reflect"
	"slices"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// Redeliver merges what a stored event shows, and returns what Deliver does.
//
// Where the event has written a copy before and now translates differently, as
// after an upgrade, the new copy replaces the old in history and the object is
// merged again from its beginning. unfinished says that the event still needs
// its read, which is then tried without further delay.
func (w *Write) Redeliver(ctx context.Context, s billing.Sighting, unfinished bool) (billing.Ref, error) {
	r, err := w.sight(ctx, s)
	if err != nil || r == nil {
		return billing.Ref{}, err
	}
	history, err := w.tx.History(ctx, r.ID)
	if err != nil {
		return billing.Ref{}, err
	}
	own := slices.IndexFunc(history, func(e store.Entry) bool { return e.EventID == w.EventID && e.Trust == billing.Signed })
	if own < 0 {
		return w.Deliver(ctx, s)
	}
	corrected := !sameCopy(*history[own].Copy, s.Copies[0])
	if corrected {
		history[own].Replaced = append(history[own].Replaced, store.Replaced{Copy: *history[own].Copy, Until: w.tx.Now})
		history[own].Copy = &s.Copies[0]
		r.rebuild(history)
		if err := w.tx.SaveEntry(ctx, history[own]); err != nil {
			return billing.Ref{}, err
		}
	}

	if !corrected && !unfinished {
		return billing.Ref{}, nil
	}
	// Reads made before a correction went through the same faulty translation.
	r.Reads.Doubt = r.Reads.Doubt || corrected
	return w.Hurry(ctx, r.Ref)
}

// Hurry has an object read without further delay, and returns what Deliver does.
func (w *Write) Hurry(ctx context.Context, ref billing.Ref) (billing.Ref, error) {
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

// rebuild merges an object again from its history, noting each new effect.
func (r *row) rebuild(history []store.Entry) {
	o := billing.Object{Ref: r.Ref, Assigned: r.Assigned, Minted: r.Minted, Inherited: r.Inherited}
	for i, e := range history {
		if e.Copy != nil {
			history[i].Effect = o.Merge(*e.Copy, e.Trust)
		}
	}
	o.Adjustments = r.Adjustments
	r.Object.Object = o
}

func sameCopy(a, b billing.Copy) bool {
	sameState := a.State == b.State || a.State != nil && b.State != nil && a.State.Equal(*b.State)
	return sameState && a.Version.Equal(b.Version) && reflect.DeepEqual(a.Facts, b.Facts)
}
