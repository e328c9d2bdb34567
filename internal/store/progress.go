package store

import (
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// EventState says how far an event has come.
type EventState string

// The states of an event.
const (
	Pending   EventState = "pending"
	Failed    EventState = "failed"
	Abandoned EventState = "abandoned"
	Processed EventState = "processed"
	Ignored   EventState = "ignored"
	// Unfinished is no event's own state: it selects the first three.
	Unfinished EventState = "unfinished"
)

// Finished reports whether an event in this state needs no more work.
func (s EventState) Finished() bool { return s == Processed || s == Ignored }

// Progress is where an event stands. Its constructors are the only ways to
// make one, which keeps notes and errors opposites.
type Progress struct {
	State       EventState
	ProcessedAt time.Time
	AbandonedAt time.Time
	Note, Error string
	// Awaits names the object whose read will finish the event.
	Awaits string
	// RetryAt is when repair next looks at the event.
	RetryAt time.Time
}

// Done is an event that was applied and is finished.
func Done(now time.Time) Progress { return Progress{State: Processed, ProcessedAt: now} }

// Noted is an event that is finished because nothing was ever going to apply.
func Noted(now time.Time, note string) Progress {
	return Progress{State: Ignored, ProcessedAt: now, Note: note}
}

// Awaiting is an event that was applied, and that a read should finish before
// the deadline.
func Awaiting(ref billing.Ref, deadline time.Time) Progress {
	return Progress{State: Pending, Awaits: ref.String(), RetryAt: deadline}
}

// Errored is an event that could not be applied, and stays repairable.
func Errored(err error, retryAt time.Time) Progress {
	return Progress{State: Failed, Error: err.Error(), RetryAt: retryAt}
}

// Awaited is the object whose read will finish the event, or the zero Ref.
func (p Progress) Awaited() billing.Ref {
	kind, id, _ := strings.Cut(p.Awaits, " ")
	return billing.Ref{Kind: billing.Kind(kind), ID: id}
}

// Abandon stops the retries. The event stays unfinished, and a read that it
// awaits still finishes it.
func (p Progress) Abandon(now time.Time) Progress {
	p.State, p.AbandonedAt, p.RetryAt = Abandoned, now, time.Time{}
	return p
}
