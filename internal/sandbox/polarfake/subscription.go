package polarfake

import (
	"maps"
	"slices"
	"time"
)

// The statuses that Polar gives a subscription today.
const (
	Trialing = "trialing"
	Active   = "active"
	PastDue  = "past_due"
	Paused   = "paused"
	Canceled = "canceled"
	// TrialEnded is a trial that ran out with no way to pay. It is new in 2027-01.
	TrialEnded = "trial_ended"
)

// A Subscription is the true state of a subscription. A time that Polar would
// show as null is zero.
type Subscription struct {
	ID, CustomerID, ProductID, CheckoutID string
	// ExternalCustomerID is the one that bodies show, even for a deleted customer.
	ExternalCustomerID string
	Status             string
	// Quantity is the seats or units, and zero on a fixed price.
	Quantity int
	Metadata Metadata
	// OrderIDs lists the subscription's payments, oldest first.
	OrderIDs []string

	CancelAtPeriodEnd, PauseAtPeriodEnd bool

	CreatedAt, ModifiedAt            time.Time
	PeriodStart, PeriodEnd, TrialEnd time.Time
	CanceledAt, EndsAt, EndedAt      time.Time
	PastDueAt, PausedAt              time.Time
}

type subscription struct {
	row[subscription]
	status     string
	customer   *customer
	product    *product
	quantity   int
	checkoutID id
	metadata   Metadata
	orders     []*order
	pending    *pendingUpdate

	cancelAtPeriodEnd, pauseAtPeriodEnd bool
	billingDay                          uint8 // of the month; outlasts a month too short for it

	startedAt, periodStart, periodEnd, trialEnd      instant
	canceledAt, endsAt, endedAt, pastDueAt, pausedAt instant
}

func (s *subscription) snapshot() Subscription {
	orderIDs := make([]string, len(s.orders))
	for i, o := range s.orders {
		orderIDs[i] = o.id.String()
	}
	return Subscription{
		ID: s.id.String(), CustomerID: s.customer.id.String(), ProductID: s.product.ID, CheckoutID: s.checkoutID.String(),
		ExternalCustomerID: s.customer.externalID, Status: s.status, Quantity: s.quantity,
		Metadata: maps.Clone(s.metadata), OrderIDs: orderIDs,
		CancelAtPeriodEnd: s.cancelAtPeriodEnd, PauseAtPeriodEnd: s.pauseAtPeriodEnd,
		CreatedAt: s.createdAt.time(), ModifiedAt: s.modifiedAt.time(),
		PeriodStart: s.periodStart.time(), PeriodEnd: s.periodEnd.time(), TrialEnd: s.trialEnd.time(),
		CanceledAt: s.canceledAt.time(), EndsAt: s.endsAt.time(), EndedAt: s.endedAt.time(),
		PastDueAt: s.pastDueAt.time(), PausedAt: s.pausedAt.time(),
	}
}

// Subscription returns one subscription's true state, whatever the faults.
func (f *Fake) Subscription(subscriptionID string) (Subscription, error) {
	return snapshotOne(f, &f.subscriptions, subscriptionID, (*subscription).snapshot)
}

// Subscriptions returns every subscription's true state, oldest first.
func (f *Fake) Subscriptions() []Subscription {
	return snapshotAll(f, &f.subscriptions, (*subscription).snapshot)
}

// The statuses in which a subscription is in good standing, and in which it is billed.
var (
	live    = []string{Trialing, Active}
	running = []string{Trialing, Active, PastDue}
)

func (s *subscription) live() bool    { return slices.Contains(live, s.status) }
func (s *subscription) running() bool { return slices.Contains(running, s.status) }

// actOn runs an action on a subscription, provided that it has one of the statuses.
func (f *Fake) actOn(subscriptionID string, statuses []string, action func(*subscription) error) error {
	return f.subscriptions.act(f, subscriptionID, func(s *subscription) error {
		switch {
		case !slices.Contains(statuses, s.status):
			return refuse("subscription %s is %s, and this needs one of %v", s.id, s.status, statuses)
		case s.customer.deletedAt != 0:
			return refuse("the customer of subscription %s is deleted", s.id)
		}
		return action(s)
	})
}

func (s *subscription) startPeriod(at instant) {
	s.billingDay = uint8(at.time().Day())
	s.periodStart, s.periodEnd = at, at.addMonths(s.product.months(), int(s.billingDay))
}

func (s *subscription) endTrialAt(at instant) {
	s.trialEnd, s.periodEnd, s.billingDay = at, at, uint8(at.time().Day())
}
