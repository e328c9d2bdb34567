package conformance

import (
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const (
	day   = apptest.Day
	grace = 3 * day
)

// A life is what happens to one customer. It applies to each provider that has its verbs.
type life struct {
	name  string
	steps []step
	// where narrows that down.
	where func(books.Setup) bool
	// alert is the one code that may be open at the end.
	alert string
}

// A step is one thing that happens, and the seats that the subject has after it.
type step struct {
	books.Action
	seats int64
	// offer, if set, is that of the one purchase that gives access then.
	offer string

	sale books.Sale
	// older aims the action at the life's first purchase, and not its last.
	older bool
	// wait, in a step with no verb, passes while the provider does nothing.
	wait time.Duration
}

func (s step) through(offer string) step {
	s.offer = offer
	return s
}

func sellersGrace(at books.Setup) bool { return at.Grace == 0 }
func ownGrace(at books.Setup) bool     { return at.Grace > 0 }
func onTheWeb(at books.Setup) bool     { return !at.IsStore() }
func byPayment(at books.Setup) bool    { return at.ByPayment }
func byPeriod(at books.Setup) bool     { return !at.ByPayment }

func does(verb books.Verb, seats int64) step {
	return step{Action: books.Action{Verb: verb}, seats: seats}
}

func sells(verb books.Verb, seats int64, sale books.Sale) step {
	return step{Action: books.Action{Verb: verb}, seats: seats, sale: sale}
}

func changes(verb books.Verb, product books.Product, seats int64) step {
	return step{Action: books.Action{Verb: verb, Product: product, Quantity: seats}, seats: seats}
}

func endsTheOlder(seats int64) step {
	return step{Action: books.Action{Verb: books.Revoke}, seats: seats, older: true}
}

func waits(d time.Duration, seats int64) step { return step{wait: d, seats: seats} }

var (
	subscribes  = sells(books.Subscribe, 10, books.One("", books.Monthly, 10))
	triesOut    = sells(books.Subscribe, 10, books.Sale{Items: subscribes.sale.Items, Trial: 7 * day})
	buys        = sells(books.Buy, 25, books.One("", books.Lifetime, 25))
	buysByDebit = sells(books.Buy, 0, books.Sale{Items: buys.sale.Items, Delayed: true})
	declines    = does(books.Decline, 10)
	fallsDue    = does(books.FailRenewal, 10)
	goesYearly  = changes(books.ChangePlan, books.Yearly, 10).through("yearly")
	isHeld      = does(books.Hold, 0)
	prepays     = sells(books.Subscribe, 10, books.Sale{Items: subscribes.sale.Items, Prepaid: true})
	isSharedIn  = sells(books.Subscribe, 10, books.Sale{Items: subscribes.sale.Items, Shared: true})
)

var lives = []life{
	{name: "subscribes", steps: []step{subscribes}},
	{name: "renews", steps: []step{subscribes, does(books.Renew, 10)}},
	{name: "converts a trial", steps: []step{triesOut, does(books.Renew, 10)}},
	{name: "leaves during a trial", steps: []step{triesOut, does(books.Cancel, 10), does(books.Expire, 0)}},
	{name: "adds seats and then drops more", steps: []step{subscribes, changes(books.ChangeSeats, books.Monthly, 50), changes(books.ChangeSeats, books.Monthly, 5)}},
	{name: "changes to yearly and outlasts the month", steps: []step{subscribes, goesYearly, waits(40*day, 10).through("yearly")}},
	{name: "cancels and is not told of the end", steps: []step{subscribes, does(books.Cancel, 10), waits(29*day, 10), waits(day, 0)}},
	{name: "cancels and thinks again", steps: []step{subscribes, does(books.Cancel, 10), does(books.Uncancel, 10), waits(31*day, 10)}},
	{name: "is ended at once", steps: []step{subscribes, does(books.Revoke, 0)}},
	{name: "is past due within the grace", steps: []step{subscribes, declines, fallsDue, waits(grace-time.Hour, 10)}},
	{name: "is past due beyond the grace", steps: []step{subscribes, declines, fallsDue, waits(grace, 0)}, where: sellersGrace},
	{name: "recovers a failed payment", steps: []step{subscribes, declines, fallsDue, waits(grace, 0), does(books.Recover, 10)}, where: sellersGrace},
	{name: "is given up on", steps: []step{subscribes, declines, fallsDue, does(books.GiveUp, 0)}},
	{name: "pauses at once", steps: []step{subscribes, does(books.PauseNow, 0)}},
	{name: "pauses and resumes", steps: []step{subscribes, does(books.PauseNow, 0), does(books.Resume, 10)}},
	{name: "pauses at the period's end", steps: []step{subscribes, does(books.PauseLater, 10), waits(30*day, 0)}, where: onTheWeb},
	{name: "comes back from a scheduled pause", steps: []step{subscribes, does(books.PauseLater, 10), does(books.Suspend, 0), does(books.Resume, 10)}},
	{name: "has a month refunded", steps: []step{subscribes, does(books.Renew, 10), does(books.RefundPayment, 10)}, where: byPeriod, alert: alert.RefundedPayment},
	{name: "replaces a subscription", steps: []step{subscribes, sells(books.Subscribe, 10, books.One("", books.Yearly, 4)), endsTheOlder(4).through("yearly")}},
	{name: "trades a subscription for a lifetime", steps: []step{subscribes, buys, endsTheOlder(25).through("once")}},

	// In an app store.
	{name: "recovers within the store's grace", steps: []step{subscribes, declines, fallsDue, waits(grace+day, 10), does(books.Recover, 10), waits(20*day, 10)}, where: ownGrace},
	{name: "is put on hold", steps: []step{subscribes, declines, fallsDue, isHeld}},
	{name: "recovers from a hold", steps: []step{subscribes, declines, fallsDue, isHeld, does(books.Recover, 10)}},
	{name: "is given up on after a hold", steps: []step{subscribes, declines, fallsDue, isHeld, does(books.GiveUp, 0)}},
	{name: "is not told of a renewal", steps: []step{subscribes, waits(33*day, 10)}, where: books.Setup.IsStore},
	{name: "subscribes again", steps: []step{subscribes, does(books.Cancel, 10), does(books.Expire, 0), does(books.Reinstate, 10)}, where: books.Setup.IsStore},
	{name: "changes plan and is ended", steps: []step{subscribes, goesYearly, does(books.Revoke, 0)}, where: books.Setup.IsStore},
	{name: "changes plan and back", steps: []step{subscribes, goesYearly, changes(books.ChangePlan, books.Monthly, 10).through("monthly")}, where: books.Setup.IsStore},
	{name: "loses the month that is refunded", steps: []step{subscribes, does(books.Renew, 10), does(books.RefundPayment, 0)}, where: byPayment},
	{name: "prepays a month", steps: []step{prepays, waits(29*day, 10), waits(day, 0)}},
	{name: "tops up", steps: []step{prepays, does(books.TopUp, 10).through("monthly"), waits(45*day, 10), waits(17*day, 0)}},
	{name: "shares a relative's subscription", steps: []step{isSharedIn, does(books.Renew, 10)}},
	{name: "leaves the family", steps: []step{isSharedIn, does(books.Revoke, 0)}},
	{name: "shares a purchase that is refunded", steps: []step{sells(books.Buy, 25, books.Sale{Items: buys.sale.Items, Shared: true}), does(books.Refund, 0)}},

	{name: "buys for life", steps: []step{buys, waits(400*day, 25)}},
	{name: "is refunded", steps: []step{buys, does(books.Refund, 0)}},
	{name: "is refunded in part", steps: []step{buys, does(books.RefundHalf, 25)}},
	{name: "is refunded in two parts", steps: []step{buys, does(books.RefundHalf, 25), does(books.Refund, 0)}},
	{name: "has a refund fail", steps: []step{buys, does(books.Refund, 0), does(books.FailRefund, 25)}},
	{name: "is refunded and buys again", steps: []step{buys, does(books.Refund, 0), sells(books.Buy, 3, books.One("", books.Lifetime, 3))}},
	{name: "disputes, and the seller wins", steps: []step{buys, does(books.OpenDispute, 25), does(books.WinDispute, 25)}},
	{name: "disputes, and the seller loses", steps: []step{buys, does(books.OpenDispute, 25), does(books.LoseDispute, 0)}},
	{name: "has a lost dispute reversed", steps: []step{buys, does(books.OpenDispute, 25), does(books.LoseDispute, 0), does(books.ReverseDispute, 25)}},
	{name: "pays by a debit that clears", steps: []step{buysByDebit, does(books.Clear, 25)}},
	{name: "pays by a debit that bounces", steps: []step{buysByDebit, does(books.Bounce, 0)}},
}
