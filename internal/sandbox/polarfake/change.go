package polarfake

import "cmp"

// A Proration says when a change of seats or product applies and is billed.
type Proration int

// Polar's proration behaviours.
const (
	// Prorate changes now and makes no order. Polar would add the difference to
	// the next renewal; the fake leaves it out.
	Prorate Proration = iota
	// Invoice changes now and bills the difference now.
	Invoice
	// NextPeriod shows the change as pending_update until the next renewal.
	NextPeriod
)

// A pendingUpdate is never changed, since earlier selves of a subscription share it.
type pendingUpdate struct {
	id        id
	createdAt instant
	product   *product // nil if it stays
	quantity  int      // zero if it stays
}

// nextPlan returns the product and quantity of the next period.
func (s *subscription) nextPlan() (*product, int) {
	if s.pending == nil {
		return s.product, s.quantity
	}
	p := cmp.Or(s.pending.product, s.product)
	return p, p.quantity(cmp.Or(s.pending.quantity, s.quantity))
}

// ChangeSeats sets a subscription's seats or units. Asking for the current
// number does nothing.
func (f *Fake) ChangeSeats(subscriptionID string, quantity int, when Proration) error {
	return f.actOn(subscriptionID, live, func(s *subscription) error {
		if err := cmp.Or(s.checkChanges(), s.product.checkQuantity(quantity)); err != nil {
			return err
		}
		if quantity != s.quantity {
			f.change(s, pendingUpdate{quantity: quantity}, when)
		}
		return nil
	})
}

// ChangeProduct moves a subscription to another recurring product, and keeps its
// id. Outside a trial, an immediate change of interval starts a new period and is
// always invoiced.
func (f *Fake) ChangeProduct(subscriptionID, productID string, when Proration) error {
	return f.actOn(subscriptionID, live, func(s *subscription) error {
		p, err := f.findProduct(productID)
		if err := cmp.Or(err, s.checkChanges()); err != nil {
			return err
		}
		if p == s.product || p.Interval == OneTime || p.Currency != s.product.Currency {
			return refuse("subscription %s can move only to another recurring product in %s", s.id, s.product.Currency)
		}
		f.change(s, pendingUpdate{product: p}, when)
		return nil
	})
}

func (s *subscription) checkChanges() error {
	if s.cancelAtPeriodEnd {
		return refuse("subscription %s is set to cancel; call Uncancel first", s.id)
	}
	return nil
}

// change applies or schedules an update. One that is scheduled joins what was
// pending, and one that applies now replaces it.
func (f *Fake) change(s *subscription, update pendingUpdate, when Proration) {
	touch(f, s)
	if when == NextPeriod {
		earlier := cmp.Or(s.pending, &pendingUpdate{})
		s.pending = &pendingUpdate{
			id: f.newID(), createdAt: f.now,
			product: cmp.Or(update.product, earlier.product), quantity: cmp.Or(update.quantity, earlier.quantity),
		}
		f.emitSubscription(s, "subscription.updated")
		return
	}

	credit, oldInterval := s.restOfPeriod(f.now), s.product.Interval
	s.pending = &update
	s.product, s.quantity = s.nextPlan()
	s.pending = nil
	if s.status == Trialing || when == Prorate && s.product.Interval == oldInterval {
		f.emitSubscription(s, "subscription.updated")
		return
	}
	if s.product.Interval != oldInterval {
		s.startPeriod(f.now)
	}
	o := f.bill(s, "subscription_update", s.restOfPeriod(f.now)-credit)
	f.emitSubscription(s, "subscription.updated")
	f.pay(o)
}

// restOfPeriod is the share of the period's price that lies after the given moment.
func (s *subscription) restOfPeriod(at instant) int64 {
	share := float64(s.periodEnd-at) / float64(s.periodEnd-s.periodStart)
	return int64(float64(s.product.price(s.quantity)) * min(max(share, 0), 1))
}
