package billing

import (
	"slices"
	"time"
)

// Overdue dates a spell of being past due, where the provider does not. It keeps the
// versions of past-due copies rather than the first arrival, so that the start of
// grace does not depend on their order.
type Overdue struct {
	// Seen holds, in order, the past-due versions that are no older than Floor.
	Seen []time.Time `json:"seen,omitempty"`
	// Floor is the version of the newest copy in any other status.
	Floor time.Time `json:"floor,omitzero"`
}

// earlyCopy is how long before its period's start a copy may be dated, and still
// be of that period.
const earlyCopy = 24 * time.Hour

func (d Overdue) with(s State, version time.Time) Overdue {
	seen := slices.Clone(d.Seen)
	if s.Status != PastDue {
		d.Floor = later(d.Floor, version)
	} else if i, found := slices.BinarySearchFunc(seen, version, time.Time.Compare); !found && s.PastDueAt.IsZero() && !version.Equal(undated) {
		seen = slices.Insert(seen, i, version)
	}
	d.Seen = nil
	for _, v := range seen {
		if !v.Before(d.Floor) {
			d.Seen = append(d.Seen, v)
		}
	}
	return d
}

// spellStart returns the first past-due version of the present spell, or zero. A spell
// ends only on evidence: a copy in another status, or a payment. A copy as old as that
// evidence may have come after it, which is believed only within its own period.
func (o *Object) spellStart() time.Time {
	ended := later(o.Overdue.Floor, o.Facts.LastPaid)
	for _, seen := range o.Overdue.Seen {
		if seen.After(ended) || seen.Equal(ended) && !seen.Before(o.State.PeriodStart) {
			return seen
		}
	}
	return time.Time{}
}

// beginSpell dates a spell by the standing copy, where nothing else does. That is how
// a read that repeats "past due" after a payment begins the next.
func (o *Object) beginSpell() {
	if o.undatedPastDue() && o.spellStart().IsZero() {
		o.Overdue = o.Overdue.with(o.State, o.StateVersion)
	}
}

func (o *Object) undatedPastDue() bool {
	return o.Kind == Subscription && !o.Unconfirmed && o.State.Status == PastDue && o.State.PastDueAt.IsZero()
}

// PastDueSince is when grace starts to count. It is zero after a recovery.
func (o *Object) PastDueSince() time.Time {
	since := o.spellStart()
	switch {
	case !o.State.PastDueAt.IsZero():
		return o.State.PastDueAt
	case o.Recovered():
		return time.Time{}
	case since.IsZero():
		return later(o.State.PeriodStart, o.StateVersion)
	case o.State.PeriodStart.Sub(since) <= earlyCopy:
		return later(o.State.PeriodStart, since)
	}
	return since
}

// Recovered reports whether a subscription was paid after every copy that shows it past due.
func (o *Object) Recovered() bool {
	return o.undatedPastDue() && o.Facts.LastPaid.After(o.StateVersion)
}

// PaymentUnchecked reports whether a spell has run into a new period, and no read has
// looked for a payment that would have ended it meanwhile.
func (o *Object) PaymentUnchecked() bool {
	period := o.State.PeriodStart
	return o.undatedPastDue() && !o.Recovered() && o.PastDueSince().Before(period) && o.Facts.PaymentsChecked.Before(period)
}
