package entitlement

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Status says how a subject comes by its plans.
type Status string

// The statuses of a subject.
const (
	PastDue   Status = "past_due"
	Active    Status = "active"
	Canceling Status = "canceling"
	Trialing  Status = "trialing"
	OneTime   Status = "one_time"
	Free      Status = "free"
	Granted   Status = "granted"
	None      Status = "none"
)

// Statuses lists them all. A subject has the first that applies.
var Statuses = []Status{PastDue, Active, Canceling, Trialing, OneTime, Free, Granted, None}

// Paying reports whether the status is that of a subscription which costs something.
func (s Status) Paying() bool { return s == PastDue || s == Active || s == Canceling }

// Payer is how a subject pays.
type Payer struct {
	Status  Status
	Charges []Charged
	// FirstPaying is when it first began to pay. Churned is when it stopped, and zero while it pays.
	FirstPaying, Churned time.Time
}

// Payer returns how a subject pays, given how it did before these totals. The dates are the
// provider's, so that an import or an assignment makes nobody new.
func (t Totals) Payer(before Payer, now time.Time) Payer {
	p := Payer{Status: t.status(), Charges: t.Charges, FirstPaying: before.FirstPaying, Churned: before.Churned}
	switch had, has := before.count(Status.Paying), p.count(Status.Paying); {
	case has > had:
		began := billing.Earliest(t.began, now)
		// A subscription's start is that of its trial, and no copy dates the trial's end.
		if onTrial := func(s Status) bool { return s == Trialing }; p.count(onTrial) < before.count(onTrial) {
			began = now
		}
		p.FirstPaying, p.Churned = billing.Earliest(p.FirstPaying, began), time.Time{}
	case has > 0 || had == 0:
	case t.stopped.Before(p.FirstPaying):
		// Nothing ended: the subscription went to another subject, or left the catalog.
		p.FirstPaying = time.Time{}
	default:
		p.Churned = billing.Earliest(t.stopped, now)
	}
	return p
}

func (p Payer) count(matches func(Status) bool) (purchases int64) {
	for _, c := range p.Charges {
		if matches(c.Status) {
			purchases += c.Times
		}
	}
	return purchases
}

func (t Totals) status() Status {
	for _, s := range Statuses {
		switch {
		case slices.ContainsFunc(t.Charges, func(c Charged) bool { return c.Status == s }),
			s == Trialing && slices.ContainsFunc(t.Held, func(h Total) bool { return h.Trial }),
			s == Granted && len(t.Held) > 0:
			return s
		}
	}
	return None
}
