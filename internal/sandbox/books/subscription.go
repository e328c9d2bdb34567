package books

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Sell is Account's.
func (b *Books) Sell(sale Sale) (id string, err error) {
	if len(sale.Items) == 0 || sale.Delayed && !slices.Contains(b.Setup().Verbs, Clear) {
		return "", ErrRefused
	}
	b.Locked(func(state State) {
		metadata := map[string]string{}
		if maps.Copy(metadata, sale.Metadata); sale.Subject != "" {
			metadata[SubjectKey] = sale.Subject
		}
		p := Payment{
			Customer: b.customer(sale.Customer), Cause: Buy, Items: sale.Items, Currency: cmp.Or(sale.Currency, "usd"),
			Metadata: metadata, Checkout: sale.Checkout, Delayed: sale.Delayed,
		}
		if sale.Items[0].Months == 0 {
			if b.bill(&p); sale.Delayed {
				p.Status, p.PaidAt = Pending, time.Time{}
			}
			b.commit(Occurrence{Verb: Buy, Payment: &p})
			id = b.dialect.PaymentID(p)
			return
		}

		s := Subscription{
			Record: b.record(len(state.Subscriptions)), Customer: p.Customer, Currency: p.Currency, Metadata: metadata,
			Items:    slices.DeleteFunc(slices.Clone(sale.Items), func(i Item) bool { return i.Months == 0 }),
			Checkout: sale.Checkout, ImportedFrom: sale.ImportedFrom, PeriodEnd: state.Now,
		}
		s.nextPeriod()
		s.become(Active, state.Now)
		p.Cause = Subscribe
		if b.bill(&p); sale.Trial > 0 {
			s.Status, s.TrialEnd, s.PeriodEnd, p.Total, p.Tax = Trialing, state.Now.Add(sale.Trial), state.Now.Add(sale.Trial), 0, 0
		}
		p.Subscription, p.PeriodStart, p.PeriodEnd, s.FirstPayment, s.LastPayment = s.N, s.PeriodStart, s.PeriodEnd, p.N, p.N
		b.commit(Occurrence{Verb: Subscribe, Subscription: &s, Payment: &p})
		id = b.dialect.SubscriptionID(s)
	})
	return id, nil
}

// record numbers an object, of whose kind there are some already.
func (b *Books) record(before int) Record {
	return Record{N: before + 1, Created: b.state.Now, Updated: b.state.Now}
}

func (b *Books) customer(n int) Customer {
	c, ok := Nth(b.state.Customers, n)
	if !ok {
		c.Record = b.record(len(b.state.Customers))
		c.Name, c.Email = fmt.Sprintf("Buyer %d", c.N), fmt.Sprintf("buyer%d@example.com", c.N)
		b.state.Customers = append(b.state.Customers, c)
	}
	return c
}

// bill numbers a payment, prices it, and has it paid.
func (b *Books) bill(p *Payment) {
	p.Record, p.Status, p.PaidAt = b.record(len(b.state.Payments)), Paid, b.state.Now
	for _, item := range p.Items {
		p.Total, p.Tax = p.Total+item.Net()+item.Tax(), p.Tax+item.Tax()
	}
}

func (s *Subscription) nextPeriod() {
	s.PeriodStart, s.PeriodEnd = s.PeriodEnd, s.PeriodEnd.AddDate(0, s.Items[0].Months, 0)
}

func (s *Subscription) become(status Status, now time.Time) {
	if s.Status != status {
		s.Status, s.StatusAt = status, now
	}
}

// Tick is Account's. A subscription that is past due waits for Recover, FailAgain or GiveUp.
func (b *Books) Tick() {
	b.Locked(func(state State) {
		for i := range state.Subscriptions {
			for s := &b.state.Subscriptions[i]; (s.Status == Active || s.Status == Trialing) && !s.PeriodEnd.After(state.Now); {
				b.commit(b.endPeriod(*s))
			}
		}
	})
}

func (b *Books) endPeriod(s Subscription) Occurrence {
	scheduled := s.Scheduled
	s.Scheduled = ""
	switch scheduled {
	case Cancel:
		s.become(Ended, s.PeriodEnd)
		return Occurrence{Verb: Expire, Subscription: &s}
	case PauseLater:
		s.become(Paused, s.PeriodEnd)
		return Occurrence{Verb: Suspend, Subscription: &s}
	default:
		return b.renew(Renew, &s)
	}
}

