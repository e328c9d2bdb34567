package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/apptest"
	"github.com/paidup-dev/paidup/internal/provider/polar/polarfake"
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

// access is a subject's plans and features, in a form that can be compared.
type access struct {
	Free, Solo, Team bool
	Pro              bool
	// Projects is unlimited or a count.
	Projects, Seats int
}

const unlimited = 1 << 30

// nothingHeld is the default plan of [apptest.Config].
var nothingHeld = access{Free: true, Projects: 3}

// with adds a purchase that gives access, by the catalog of [apptest.Config].
func (a access) with(t terms) access {
	a.Free, a.Pro = false, true
	if t.product == apptest.Solo {
		a.Solo, a.Projects = true, max(a.Projects, 10)
	} else {
		a.Team, a.Projects, a.Seats = true, unlimited, max(a.Seats, t.quantity)
	}
	return a
}

// covers reports whether a has every feature of b, and as much of it.
func (a access) covers(b access) bool {
	return (a.Pro || !b.Pro) && a.Projects >= b.Projects && a.Seats >= b.Seats
}

func (a access) String() string {
	var plans []string
	for i, held := range []bool{a.Free, a.Solo, a.Team} {
		if held {
			plans = append(plans, []string{"free", "solo", "team"}[i])
		}
	}
	projects := fmt.Sprint(a.Projects)
	if a.Projects == unlimited {
		projects = "unlimited"
	}
	return fmt.Sprintf("{%s pro=%t projects=%s seats=%d}", plans, a.Pro, projects, a.Seats)
}

// trueTerms returns the terms of a subscription or an order as Polar has them now.
func (r *run) trueTerms(id string) terms {
	if s, err := r.polar.Subscription(id); err == nil {
		return subscriptionTerms(s)
	}
	o, err := r.polar.Order(id)
	r.must(err)
	return orderTerms(o)
}

// trueHoldings returns the buyer's purchases that give access now.
func (r *run) trueHoldings(b *buyer) (held []terms) {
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

// oracle returns what the buyer's subject has truly paid for.
func (r *run) oracle(b *buyer) access {
	a := nothingHeld
	customer, err := r.polar.Customer(b.customerID)
	if r.must(err); customer.ExternalID == b.subject {
		for _, t := range r.trueHoldings(b) {
			a = a.with(t)
		}
	}
	return a
}
