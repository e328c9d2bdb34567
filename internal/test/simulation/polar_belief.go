package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// A shownCopy is one copy of an object, as it was put before Paidup.
type shownCopy struct {
	terms
	version time.Time
	// at is when it was applied or, for a read, when that began.
	at time.Time
	// arrived is a delivery's first, and sent its event's own time.
	arrived, sent time.Time
	// signed is a delivery, and listed a row of a reconciliation.
	signed, listed bool
	// sure is false for a read that may have been overtaken or not committed.
	sure bool
	// maySettle marks a read that began long enough after the last delivery.
	maySettle bool
}

// dated returns the version that counts, which is never over an hour ahead of the arrival.
func (s shownCopy) dated(claimed time.Time) time.Time {
	cutoff := cmp.Or(s.arrived, s.at).Add(time.Hour)
	for _, t := range []time.Time{claimed, s.sent} {
		if !t.IsZero() && !t.After(cutoff) {
			return t
		}
	}
	return time.Unix(1, 0)
}

// A belief is a copy that Paidup may be standing by. The zero one is ignorance.
type belief struct {
	terms
	// version is the copy's, and highest that of any copy so far.
	version, highest time.Time
	settled          bool
	// overruled counts an order's first refunds, which a settled read has summed up.
	overruled int
}

// rung is an order's place on the ladder. No other object has these statuses.
func (t terms) rung() int {
	return slices.Index([]string{polarfake.Paid, polarfake.PartiallyRefunded, polarfake.Refunded}, t.status)
}

// beats is the plain case: a newer copy that does not step down.
func (s shownCopy) beats(b belief) bool {
	return b.status == "" || s.version.After(b.version) && s.rung() >= b.rung()
}

// contradicts is a disagreement: a copy that differs, and does not beat it.
func (s shownCopy) contradicts(b belief) bool { return s.terms != b.terms && !s.beats(b) }

// after returns all that the rules allow a belief to become, by a copy that is
// not a settled read.
func (b belief) after(s shownCopy) []belief {
	b.highest = latest(b.highest, s.version)
	kept, taken := b, belief{terms: s.terms, version: s.version, highest: b.highest, overruled: b.overruled}
	switch step := cmp.Compare(s.rung(), b.rung()); {
	case s.beats(b):
		return []belief{taken}
	case !s.signed || b.settled || step < 0:
		return []belief{kept}
	case step > 0:
		return []belief{taken}
	case s.version.Before(b.version):
		return []belief{kept}
	// A tie goes to more access, and else by an order that is Paidup's to choose.
	case s.running() && !b.running():
		return []belief{taken}
	case b.running() && !s.running():
		return []belief{kept}
	}
	return []belief{kept, taken}
}

// settledBy is a belief after a settled read, which wins whatever the versions
// say, though the stored version never falls.
func (b belief) settledBy(s shownCopy) belief {
	version := latest(b.highest, s.version)
	return belief{terms: s.terms, version: version, highest: version, settled: true, overruled: b.overruled}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
