package books

import (
	"slices"
	"strings"
	"time"
)

// subscribe begins a checkout's subscription, and bills its first payment.
func (d *Desk) subscribe(c Checkout, p *Payment) *Subscription {
	s := &Subscription{
		Record: d.record(OfSubscription), Customer: p.Customer, Currency: c.Currency, Metadata: c.Metadata,
		Items:    slices.DeleteFunc(slices.Clone(c.Items), func(i Item) bool { return i.Months == 0 }),
		Checkout: c.Ref, ImportedFrom: c.ImportedFrom, Status: Active, StatusAt: d.Now, Shared: c.Shared, Prepaid: c.Prepaid,
	}
	if c.Prepaid {
		s.Scheduled, s.ScheduledAt = Cancel, d.Now
	}
	s.restart(d.Now)
	total := Total(c.Items)
	if c.Trial > 0 {
		s.Status, total = Trialing, 0
		s.endTrialAt(d.Now.Add(c.Trial))
	}
	p.Cause, p.Subscription, p.PeriodStart, p.PeriodEnd = Subscribe, s.Ref, s.PeriodStart, s.PeriodEnd
	d.bill(p, total)
	s.FirstPayment, s.LastPayment = p.Ref, p.Ref
	return s
}

func (s *Subscription) become(status Status, now time.Time) {
	if s.Status == status {
		return
	}
	s.Status, s.StatusAt, s.GraceUntil, s.Held = status, now, time.Time{}, false
	if status == PastDue {
		s.PastDueAt = now
	} else if status != Ended {
		s.PastDueAt = time.Time{}
	}
}

func (s *Subscription) endTrialAt(at time.Time) {
	s.TrialEnd, s.PeriodEnd, s.BillingDay = at, at, at.Day()
}

// allows reports whether a verb suits a subscription as it is.
func (d *Desk) allows(a Action, s Subscription) bool {
	switch a.Verb {
	case Renew, ChangeSeats, ChangePlan:
		return s.Renews()
	case FailRenewal:
		return s.Renews() && s.NextTotal() > 0
	case Decline:
		return s.Renews() && !s.Declines
	case Recover, GiveUp:
		return s.Status == PastDue
	case Hold:
		return s.Status == PastDue && !s.Held
	case TopUp:
		return s.Prepaid && s.Live()
	case FailAgain:
		return s.Status == PastDue && s.Scheduled == "" && !s.PeriodEnd.After(d.Now)
	case Cancel:
		return s.Scheduled == "" && (s.Live() || s.Status == PastDue && d.rules().CancelsPastDue)
	case Uncancel:
		return s.Scheduled == Cancel && !s.Prepaid
	case Revoke:
		return s.Running() || s.Status == Paused
	case Reinstate:
		return s.Status == Ended
	case PauseNow, PauseLater:
		return s.Renews() && s.Status == Active
	case Resume:
		return s.Status == Paused
	case ExtendTrial:
		return s.Status == Trialing && a.Until.After(s.TrialEnd) && a.Until.After(d.Now)
	case EndTrial:
		return s.Renews() && s.Status == Trialing
	case Reactivate:
		return s.Status == TrialEnded
	default:
		return a.Verb == RefundPayment
	}
}

func (s Subscription) standing() string {
	switch {
	case s.Status == Ended:
		return "has ended"
	case s.Scheduled == Cancel:
		return "is set to end with its period"
	case s.Scheduled == PauseLater:
		return "is set to pause with its period"
	}
	return "is " + strings.ReplaceAll(string(s.Status), "_", " ")
}

func (d *Desk) onSubscription(a Action) error {
	s, ok := ByID(d.Subscriptions, a.Purchase)
	if !ok {
		return ErrNotFound
	}
	if !d.allows(a, s) {
		return refuse("the subscription %s, so there is no way to %s", s.standing(), a.Verb)
	}
	c := Occurrence{Verb: a.Verb, Subscription: &s}
	switch a.Verb {
	case ChangeSeats, ChangePlan:
		return d.change(a, s)
	case RefundPayment:
		return d.onPayment(Action{Verb: Refund, Purchase: s.LastPayment.ID})
	case Decline:
		// Nobody knows of it until the next charge.
		d.Subscriptions[s.N-1].Declines = true
		return nil
	case Renew, FailRenewal, FailAgain:
		c = d.renew(a.Verb, s)
		if a.FromNow && c.Subscription.PeriodStart.After(d.Now) {
			c.Subscription.PeriodStart, c.Payment.PeriodStart = d.Now, d.Now
		}
	case Hold:
		s.GraceUntil, s.Held = Earliest(s.GraceUntil, d.Now), true
	case TopUp:
		s.nextPeriod()
		c.Payment = d.billSubscription(&s, TopUp, Total(s.Items))
	case Recover:
		c.Payment = d.settle(s, Paid)
		if d.rules().ByPayment {
			s.takeUp(c.Payment, d.Now)
		}
		s.become(Active, d.Now)
	case GiveUp, Revoke:
		c = d.end(a.Verb, s, d.Now)
	case Reinstate:
		s.become(Active, d.Now)
		s.EndedBy = ""
		if d.rules().ByPayment || a.FromNow {
			s.ScheduledAt = time.Time{}
			if s.Prepaid {
				s.Scheduled, s.ScheduledAt = Cancel, d.Now
			}
			s.restart(d.Now)
			c.Payment = d.billSubscription(&s, Reinstate, Total(s.Items))
		} else {
			// Back in its old period, it renews.
			s.Prepaid = false
		}
	case Cancel, PauseLater:
		s.Scheduled, s.ScheduledAt = a.Verb, d.Now
	case Uncancel:
		s.Scheduled, s.ScheduledAt = "", time.Time{}
	case PauseNow:
		s.become(Paused, d.Now)
	case ExtendTrial:
		s.endTrialAt(a.Until.UTC())
	case EndTrial:
		s.become(TrialEnded, slices.MinFunc([]time.Time{s.TrialEnd, d.Now}, time.Time.Compare))
	default:
		s.become(Active, d.Now)
		if a.Verb == Reactivate || !s.PeriodEnd.After(d.Now) {
			s.PeriodEnd, s.BillingDay = d.Now, d.Now.Day()
			c = d.renew(a.Verb, s)
		}
	}
	d.commit(c)
	return nil
}

// settle gives a status to the payment that a subscription owes, if it owes one.
func (d *Desk) settle(s Subscription, status Status) *Payment {
	owed := d.Payments[s.LastPayment.N-1]
	if owed.Status != PastDue {
		return nil
	}
	owed.Status = status
	if status == Paid {
		owed.PaidAt = d.Now
	}
	return &owed
}

func (d *Desk) end(verb Verb, s Subscription, at time.Time) Occurrence {
	s.become(Ended, at)
	s.EndedBy, s.Scheduled, s.Next = verb, "", nil
	return Occurrence{Verb: verb, Subscription: &s, Payment: d.settle(s, Void)}
}

// End ends a subscription at once.
func (d *Desk) End(s Subscription) Subscription {
	c := d.end(Revoke, s, d.Now)
	d.commit(c)
	return *c.Subscription
}

// SetCancellation schedules a subscription's end or, with false, clears whatever is scheduled.
func (d *Desk) SetCancellation(s Subscription, cancel bool) Subscription {
	verb := Uncancel
	s.Scheduled, s.ScheduledAt = "", time.Time{}
	if cancel {
		verb, s.Scheduled, s.ScheduledAt = Cancel, Cancel, d.Now
	}
	d.commit(Occurrence{Verb: verb, Subscription: &s})
	return s
}
