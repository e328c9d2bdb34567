package billing

import "time"

const (
	// ReadDelay is how long a read waits for the rest of a burst of events.
	ReadDelay = 2 * time.Second
	// endLead is how long before an end by the clock the provider is asked, so
	// that a lost undo or recovery is found while it still costs nothing.
	endLead = 10 * time.Minute
	// Failed reads and failed events are tried again after firstRetry, then at
	// doubling intervals up to lastRetry.
	firstRetry = 5 * time.Second
	lastRetry  = 15 * time.Minute
	// An object that the provider keeps denying is asked for ever more rarely,
	// so that a few thousand of them cannot use up the connection's budget.
	lastMissingRetry = 24 * time.Hour
)

// Backoff is the pause after a number of failures in a row.
func Backoff(failures int) time.Duration { return backoff(failures, lastRetry) }

func backoff(failures int, limit time.Duration) time.Duration {
	return min(firstRetry<<min(max(failures-1, 0), 20), limit)
}

// Reads is what decides when the provider is next asked about an object.
type Reads struct {
	// Touched is the object's last delivery or change.
	Touched time.Time `json:"touched,omitzero"`
	// Wanted is when the read that an event asked for is due.
	Wanted time.Time `json:"wanted,omitzero"`
	// NeedsSettledRead marks a disagreement, which only a settled read ends.
	NeedsSettledRead bool `json:"doubt,omitempty"`
	// Last is when the last successful read began.
	Last time.Time `json:"last,omitzero"`
	// Failures counts the failed reads since then; RetryAt holds back the next.
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
	// NotFound marks an object that the provider denied at the last read.
	NotFound bool `json:"not_found,omitempty"`
	// AcknowledgeAt is when a read is due that an acknowledgement follows.
	AcknowledgeAt       time.Time `json:"acknowledge_at,omitzero"`
	AcknowledgeFailures int       `json:"acknowledge_failures,omitempty"`
}

// Want asks for a read. One that is already waiting serves the whole burst.
func (r *Reads) Want(now time.Time) { r.Wanted = Earliest(r.Wanted, now.Add(ReadDelay)) }

// Hurry asks for a read without the pause that earlier failures would add.
func (r *Reads) Hurry(now time.Time) {
	r.RetryAt = time.Time{}
	r.Want(now)
}

// Touch records a delivery or a change, which puts off a settled read.
func (r *Reads) Touch(now time.Time) { r.Touched = later(r.Touched, now) }

// Rewind forgets the times that a clock wrote while it was far ahead, which
// would otherwise put off every read until they came.
func (r *Reads) Rewind(now time.Time) {
	if Ahead(later(later(r.Touched, r.Last), later(r.Wanted, r.RetryAt.Add(-lastMissingRetry))), now) {
		*r = Reads{Touched: now, Wanted: Earliest(r.Wanted, now), NeedsSettledRead: r.NeedsSettledRead}
	}
}

// Ahead reports whether a stored time lies further in the future than the
// difference between two transactions' clocks explains.
func Ahead(stored, now time.Time) bool { return stored.Sub(now) > 15*time.Minute }

// Abandon drops the reads asked for, where the provider cannot be asked.
func (r *Reads) Abandon() { r.Wanted, r.NeedsSettledRead = time.Time{}, false }

// Outstanding reports whether the object's events must still wait for a read.
func (r *Reads) Outstanding() bool { return r.NeedsSettledRead || !r.Wanted.IsZero() }

// Trust says how far to believe a read that began at the given time.
func (r *Reads) Trust(began time.Time, settleAfter time.Duration) Trust {
	switch {
	case r.Touched.IsZero():
		return Read
	case !r.Touched.Before(began):
		return Overtaken
	case began.Sub(r.Touched) >= settleAfter:
		return Settled
	}
	return Read
}

// Delivered records a signed copy. ask says that the event needs a read whether
// or not copies differ.
func (r *Reads) Delivered(ask bool, effect Effect, now time.Time, canRead bool) {
	r.Touch(now)
	if !canRead {
		return
	}
	// What the provider has just sent, its API may well know by now.
	r.NeedsSettledRead, r.RetryAt = r.NeedsSettledRead || effect.Disagrees(), time.Time{}
	if ask {
		r.Want(now)
	}
}

// NeedsRead reports whether a signed copy always calls for a read. Subscriptions go
// back and forth, and a copy with no state only says that something happened.
func (c Copy) NeedsRead() bool { return c.Kind == Subscription || c.State == nil }

// Succeeded records a read that began at began and was merged at now.
func (r *Reads) Succeeded(trust Trust, effect Effect, began, now time.Time) {
	r.Failures, r.RetryAt, r.NotFound = 0, time.Time{}, false
	if trust == Overtaken {
		if effect == Discarded || !r.Wanted.IsZero() {
			// A checkpoint that has passed waits too, or it would have the read repeated with no pause.
			r.Wanted, r.RetryAt = now.Add(ReadDelay), now.Add(ReadDelay)
		}
		return
	}
	r.Wanted, r.Last = time.Time{}, later(r.Last, began)
	r.NeedsSettledRead = trust != Settled && (r.NeedsSettledRead || effect.Disagrees())
	if effect.Changed() {
		r.Touch(now)
	}
}

// Failed records a read that gave no answer.
func (r *Reads) Failed(now time.Time) {
	r.Failures++
	r.RetryAt = now.Add(Backoff(r.Failures))
}

// Missing records a read that the provider answered with "not found". That may
// be its replica's lag, so it is a failure like any other and removes nothing.
func (r *Reads) Missing(now time.Time) {
	limit := lastMissingRetry
	if !r.AcknowledgeAt.IsZero() {
		// The store's deadline is running.
		limit = lastRetry
	}
	r.Failures++
	r.RetryAt, r.NotFound = now.Add(backoff(r.Failures, limit)), true
}

// Next returns when the object should next be read, or zero for never.
func (r *Reads) Next(o *Object, rules Rules, settleAfter time.Duration) time.Time {
	next := r.Wanted
	// A disagreement from before there was an API token sets no NeedsSettledRead, and nor does one
	// that the next event of a refund usually ends.
	if settled := r.Touched.Add(settleAfter); r.NeedsSettledRead || (o.Contested() || o.refundsDisagree()) && r.Last.Before(settled) {
		next = Earliest(next, settled)
	}
	if o.Facts.Store {
		next = Earliest(next, r.nextAtStore(o, rules, settleAfter))
	}
	for _, t := range checkpoints(o, rules, settleAfter) {
		if r.Last.Before(t) {
			next = Earliest(next, t)
		}
	}
	if next.IsZero() {
		return next
	}
	return later(next, r.RetryAt)
}

// checkpoints are the moments after which a live subscription must be read,
// because a lost webhook would otherwise cut off a payer or keep a leaver. The
// last read of an end waits until the provider's replica cannot be behind.
func checkpoints(o *Object, rules Rules, settleAfter time.Duration) []time.Time {
	if !o.Live() {
		return nil
	}
	var times []time.Time
	if !o.State.PeriodEnd.IsZero() {
		times = append(times, o.State.PeriodEnd.Add(settleAfter))
	}
	if o.Recovered() {
		times = append(times, o.Facts.LastPaid.Add(settleAfter))
	}
	if end, _ := o.End(rules); !end.IsZero() {
		times = append(times, end.Add(-endLead), end, end.Add(settleAfter))
	}
	return times
}
