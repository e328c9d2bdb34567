package polarfake

import "time"

// ExtendTrial moves the end of a trial, and any cancellation scheduled for it,
// to a later time.
func (f *Fake) ExtendTrial(subscriptionID string, until time.Time) error {
	return f.actOn(subscriptionID, []string{Trialing}, func(s *subscription) error {
		if instantOf(until) <= max(s.trialEnd, f.now) {
			return refuse("the new end must be in the future and after %s", s.trialEnd.time())
		}
		touch(f, s)
		s.endTrialAt(instantOf(until))
		if s.cancelAtPeriodEnd {
			s.endsAt = s.periodEnd
		}
		f.emitSubscription(s, "subscription.updated")
		return nil
	})
}

// EndTrial ends a trial without converting it, as for a buyer who gave no card. To
// end one on its date, move the clock and call this before [Fake.Tick]. Polar does
// not document which events it sends, so this sends the one that every change has.
func (f *Fake) EndTrial(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{Trialing}, func(s *subscription) error {
		if err := s.checkRenews(); err != nil {
			return err
		}
		touch(f, s)
		s.status, s.endedAt = TrialEnded, min(s.trialEnd, f.now)
		f.emitSubscription(s, "subscription.updated")
		return nil
	})
}

// Reactivate starts and pays a period of a subscription whose trial has ended, from now.
func (f *Fake) Reactivate(subscriptionID string) error {
	return f.actOn(subscriptionID, []string{TrialEnded}, func(s *subscription) error {
		f.restart(s, "subscription.active")
		return nil
	})
}
