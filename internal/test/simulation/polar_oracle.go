package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// terms are all that decides what an object gives, in Polar's own words.
type terms struct {
	status   string
	product  string
	quantity int
	// stopsAt is a scheduled cancellation or pause. Both times are in UTC.
	stopsAt, pastDueAt time.Time
}

func subscriptionTerms(s polarfake.Subscription) terms {
	t := terms{status: s.Status, product: s.ProductID, quantity: s.Quantity}
	if t.running() && (s.CancelAtPeriodEnd || s.PauseAtPeriodEnd) {
		t.stopsAt = s.PeriodEnd
	}
	if s.Status == polarfake.PastDue {
		t.pastDueAt = s.PastDueAt
	}
	return t
}

func orderTerms(o polarfake.Order) terms {
	return terms{status: o.Status, product: o.ProductID, quantity: o.Quantity}
}

func (t terms) running() bool {
	return t.status == polarfake.Trialing || t.status == polarfake.Active || t.status == polarfake.PastDue
}

// giveAccess is the table of docs/access.md, but for disputes.
func (t terms) giveAccess(now time.Time, grace time.Duration) bool {
	switch {
	case !t.stopsAt.IsZero() && !now.Before(t.stopsAt):
		return false
	case t.status == polarfake.PastDue && grace != 0:
		return now.Before(t.pastDueAt.Add(grace))
	}
	return t.running() || t.status == polarfake.Paid || t.status == polarfake.PartiallyRefunded
}

func (t terms) String() string {
	text := t.status
	if t.product != "" {
		text += fmt.Sprintf(" %s×%d", t.product, max(t.quantity, 1))
	}
	if !t.stopsAt.IsZero() {
		text += " until " + stamp(t.stopsAt)
	}
	if !t.pastDueAt.IsZero() {
		text += " since " + stamp(t.pastDueAt)
	}
	return text
}

// trueTerms returns the terms of a subscription or an order as Polar has them now.
func (r *polarRun) trueTerms(id string) terms {
	if s, err := r.polar.Subscription(id); err == nil {
		return subscriptionTerms(s)
	}
	o, err := r.polar.Order(id)
	r.must(err)
	return orderTerms(o)
}

// trueHoldings returns the buyer's purchases that give access now.
func (r *polarRun) trueHoldings(b *buyer) (held []terms) {
	for _, s := range r.polar.Subscriptions() {
		if s.CustomerID == b.customerID {
			held = append(held, subscriptionTerms(s))
		}
	}
	disputes := r.polar.Disputes()
	for _, o := range r.polar.Orders() {
		lost := slices.ContainsFunc(disputes, func(d polarfake.Dispute) bool { return d.OrderID == o.ID && d.Status == polarfake.Lost })
		if o.CustomerID == b.customerID && o.SubscriptionID == "" && !lost {
			held = append(held, orderTerms(o))
		}
	}
	return slices.DeleteFunc(held, func(t terms) bool { return !t.giveAccess(r.clock.Now(), r.Grace) })
}

func (r *polarRun) oracle(subject string) access {
	a, b := nothingHeld, r.buyer(subject)
	customer, err := r.polar.Customer(b.customerID)
	if r.must(err); customer.ExternalID == b.subject {
		for _, t := range r.trueHoldings(b) {
			a = a.with(t.product, t.quantity)
		}
	}
	return a
}
