package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// A buyer is one of Polar's customers, and the subject that it is or will be.
type buyer struct{ subject, customerID string }

// polarActions are what buyers, banks and the seller do at Polar.
var polarActions = []move[*polarRun]{
	{name: "subscribe", weight: 4, do: func(r *polarRun) bool { return r.subscribe(r.idleBuyer(), 0) }},
	{name: "start a trial", weight: 3, do: func(r *polarRun) bool { return r.subscribe(r.idleBuyer(), 7*day) }},
	{name: "buy for life", weight: 4, do: func(r *polarRun) bool { return r.buy(r.idleBuyer()) }},
	{name: "add a second subscription", weight: 1, do: func(r *polarRun) bool { return r.subscribe(pick(r.run, r.buyers...), 0) }},
	{name: "link an external id late", weight: 2, do: (*polarRun).link},

	onSubscription("change seats", 5, func(r *polarRun, s polarfake.Subscription) error {
		// Any number but the present one.
		return r.polar.ChangeSeats(s.ID, 1+(s.Quantity+r.random.IntN(19))%20, r.proration())
	}),
	onSubscription("change plan", 2, func(r *polarRun, s polarfake.Subscription) error {
		return r.polar.ChangeProduct(s.ID, pick(r.run, apptest.Monthly, apptest.Yearly, apptest.Solo), r.proration())
	}),
	onSubscription("replace by a subscription", 1, func(r *polarRun, s polarfake.Subscription) error {
		return r.replace(s, func(b *buyer) { r.subscribe(b, 0) })
	}),
	onSubscription("replace by a lifetime order", 1, func(r *polarRun, s polarfake.Subscription) error {
		return r.replace(s, func(b *buyer) { r.buy(b) })
	}),
	onSubscription("renew", 2, func(r *polarRun, s polarfake.Subscription) error { return r.reachPeriodEnd(s, renews(s)) }),
	onSubscription("reach a scheduled end", 4, func(r *polarRun, s polarfake.Subscription) error {
		return r.reachPeriodEnd(s, s.Status != polarfake.Canceled && (s.CancelAtPeriodEnd || s.PauseAtPeriodEnd))
	}),
	insteadOfRenewing("fail a payment", 3, renews, (*polarfake.Fake).FailRenewal),
	insteadOfRenewing("end a trial unconverted", 3, converts, (*polarfake.Fake).EndTrial),
	byID("reactivate a trial", 12, (*polarfake.Fake).Reactivate),
	byID("recover", 4, (*polarfake.Fake).Recover),
	byID("exhaust retries", 1, (*polarfake.Fake).ExhaustRetries),
	byID("cancel", 3, (*polarfake.Fake).Cancel),
	byID("undo a cancellation", 4, (*polarfake.Fake).Uncancel),
	byID("revoke", 1, (*polarfake.Fake).Revoke),
	byID("reinstate", 1, (*polarfake.Fake).Reinstate),
	byID("pause", 2, (*polarfake.Fake).Pause),
	byID("resume", 4, (*polarfake.Fake).Resume),

	{name: "refund in part", weight: 2, do: func(r *polarRun) bool { return r.refund("refund in part", 100*int64(1+r.random.IntN(60))) }},
	{name: "refund in full", weight: 3, do: func(r *polarRun) bool { return r.refund("refund in full", polarfake.InFull) }},
	{name: "fail a refund", weight: 4, needsToken: true, do: func(r *polarRun) bool { return r.onOrder("fail a refund", r.polar.FailRefund) }},
	{name: "open a dispute", weight: 1, needsToken: true, do: func(r *polarRun) bool {
		return r.onOrder("open a dispute", func(id string) error {
			_, err := r.polar.OpenDispute(id)
			return err
		})
	}},
	closeDispute("win a dispute", polarfake.Won),
	closeDispute("lose a dispute", polarfake.Lost),
}

func (r *polarRun) open() {
	for i := range 2 + r.random.IntN(2) {
		b := &buyer{subject: fmt.Sprintf("org-%d", i+1)}
		c := polarfake.Customer{ExternalID: b.subject}
		if r.chance(0.2) {
			c.ExternalID = ""
		}
		c, err := r.polar.AddCustomer(c)
		r.must(err)
		b.customerID, r.buyers, r.subjects = c.ID, append(r.buyers, b), append(r.subjects, b.subject)
		r.tracef("customer %s is %s, with external id %q", short(c.ID), b.subject, c.ExternalID)
	}
	r.collect()
}

// idleBuyer returns a buyer who holds nothing, or nil. With few purchases each,
// no purchase hides what happens to another.
func (r *polarRun) idleBuyer() *buyer {
	for _, b := range shuffled(r.run, r.buyers) {
		if len(r.trueHoldings(b)) == 0 {
			return b
		}
	}
	return nil
}

func (r *polarRun) buyer(subject string) *buyer { return r.buyers[slices.Index(r.subjects, subject)] }

func (r *polarRun) buyerOf(customerID string) *buyer {
	return r.buyers[slices.IndexFunc(r.buyers, func(b *buyer) bool { return b.customerID == customerID })]
}

func (r *polarRun) subscribe(b *buyer, trial time.Duration) bool {
	if b == nil {
		return false
	}
	c := polarfake.Checkout{CustomerID: b.customerID, ProductID: apptest.Solo, Trial: trial}
	if r.chance(0.8) {
		c.ProductID, c.Quantity = pick(r.run, apptest.Monthly, apptest.Monthly, apptest.Monthly, apptest.Yearly), 1+r.random.IntN(20)
	}
	s, err := r.polar.Subscribe(c)
	r.must(err)
	r.tracef("POLAR %s subscribes: subscription %s is %v", b.subject, short(s.ID), subscriptionTerms(s))
	return true
}

