// Package notice says which notices are true of a subscription or a trial. It is
// pure: no I/O, and time is passed in.
package notice

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Type is what a notice says.
type Type string

// The types of notice.
const (
	PastDue         Type = "subscription.past_due"
	Recovered       Type = "subscription.recovered"
	CancelScheduled Type = "subscription.cancel_scheduled"
	Ended           Type = "subscription.ended"
	TrialEnding     Type = "trial.ending"
	AlertOpened     Type = "alert.opened"
	AlertClosed     Type = "alert.closed"
)

// Push is the type of a push, which a target lists beside those of notices.
const Push = "entitlements.changed"

// Types lists them all.
var Types = []Type{PastDue, Recovered, CancelScheduled, Ended, TrialEnding, AlertOpened, AlertClosed}

const (
	// trialWarning is how long before its end a trial is ending.
	trialWarning = 3 * 24 * time.Hour
	// Life is how long something is news. It covers a week's outage.
	Life = 7 * 24 * time.Hour
)

// Targets names who asks for each type.
type Targets map[Type][]string

// Names returns the targets that ask for any, in order.
func (t Targets) Names() (names []string) {
	for _, some := range t {
		names = append(names, some...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// State is something that is true now, or that the clock alone will make true.
type State struct {
	// From is zero for what needs no clock.
	From time.Time
	// EndsAt is the end that it tells of, or zero.
	EndsAt time.Time
}

// Ahead reports whether the state is still to come.
func (s State) Ahead(now time.Time) bool { return s.From.After(now) }

// States are those of one subscription or trial.
type States map[Type]State

// Holds reports whether a notice of a type would be true.
func (s States) Holds(t Type, now time.Time) bool {
	state, present := s[t]
	return present && !state.Ahead(now)
}

// OfTrial returns the states of a trial that runs until end.
func OfTrial(end, now time.Time) States {
	if !now.Before(end) {
		return States{}
	}
	return States{TrialEnding: {From: end.Add(-trialWarning), EndsAt: end}}
}

// OfSubscription returns a subscription's states. Recovered stands for being paid up,
// which is news only after PastDue. A pause or the end of grace is no end, since the
// subscription can still come back. The result is nil only for one that has not begun, or was replaced.
func OfSubscription(o *billing.Object, now time.Time) States {
	status, end := o.State.Status, billing.Earliest(o.State.EndsAt, o.StatedEnd())
	switch {
	case o.Kind != billing.Subscription || !o.Known() || status.Unpaid():
		return nil
	case o.Facts.ReplacedBy != "":
		// Its buyer has changed plans, and not left.
		return nil
	case status == billing.Ended || !end.IsZero() && !now.Before(end):
		return States{Ended: {EndsAt: end}}
	}
	states := States{}
	if status == billing.Trialing && (end.IsZero() || end.After(o.State.PeriodEnd)) {
		states = OfTrial(o.State.PeriodEnd, now)
	}
	if !end.IsZero() {
		states[Ended] = State{From: end, EndsAt: end}
	}
	if !end.IsZero() && !o.State.RunsOut {
		states[CancelScheduled] = State{EndsAt: end}
	}
	if status == billing.PastDue && !o.Recovered() {
		states[PastDue] = State{}
	} else if o.Live() {
		states[Recovered] = State{}
	}
	return states
}
