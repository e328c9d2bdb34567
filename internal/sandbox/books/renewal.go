package books

import "time"

// Tick does what has fallen due: renewals, scheduled ends and pauses, and the end of
// retries. After a long gap it renews once for each period, and dates each end when it fell due.
func (a *Account) Tick() {
	a.Locked(func(d *Desk) {
		for i := range d.Subscriptions {
			for due := d.due(&d.Subscriptions[i]); !due.IsZero() && !due.After(d.Now); due = d.due(&d.Subscriptions[i]) {
				d.commit(d.fallDue(d.Subscriptions[i], due))
			}
		}
	})
}

// NextDue returns when Tick next has something to do, or zero.
func (a *Account) NextDue() (next time.Time) {
	a.Locked(func(d *Desk) {
		for i := range d.Subscriptions {
			next = Earliest(next, d.due(&d.Subscriptions[i]))
		}
	})
	return next
}

// Earliest takes a zero time for none.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (d *Desk) due(s *Subscription) (at time.Time) {
	if s.Live() || s.Scheduled == Cancel {
		at = s.PeriodEnd
	}
	if !s.Held {
		at = Earliest(at, s.GraceUntil)
	}
	if s.Status == PastDue && d.opts.GivesUp {
		at = Earliest(at, s.StatusAt.Add(d.rules().Retries))
	}
	return at
}

func (d *Desk) fallDue(s Subscription, due time.Time) Occurrence {
	switch {
	case s.Scheduled == Cancel && due.Equal(s.PeriodEnd):
		return d.end(Expire, s, due)
	case !s.Held && due.Equal(s.GraceUntil):
		s.Held = true
		return Occurrence{Verb: Hold, Subscription: &s}
	case s.Status == PastDue:
		return d.end(GiveUp, s, due)
	case s.Scheduled == PauseLater:
		s.Scheduled = ""
		s.become(Paused, due)
		return Occurrence{Verb: Suspend, Subscription: &s}
	case s.Declines && s.NextTotal() > 0:
		return d.renew(FailRenewal, s)
	}
	return d.renew(Renew, s)
}

// NextItems returns the items of the next period.
func (s Subscription) NextItems() []Item {
	if len(s.Next) > 0 {
		return s.Next
	}
	return s.Items
}

// NextTotal is what the next renewal will charge.
func (s Subscription) NextTotal() int64 { return max(0, Total(s.NextItems())+s.Balance) }

// renew begins and bills a subscription's next period. The period advances before the
// card is tried.
func (d *Desk) renew(verb Verb, s Subscription) Occurrence {
	total, was := s.NextTotal(), s
	s.Items, s.Next = s.NextItems(), nil
	s.Balance = min(0, Total(s.Items)+s.Balance)
	s.nextPeriod()
	p := d.billSubscription(&s, Renew, total)
	if verb == FailRenewal || verb == FailAgain {
		verb, s.Declines, p.Status, p.PaidAt = FailRenewal, false, PastDue, time.Time{}
		s.become(PastDue, d.Now)
		if grace := d.rules().Grace; grace > 0 {
			s.GraceUntil = s.StatusAt.Add(grace)
		}
		if d.rules().ByPayment {
			s.Items, s.Next = was.Items, was.Next
		}
	} else {
		s.become(Active, d.Now)
	}
	return Occurrence{Verb: verb, Subscription: &s, Payment: p}
}

func (d *Desk) billSubscription(s *Subscription, cause Verb, total int64) *Payment {
	p := &Payment{
		Customer: s.Customer, Cause: cause, Items: s.Items, Currency: s.Currency, Metadata: s.Metadata,
		Subscription: s.Ref, PeriodStart: s.PeriodStart, PeriodEnd: s.PeriodEnd,
	}
	p.Shared = s.Shared
	d.bill(p, total)
	s.LastPayment = p.Ref
	return p
}

// restart begins a period now.
func (s *Subscription) restart(now time.Time) {
	s.PeriodEnd, s.BillingDay = now, now.Day()
	s.nextPeriod()
}

// nextPeriod ends on the billing day, or on the last day of a month too short for it.
func (s *Subscription) nextPeriod() {
	s.PeriodStart = s.PeriodEnd
	first := s.PeriodStart.AddDate(0, s.Items[0].Months, 1-s.PeriodStart.Day())
	s.PeriodEnd = first.AddDate(0, 0, min(s.BillingDay, first.AddDate(0, 1, -1).Day())-1)
}