func (r *polarRun) buy(b *buyer) bool {
	if b == nil {
		return false
	}
	o, err := r.polar.Buy(polarfake.Checkout{CustomerID: b.customerID, ProductID: apptest.Lifetime, Quantity: 1 + r.random.IntN(20)})
	r.must(err)
	r.tracef("POLAR %s buys: order %s is %v", b.subject, short(o.ID), orderTerms(o))
	return true
}

func (r *polarRun) link() bool {
	return tryEach(r.run, r.buyers, func(b *buyer) error { return r.polar.SetExternalID(b.customerID, b.subject) },
		func(b *buyer) { r.tracef("POLAR customer %s gets the external id %s", short(b.customerID), b.subject) })
}

// replace is an upgrade by a new purchase, after which the seller ends the old one.
func (r *polarRun) replace(old polarfake.Subscription, purchase func(*buyer)) error {
	if !subscriptionTerms(old).running() {
		return polarfake.ErrRefused
	}
	purchase(r.buyerOf(old.CustomerID))
	return r.polar.Revoke(old.ID)
}

func renews(s polarfake.Subscription) bool {
	return (s.Status == polarfake.Active || s.Status == polarfake.Trialing) && !s.CancelAtPeriodEnd && !s.PauseAtPeriodEnd
}

func converts(s polarfake.Subscription) bool { return renews(s) && s.Status == polarfake.Trialing }

// reachPeriodEnd waits for the end of a period, and Polar then does what is due.
func (r *polarRun) reachPeriodEnd(s polarfake.Subscription, suitable bool) error {
	if !suitable || !r.approach(s.PeriodEnd) {
		return polarfake.ErrRefused
	}
	r.moveTo(s.PeriodEnd)
	return nil
}

// insteadOfRenewing acts at the end of a period, before Polar's own clock would renew.
func insteadOfRenewing(name string, weight int, suits func(polarfake.Subscription) bool, do func(*polarfake.Fake, string) error) move[*polarRun] {
	return onSubscription(name, weight, func(r *polarRun, s polarfake.Subscription) error {
		if !suits(s) || !r.approach(s.PeriodEnd) {
			return polarfake.ErrRefused
		}
		r.clock.Advance(max(0, s.PeriodEnd.Sub(r.clock.Now())))
		return do(r.polar, s.ID)
	})
}

// approach lets time pass until just before a moment, unless that is far off:
// a year's wait is twelve renewals of everything else.
func (r *polarRun) approach(moment time.Time) bool {
	wait := moment.Sub(r.clock.Now()) - time.Minute
	if wait < 0 || wait > 32*day {
		return false
	}
	r.pass(wait)
	return true
}

func (r *polarRun) proration() polarfake.Proration {
	return pick(r.run, polarfake.Prorate, polarfake.Prorate, polarfake.Prorate, polarfake.Invoice, polarfake.NextPeriod)
}

func (r *polarRun) refund(name string, amount int64) bool {
	return r.onOrder(name, func(id string) error { return r.polar.Refund(id, amount) })
}

func onSubscription(name string, weight int, do func(*polarRun, polarfake.Subscription) error) move[*polarRun] {
	return move[*polarRun]{name: name, weight: weight, do: func(r *polarRun) bool {
		return tryEach(r.run, r.polar.Subscriptions(), func(s polarfake.Subscription) error { return do(r, s) }, func(s polarfake.Subscription) {
			r.tracef("POLAR %s: subscription %s is %v", name, short(s.ID), r.trueTerms(s.ID))
		})
	}}
}

func byID(name string, weight int, do func(*polarfake.Fake, string) error) move[*polarRun] {
	return onSubscription(name, weight, func(r *polarRun, s polarfake.Subscription) error { return do(r.polar, s.ID) })
}

// onOrder mostly keeps to one-time orders, since a payment decides no access.
func (r *polarRun) onOrder(name string, do func(id string) error) bool {
	orders := r.polar.Orders()
	if r.chance(0.8) {
		orders = slices.DeleteFunc(orders, func(o polarfake.Order) bool { return o.SubscriptionID != "" })
	}
	return tryEach(r.run, orders, func(o polarfake.Order) error { return do(o.ID) }, func(o polarfake.Order) {
		r.tracef("POLAR %s: order %s is %v", name, short(o.ID), r.trueTerms(o.ID))
	})
}

func closeDispute(name, outcome string) move[*polarRun] {
	return move[*polarRun]{name: name, weight: 3, needsToken: true, do: func(r *polarRun) bool {
		return tryEach(r.run, r.polar.Disputes(), func(d polarfake.Dispute) error { return r.polar.CloseDispute(d.ID, outcome) },
			func(d polarfake.Dispute) { r.tracef("POLAR %s about order %s", name, short(d.OrderID)) })
	}}
}

// tryEach tries things in random order until Polar accepts one. What is possible
// is thus the fake's business, and not repeated here.
func tryEach[T any](r *run, things []T, try func(T) error, done func(T)) bool {
	for _, thing := range shuffled(r, things) {
		if err := try(thing); !errors.Is(err, polarfake.ErrRefused) {
			r.must(err)
			done(thing)
			return true
		}
	}
	return false
}
