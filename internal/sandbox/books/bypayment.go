package books

import (
	"slices"
	"time"
)

// LastPaid returns a subscription's last payment that did not fail. A trial has one, of nothing.
func (s State) LastPaid(sub Subscription) Payment {
	for _, p := range slices.Backward(s.Payments[:sub.LastPayment.N]) {
		if p.Subscription.N == sub.N && p.Status == Paid {
			return p
		}
	}
	return Payment{}
}

// takeUp gives a subscription what its late payment buys. After its grace, that is a period from now.
func (s *Subscription) takeUp(late *Payment, now time.Time) {
	s.Items, s.Next = late.Items, nil
	if s.Held {
		s.restart(now)
		late.PeriodStart, late.PeriodEnd = s.PeriodStart, s.PeriodEnd
	}
}

// followRefund returns a payment's subscription as a refund, or its reversal, leaves it. It returns
// nil where that changes nothing.
func (d *Desk) followRefund(verb Verb, p Payment) *Subscription {
	s, ok := Nth(d.Subscriptions, p.Subscription.N)
	switch {
	case !ok || d.LastPaid(s).N != p.N:
		return nil
	case verb == Refund && s.Running():
		ended := d.end(Refund, s, d.Now)
		if ended.Payment != nil {
			d.commit(Occurrence{Payment: ended.Payment})
		}
		return ended.Subscription
	case verb == FailRefund && s.EndedBy == Refund && s.LastPayment.N == p.N && s.PeriodEnd.After(d.Now):
		s.become(Active, d.Now)
		s.EndedBy = ""
		if !s.ScheduledAt.IsZero() {
			s.Scheduled = Cancel
		}
		return &s
	}
	return nil
}
