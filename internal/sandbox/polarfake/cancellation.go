package polarfake

// Cancel schedules the end of a subscription for the end of its period. Its
// status stays as it is until [Fake.Tick] finds that moment passed.
func (f *Fake) Cancel(subscriptionID string) error {
	return f.actOn(subscriptionID, running, func(s *subscription) error {
		if s.cancelAtPeriodEnd {
			return refuse("subscription %s is set to cancel already", s.id)
		}
		f.cancel(s)
		return nil
	})
}

func (f *Fake) cancel(s *subscription) {
	touch(f, s)
	s.cancelAtPeriodEnd, s.canceledAt, s.endsAt = true, f.now, s.periodEnd
	f.emitSubscription(s, "subscription.updated", "subscription.canceled")
}

// Uncancel withdraws a scheduled cancellation.
func (f *Fake) Uncancel(subscriptionID string) error {
	return f.actOn(subscriptionID, running, func(s *subscription) error {
		if !s.cancelAtPeriodEnd {
			return refuse("subscription %s is not set to cancel", s.id)
		}
		f.uncancel(s)
		return nil
	})
}

func (f *Fake) uncancel(s *subscription) {
	touch(f, s)
	s.cancelAtPeriodEnd, s.canceledAt, s.endsAt = false, 0, 0
	f.emitSubscription(s, "subscription.updated", "subscription.uncanceled")
}

// Revoke ends a subscription now, and leaves its period's end where it was.
func (f *Fake) Revoke(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{Trialing, Active, PastDue, Paused}, func(s *subscription) error {
		f.revoke(s, f.now)
		return nil
	})
}

// Reinstate makes an ended subscription active again, as Polar's staff can.
func (f *Fake) Reinstate(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{Canceled}, func(s *subscription) error {
		touch(f, s)
		s.status, s.cancelAtPeriodEnd = Active, false
		s.canceledAt, s.endsAt, s.endedAt, s.pastDueAt, s.pausedAt = 0, 0, 0, 0, 0
		f.emitSubscription(s, "subscription.updated", "subscription.active")
		return nil
	})
}

// Pause schedules an open-ended pause for the end of an active subscription's period.
func (f *Fake) Pause(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{Active}, func(s *subscription) error {
		if err := s.checkRenews(); err != nil {
			return err
		}
		touch(f, s)
		s.pauseAtPeriodEnd = true
		f.emitSubscription(s, "subscription.updated")
		return nil
	})
}

// Resume starts and pays a new period of a paused subscription, from now.
func (f *Fake) Resume(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{Paused}, func(s *subscription) error {
		f.restart(s, "subscription.resumed")
		return nil
	})
}

func (f *Fake) restart(s *subscription, eventType string) {
	touch(f, s)
	s.product, s.quantity = s.nextPlan()
	s.status, s.pausedAt, s.endedAt, s.pending = Active, 0, 0, nil
	s.startPeriod(f.now)
	f.emitSubscription(s, "subscription.updated", eventType)
	f.pay(f.bill(s, "subscription_cycle", s.product.price(s.quantity)))
}

func (f *Fake) revoke(s *subscription, at instant) { f.end(s, at, at) }

// end announces "canceled" even where the scheduling has announced it before, as
// Polar does.
func (f *Fake) end(s *subscription, canceledAt, endedAt instant) {
	touch(f, s)
	s.status, s.canceledAt, s.endsAt, s.endedAt = Canceled, canceledAt, endedAt, endedAt
	s.pauseAtPeriodEnd, s.pending = false, nil
	f.emitSubscription(s, "subscription.updated", "subscription.canceled", "subscription.revoked")
	for _, o := range s.orders {
		if o.status == Pending {
			touch(f, o)
			o.status = Void
			f.emitOrder(o, "order.updated")
		}
	}
}
