package conformance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// has reports whether any of a life's verbs is in a list.
func (l life) has(verbs []books.Verb) bool {
	return slices.ContainsFunc(l.steps, func(s step) bool { return slices.Contains(verbs, s.Verb) })
}

// fits reports whether a life can happen at a provider, and Paidup can learn of it.
func (l life) fits(at books.Setup, token bool) bool {
	possible := !slices.ContainsFunc(l.steps, func(s step) bool {
		return s.Verb != "" && !slices.Contains(at.Verbs, s.Verb) || s.sale.Shared && !at.Shares || s.sale.Prepaid && !slices.Contains(at.Verbs, books.TopUp)
	})
	return possible && (l.where == nil || l.where(at)) && (token || !l.has(at.Unannounced) && !l.has(at.NeedsReads))
}

// at returns a life as it goes at a provider. An app store sells no seats, so there each sale is of one.
func (l life) at(setup books.Setup) life {
	l.steps = slices.Clone(l.steps)
	for i := range l.steps {
		if s := &l.steps[i]; setup.IsStore() {
			s.seats = min(s.seats, 1)
			if len(s.sale.Items) > 0 {
				s.sale.Items = s.sale.Items[0].Times(1)
			}
		}
	}
	return l
}

// events returns all that a provider sends for one customer's life.
func (l life) events(t testing.TB, newAccount books.Maker) []books.Event {
	clock := &apptest.Clock{}
	c := newCast(t, newAccount(books.Options{Now: clock.Now}), clock, 1)
	for _, s := range l.at(c.account.Setup()).steps {
		c.play(s)
	}
	return c.customers[0].events
}

// A customer lives a life, and keeps the events that it caused.
type customer struct {
	subject   string
	purchases []string
	events    []books.Event
	// lastEvent is when the newest of them was sent.
	lastEvent time.Time
}

func (who *customer) keep(events []books.Event, now time.Time) {
	if len(events) > 0 {
		who.events, who.lastEvent = append(who.events, events...), now
	}
}

// A cast is several customers who live one life side by side, so that each one's
// events can meet another fate.
type cast struct {
	t         testing.TB
	account   *books.Account
	clock     *apptest.Clock
	customers []*customer
}

func newCast(t testing.TB, account *books.Account, clock *apptest.Clock, size int) *cast {
	c := &cast{t: t, account: account, clock: clock}
	for i := range size {
		c.customers = append(c.customers, &customer{subject: fmt.Sprint("org-", i)})
	}
	return c
}

// play has everyone take a step, a minute after the last.
func (c *cast) play(s step) {
	c.t.Helper()
	c.clock.Advance(time.Minute + s.wait)
	switch s.Verb {
	case "":
	case books.Renew, books.FailRenewal, books.Expire, books.Suspend:
		c.reach(c.account.Purchases()[0].PeriodEnd)
	case books.Hold:
		c.reach(c.account.NextDue())
	default:
		for _, who := range c.customers {
			if err := c.act(who, s); err != nil {
				c.t.Fatalf("%s: %v", s.Verb, err)
			}
			who.keep(c.account.Take(), c.clock.Now())
		}
	}
}

func (c *cast) act(who *customer, s step) error {
	if len(s.sale.Items) > 0 {
		s.sale.Subject = who.subject
		id, err := c.account.Sell(s.sale)
		who.purchases = append(who.purchases, id)
		return err
	}
	s.Purchase = who.purchases[len(who.purchases)-1]
	if s.older {
		s.Purchase = who.purchases[0]
	}
	return c.account.Do(s.Action)
}

// reach shares out the events of one Tick, which takes the customers in turn.
func (c *cast) reach(due time.Time) {
	c.clock.Advance(due.Sub(c.clock.Now()) + time.Second)
	c.account.Tick()
	events := c.account.Take()
	each := len(events) / len(c.customers)
	if each == 0 || len(events)%len(c.customers) != 0 {
		c.t.Fatalf("what fell due gave %d events for %d customers", len(events), len(c.customers))
	}
	for i, who := range c.customers {
		who.keep(events[i*each:][:each], c.clock.Now())
	}
}