// renew begins and bills a subscription's next period.
func (b *Books) renew(verb Verb, s *Subscription) Occurrence {
	s.nextPeriod()
	p := Payment{
		Customer: s.Customer, Cause: Renew, Items: s.Items, Currency: s.Currency, Metadata: s.Metadata,
		Subscription: s.N, PeriodStart: s.PeriodStart, PeriodEnd: s.PeriodEnd,
	}
	b.bill(&p)
	s.LastPayment = p.N
	status := Active
	if s.declines && verb == Renew || verb == FailAgain {
		verb, status, s.declines, p.Status, p.PaidAt = FailRenewal, PastDue, false, PastDue, time.Time{}
	}
	s.become(status, b.state.Now)
	return Occurrence{Verb: verb, Subscription: s, Payment: &p}
}

// Do is Account's.
func (b *Books) Do(a Action) error {
	var c Occurrence
	done := false
	if !slices.Contains(b.Setup().Verbs, a.Verb) {
		return ErrRefused
	}
	b.Locked(func(state State) {
		if slices.Contains(OrderVerbs, a.Verb) {
			if i := slices.IndexFunc(state.Payments, func(p Payment) bool { return b.dialect.PaymentID(p) == a.Purchase }); i >= 0 {
				c, done = b.onPayment(a.Verb, state.Payments[i])
			}
		} else if i := slices.IndexFunc(state.Subscriptions, func(s Subscription) bool { return b.dialect.SubscriptionID(s) == a.Purchase }); i >= 0 {
			c, done = b.onSubscription(a, state.Subscriptions[i])
		}
		switch {
		case done && a.Verb == Decline:
			// Nobody knows of it until the renewal.
			b.state.apply(c)
		case done:
			b.commit(c)
		}
	})
	if !done {
		return ErrRefused
	}
	return nil
}

func (b *Books) onSubscription(a Action, s Subscription) (c Occurrence, ok bool) {
	now, last := b.state.Now, b.state.Payments[s.LastPayment-1]
	c = Occurrence{Verb: a.Verb, Subscription: &s}
	// steady is a subscription that will simply renew.
	steady := (s.Status == Active || s.Status == Trialing) && s.Scheduled == ""
	s.Items = slices.Clone(s.Items)
	switch first := &s.Items[0]; a.Verb {
	case ChangeSeats:
		ok, first.Quantity = steady && a.Quantity > 0 && a.Quantity != first.Quantity, a.Quantity
	case ChangePlan:
		ok, first.Product = steady && a.Product.Months > 0 && a.Product != first.Product, a.Product
	case Decline:
		ok, s.declines = steady && !s.declines, true
	case Recover:
		ok, last.Status, last.PaidAt, c.Payment = s.Status == PastDue, Paid, now, &last
		s.become(Active, now)
	case FailAgain:
		if s.Status == PastDue && !s.PeriodEnd.After(now) {
			return b.renew(FailAgain, &s), true
		}
	case GiveUp:
		ok, last.Status, c.Payment = s.Status == PastDue, Void, &last
		s.become(Ended, now)
	case Cancel, PauseLater:
		ok, s.Scheduled, s.ScheduledAt = steady && (a.Verb == Cancel || s.Status == Active), a.Verb, now
	case Uncancel:
		ok, s.Scheduled, s.ScheduledAt = s.Scheduled == Cancel, "", time.Time{}
	case Revoke:
		ok, s.Scheduled = s.Status != Ended && s.Status != PastDue, ""
		s.become(Ended, now)
	case PauseNow:
		ok = steady && s.Status == Active
		s.become(Paused, now)
	case Resume:
		ok = s.Status == Paused
		if ok && !s.PeriodEnd.After(now) {
			s.PeriodEnd = now
			return b.renew(Resume, &s), true
		}
		s.become(Active, now)
	case RefundPayment:
		c, ok = b.onPayment(RefundRest, last)
		c.Verb, c.Subscription = RefundPayment, &s
	default:
	}
	return c, ok
}
