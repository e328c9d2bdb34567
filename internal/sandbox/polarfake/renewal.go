package polarfake

import "time"

// retryWindow is how long Polar goes on retrying a failed renewal.
const retryWindow = 21 * 24 * time.Hour

// Tick does whatever has fallen due by the clock: renewals and trial conversions,
// which are all paid; scheduled cancellations and pauses; and the end of a
// subscription that has been past due for 21 days. After a long gap it renews
// once per period, and dates each end when it fell due.
func (f *Fake) Tick() {
	_ = f.act(func() error { // Nothing that is due can be refused.
		f.tick()
		return nil
	})
}

func (f *Fake) tick() {
	for _, s := range f.subscriptions.rows {
		if giveUpAt := s.pastDueAt.add(retryWindow); s.status == PastDue && giveUpAt <= f.now {
			f.revoke(s, giveUpAt)
		}
		for s.live() && s.periodEnd <= f.now {
			f.endPeriod(s)
		}
	}
}

// Age lets time pass for a receiver whose clock cannot be moved. It shifts the
// dates of running subscriptions and open checkouts back, announces each
// subscription's new dates, and does what has then fallen due. created_at and
// modified_at are versions, and so stay on the clock.
func (f *Fake) Age(by time.Duration) {
	_ = f.act(func() error { // Nothing that is due can be refused.
		for _, c := range f.checkouts.rows {
			if c.status == Open {
				remember(f, c)
				c.expiresAt = c.expiresAt.add(-by)
			}
		}
		for _, s := range f.subscriptions.rows {
			if !s.running() {
				continue
			}
			touch(f, s)
			for _, date := range []*instant{&s.startedAt, &s.periodStart, &s.periodEnd, &s.trialEnd, &s.canceledAt, &s.endsAt, &s.pastDueAt} {
				if *date != 0 {
					*date = date.add(-by)
				}
			}
			s.billingDay = uint8(s.periodEnd.time().Day())
			f.emitSubscription(s, "subscription.updated")
		}
		f.tick()
		return nil
	})
}

func (f *Fake) endPeriod(s *subscription) {
	switch {
	case s.cancelAtPeriodEnd:
		f.end(s, s.canceledAt, s.periodEnd)
	case s.pauseAtPeriodEnd:
		touch(f, s)
		s.status, s.pausedAt, s.pauseAtPeriodEnd = Paused, s.periodEnd, false
		f.emitSubscription(s, "subscription.updated", "subscription.paused")
	default:
		f.pay(f.cycle(s))
	}
}

// Renew starts and pays the next period, or converts a trial, without waiting
// for the clock. The new period begins where the old one ends.
func (f *Fake) Renew(subscriptionID string) error {
	return f.actOn(subscriptionID, live, func(s *subscription) error {
		if err := s.checkRenews(); err != nil {
			return err
		}
		f.pay(f.cycle(s))
		return nil
	})
}

// FailRenewal is [Fake.Renew] with a declined card: the period advances, its
// order stays pending, and the subscription is past due. To fail a renewal on
// its date, move the clock and call this before [Fake.Tick].
func (f *Fake) FailRenewal(subscriptionID string) error {
	return f.actOn(subscriptionID, live, func(s *subscription) error {
		if err := s.checkRenews(); err != nil {
			return err
		}
		if p, quantity := s.nextPlan(); p.price(quantity) == 0 {
			return refuse("subscription %s is free, so there is no payment to fail", s.id)
		}
		f.cycle(s)
		touch(f, s)
		s.status, s.pastDueAt = PastDue, f.now
		f.emitSubscription(s, "subscription.updated", "subscription.past_due")
		return nil
	})
}

// Recover pays the renewal that made a subscription past due.
func (f *Fake) Recover(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{PastDue}, func(s *subscription) error {
		touch(f, s)
		s.status, s.pastDueAt = Active, 0
		f.emitSubscription(s, "subscription.updated", "subscription.active")
		for _, o := range s.orders {
			if o.status == Pending {
				f.pay(o)
			}
		}
		return nil
	})
}

// ExhaustRetries gives up on a past-due subscription now: it ends, and its
// pending order becomes void.
func (f *Fake) ExhaustRetries(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{PastDue}, func(s *subscription) error {
		f.revoke(s, f.now)
		return nil
	})
}

func (s *subscription) checkRenews() error {
	if s.cancelAtPeriodEnd || s.pauseAtPeriodEnd {
		return refuse("subscription %s is set to stop at %s, so it does not renew; undo that, or move time on", s.id, s.periodEnd.time().Format(time.RFC3339))
	}
	return nil
}

// cycle advances the period and returns its pending order. Polar does both
// before it tries the card.
func (f *Fake) cycle(s *subscription) *order {
	touch(f, s)
	s.product, s.quantity = s.nextPlan()
	s.status, s.pending = Active, nil
	s.periodStart, s.periodEnd = s.periodEnd, s.periodEnd.addMonths(s.product.months(), int(s.billingDay))
	f.emitSubscription(s, "subscription.cycled", "subscription.updated")
	return f.bill(s, "subscription_cycle", s.product.price(s.quantity))
}
