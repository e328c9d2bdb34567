package books

import (
	"slices"
	"time"
)

// Desk is where a dialect has the books do what a request asks. It works on the
// present, however the API lags.
type Desk struct{ books *Books }

// Subscription returns the one with an N, and false where there is none.
func (d Desk) Subscription(n int) (Subscription, bool) { return Nth(d.books.state.Subscriptions, n) }

// SetItems replaces a subscription's items.
func (d Desk) SetItems(s Subscription, items []Item) Subscription {
	s.Items = items
	d.books.commit(Occurrence{Verb: ChangePlan, Subscription: &s})
	return s
}

// SetCancellation schedules a subscription's end or, with false, clears whatever is scheduled.
func (d Desk) SetCancellation(s Subscription, cancel bool) Subscription {
	verb := Uncancel
	s.Scheduled, s.ScheduledAt = "", time.Time{}
	if cancel {
		verb, s.Scheduled, s.ScheduledAt = Cancel, Cancel, d.books.state.Now
	}
	d.books.commit(Occurrence{Verb: verb, Subscription: &s})
	return s
}

// End ends a subscription at once.
func (d Desk) End(s Subscription) Subscription {
	s.become(Ended, d.books.state.Now)
	d.books.commit(Occurrence{Verb: Revoke, Subscription: &s})
	return s
}

// Declines reports whether the subscription's next charge will fail.
func (s Subscription) Declines() bool { return s.declines }

// Total is what items cost for a period, tax included.
func Total(items []Item) (total int64) {
	for _, item := range items {
		total += item.Net() + item.Tax()
	}
	return total
}

// NewInterval reports whether items would be billed at other intervals than the subscription is.
func (s Subscription) NewInterval(items []Item) bool {
	return slices.ContainsFunc(items, func(i Item) bool { return i.Months != s.Items[0].Months })
}

// Prorated returns what a change to items costs for the rest of the period, which may be
// below zero. A new interval begins a new period.
func (s Subscription) Prorated(items []Item, now time.Time) int64 {
	rest := func(amount int64) int64 {
		return amount * int64(s.PeriodEnd.Sub(now).Seconds()) / int64(s.PeriodEnd.Sub(s.PeriodStart).Seconds())
	}
	switch {
	case s.Status == Trialing:
		return 0
	case s.NewInterval(items):
		return Total(items) - rest(Total(s.Items))
	}
	return rest(Total(items) - Total(s.Items))
}
