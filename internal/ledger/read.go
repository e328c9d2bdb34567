package ledger

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// Read is what a call to the provider's API showed of one object.
type Read struct {
	billing.Observation
	// Began is when the call began.
	Began time.Time
	// Late marks a row that a reconciliation had left out. A read that began meanwhile
	// has overtaken it, as a delivery would have.
	Late bool
}

// Merged is what a read did to its object.
type Merged struct {
	Effect billing.Effect
	// Was is the state before, whose status is empty for an object that was not known.
	Was billing.State
	// At is when the provider made what the read found, as far as can be told.
	At time.Time
	// Awaited reports that an event had asked for the read, or had told the same.
	Awaited bool
	// Object is nil for a row that was left out.
	Object *store.Object
}

// Merge merges reads in one transaction, and finishes the events that waited for them
// once nothing is left in doubt. It returns what each read did.
func (l *Ledger) Merge(ctx context.Context, connection string, source store.Source, reads ...Read) (merged []Merged, err error) {
	err = l.transact(ctx, connection, Origin{Source: source}, func(ctx context.Context, w *write) (err error) {
		merged, err = w.readAll(ctx, reads)
		return err
	})
	return merged, err
}

// MergeTx is Merge in the caller's transaction. It also counts the changes to entitlements.
func (l *Ledger) MergeTx(ctx context.Context, tx *store.Tx, connection string, origin Origin, reads []Read) (merged []Merged, changes int, err error) {
	w := l.begin(tx, connection, origin)
	merged, err = w.readAll(ctx, reads)
	if err != nil {
		return nil, 0, err
	}
	err = w.finish(ctx)
	return merged, w.changes, err
}

// ReadFailed records that the provider gave no answer about an object. Access
// is left as it is, and the events that wait for the read carry the cause.
func (l *Ledger) ReadFailed(ctx context.Context, o store.Object, cause error, missing bool) error {
	return l.transact(ctx, o.Connection, Origin{Source: store.FromRead}, func(ctx context.Context, w *write) error {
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
	})
}

// ReadSoon has an object read without delay, after a change that may or may not have been made.
func (l *Ledger) ReadSoon(ctx context.Context, connection string, ref billing.Ref) error {
	return l.transact(ctx, connection, Origin{Source: store.FromChange}, func(ctx context.Context, w *write) error {
		_, err := w.hurry(ctx, ref)
		return err
	})
}

func (w *write) readAll(ctx context.Context, reads []Read) ([]Merged, error) {
	seen := make([]billing.Observation, len(reads))
	for i, read := range reads {
		seen[i] = read.Observation
	}
	err := w.lockAll(ctx, seen)
	merged := make([]Merged, len(reads))
	for i := 0; i < len(reads) && err == nil; i++ {
		merged[i], err = w.read(ctx, reads[i])
	}
	return merged, err
}

func (w *write) read(ctx context.Context, read Read) (Merged, error) {
	arrived := read.Began
	// The emulator may have moved time on while it was being asked.
	if w.tx.Now.After(w.tx.RealNow) {
		arrived = w.tx.Now
	}
	s, err := w.date(ctx, read.Redate(arrived, time.Time{}), read.Began)
	if err != nil {
		return Merged{}, err
	}
	r, err := w.observe(ctx, s)
	if err != nil || r == nil {
		return Merged{}, err
	}
	c := s.Copies[0]
	merged := Merged{Effect: billing.FactsOnly, Was: r.State, At: r.happened, Object: &r.Object}
	// A row that only mentions an object is no read of it, unless it was asked for.
	if c.State == nil && w.Source != store.FromRead {
		w.mention(r, c)
		return merged, nil
	}
	trust, waiting := w.trust(r, read), r.Reads.Outstanding()
	if why, err := w.leftOut(ctx, r, c, trust); why != "" || err != nil {
		return Merged{Effect: why}, err
	}
	// An earlier release may have stored this very status without knowing it.
	merged.Awaited = waiting || c.State != nil && r.UnknownStatus() != "" && r.UnknownStatus() == c.State.ProviderStatus
	merged.Effect = r.Merge(c, trust)
	shown, err := w.shownByOrder(ctx, r)
	if err != nil {
		return Merged{}, err
	}
	merged.Awaited = merged.Awaited || shown
	r.Reads.Succeeded(trust, merged.Effect, read.Began, w.tx.Now)
	if w.Source == store.FromChange && trust == billing.Read && c.DatedByRead {
		// With no versions, only a read can tell whether what overtook the answer came after the change.
		r.Reads.Want(w.tx.Now)
	}
	if !w.settings.canRead(r.Ref) {
		r.Reads.Abandon()
	}
	// Listings and the reads that follow events mostly repeat what is known; only their news is history.
	routine := w.Source == store.FromReconciliation || (w.Source == store.FromRead || w.Source == store.FromApp) && s.Misdated.IsZero()
	if !routine || r.learned() || merged.Effect != billing.Repeated {
		w.record(r, entryFor(s, trust, merged.Effect))
	}
	if waiting && !r.Reads.Outstanding() {
		err = w.tx.FinishAwaiting(ctx, w.connection, r.Ref)
	}
	return merged, err
}

// shownByOrder reports whether a row is a refund of units that its order's own total counts already.
func (w *write) shownByOrder(ctx context.Context, r *row) (bool, error) {
	if r.Kind != billing.Refund || r.State.Units == 0 {
		return false, nil
	}
	order, err := w.row(ctx, r.Facts.Adjusts())
	if err != nil {
		return false, err
	}
	after := order.Object.Object
	after.Adjust(&r.Object.Object)
	return after.UnitsRefunded() == order.State.Units, nil
}

// trust says how far to believe a read. The answer to a change comes from no replica, so
// it is as good as a settled read. If a delivery overtook it, versions decide, since the
// caller must see the change now.
func (w *write) trust(r *row, read Read) billing.Trust {
	trust := r.Reads.Trust(read.Began, w.settings.SettleAfter)
	switch {
	case w.Source == store.FromChange && r.Reads.Touched.After(read.Began):
		return billing.Read
	case w.Source == store.FromChange:
		return billing.Settled
	case w.Source == store.FromApp && trust == billing.Overtaken && (!r.Known() || r.Unconfirmed):
		// A store's notification and its app's submission set out together, and the buyer is waiting.
		return billing.Read
	case read.Late && r.Reads.Last.After(read.Began):
		return billing.Overtaken
	}
	return trust
}
