package books

import (
	"slices"
	"time"
)

// Proration says when a change of items applies and is billed.
type Proration int

// The prorations. A credit always goes to the next renewal.
const (
	// BillLater changes now, and adds the difference to the next renewal.
	BillLater Proration = iota
	// BillNow changes now, and bills the difference now.
	BillNow
	// BillNothing changes now, for free.
	BillNothing
	// NextPeriod changes with the next renewal.
	NextPeriod
)

// Change is what a change of items would do.
type Change struct {
	// After is the subscription after it.
	After Subscription
	// Due is billed at once, tax included.
	Due  int64
	verb Verb
}

// Declined reports whether the change has a charge that would fail.
func (c Change) Declined() bool { return c.Due > 0 && c.After.Declines }

// NewInterval reports whether items would be billed at other intervals than the subscription is.
func (s Subscription) NewInterval(items []Item) bool {
	return slices.ContainsFunc(items, func(i Item) bool { return i.Months != s.Items[0].Months })
}

// rest returns the share of an amount for what is left of the period.
func (s Subscription) rest(amount int64, now time.Time) int64 {
	whole := int64(s.PeriodEnd.Sub(s.PeriodStart).Seconds())
	return amount * min(max(int64(s.PeriodEnd.Sub(now).Seconds()), 0), whole) / whole
}

// Preview works out a change, and makes none. Outside a trial, a new interval begins a new period.
func (d *Desk) Preview(s Subscription, items []Item, when Proration) Change {
	c := Change{After: s, verb: ChangePlan}
	if items[0].ID == s.Items[0].ID {
		c.verb = ChangeSeats
	}
	if when == NextPeriod {
		c.After.Next = items
		return c
	}
	c.After.Items, c.After.Next = items, nil
	if d.rules().ByPayment {
		c.After.become(Active, d.Now)
		c.After.restart(d.Now)
		c.Due = Total(items)
		return c
	}
	difference := s.rest(Total(items)-Total(s.Items), d.Now)
	if !s.Running() || s.Status == Trialing {
		return c
	}
	if s.NewInterval(items) {
		difference = Total(items) - s.rest(Total(s.Items), d.Now)
		c.After.restart(d.Now)
		if d.rules().BillsNewInterval {
			when = BillNow
		}
	}
	switch {
	case when == BillNow && difference > 0:
		c.Due = difference
	case when != BillNothing:
		c.After.Balance += difference
	}
	return c
}

// Apply makes a change, and takes what is due.
func (d *Desk) Apply(c Change) Subscription {
	made := Occurrence{Verb: c.verb, Subscription: &c.After}
	if c.Due > 0 {
		made.Payment = d.billSubscription(&c.After, ChangePlan, c.Due)
	}
	d.commit(made)
	return c.After
}

// CanMove reports whether the provider lets an item of a subscription become another product.
func (d *Desk) CanMove(from Item, to Product) bool {
	return to.Months > 0 && (!d.rules().PricingBinds || from.Pricing == Flat || from.Pricing == to.Pricing)
}

// change does an Action to the first item. One for the next period joins what is scheduled.
func (d *Desk) change(a Action, s Subscription) error {
	items := slices.Clone(s.Items)
	if a.Proration == NextPeriod {
		items = slices.Clone(s.NextItems())
	}
	was := items[0]
	if a.Verb == ChangeSeats {
		items[0] = d.ItemOf(was.Product, a.Quantity)
	} else if p, err := d.stocked(a.Product); err == nil && d.CanMove(was, p) {
		items[0] = d.ItemOf(p, was.Quantity)
	}
	c := d.Preview(s, items, a.Proration)
	switch {
	case a.Verb == ChangeSeats && a.Quantity < 1, items[0].ID == was.ID && items[0].Quantity == was.Quantity, a.Verb == ChangeSeats && items[0].Quantity != a.Quantity:
		return refuse("the subscription has that already, or cannot have it")
	case c.Declined():
		return refuse("the card is declined")
	}
	d.Apply(c)
	return nil
}
