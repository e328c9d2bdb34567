package books

import (
	"slices"
	"time"
)

// Verb is something that happens at a provider.
type Verb string

// What happens to customers and checkouts, and what Tick does.
const (
	Register     Verb = "register"
	Link         Verb = "link an external id"
	Delete       Verb = "delete a customer"
	OpenCheckout Verb = "open a checkout"
	Subscribe    Verb = "subscribe"
	Buy          Verb = "buy"
	// Expire and Suspend are a scheduled cancellation and pause taking effect.
	Expire  Verb = "expire"
	Suspend Verb = "suspend"
)

// What can be done to a subscription.
const (
	// Renew begins and pays the next period, or converts a trial. Tick does so on the day.
	Renew Verb = "renew"
	// FailRenewal advances the period without its payment.
	FailRenewal Verb = "fail a renewal"
	ChangeSeats Verb = "change seats"
	ChangePlan  Verb = "change plan"
	// Decline makes the next charge fail.
	Decline Verb = "decline the card"
	Recover Verb = "recover"
	// FailAgain begins the next period of a subscription that is past due, once its own
	// is over, and that payment fails too.
	FailAgain Verb = "stay past due into a new period"
	// Hold ends the grace of a subscription that is past due, where the provider has one of its own.
	// It gives no access then, and can still recover. Tick does so on the day.
	Hold Verb = "run out of grace"
	// TopUp adds a period to a prepaid subscription.
	TopUp Verb = "top up"
	// GiveUp ends a subscription that is past due.
	GiveUp   Verb = "give up"
	Cancel   Verb = "cancel at period end"
	Uncancel Verb = "undo a cancellation"
	Revoke   Verb = "end at once"
	// Reinstate makes an ended subscription active again, as a provider's staff or a store's buyer can.
	Reinstate Verb = "reinstate"
	PauseNow  Verb = "pause at once"
	// PauseLater schedules a pause for the period's end.
	PauseLater  Verb = "pause at period end"
	Resume      Verb = "resume"
	ExtendTrial Verb = "extend a trial"
	// EndTrial ends a trial without converting it, and Reactivate then pays a period from now.
	EndTrial      Verb = "end a trial unconverted"
	Reactivate    Verb = "reactivate a trial"
	RefundPayment Verb = "refund the last payment"
)

// What can be done to a one-time order, or to another payment.
const (
	// Clear and Bounce end the wait of a Sale that is Delayed.
	Clear  Verb = "clear a delayed payment"
	Bounce Verb = "bounce a delayed payment"
	// RefundHalf refunds half of the price, and Refund an Amount or else all that is
	// left. The Occurrence of any refund has the verb Refund.
	RefundHalf Verb = "refund half"
	Refund     Verb = "refund"
	// FailRefund fails the last refund that stands.
	FailRefund  Verb = "fail a refund"
	OpenDispute Verb = "open a dispute"
	WinDispute  Verb = "win a dispute"
	LoseDispute Verb = "lose a dispute"
	// ReverseDispute wins a dispute that was lost.
	ReverseDispute Verb = "reverse a lost dispute"
)

// OrderVerbs are those whose Action names a payment.
var OrderVerbs = []Verb{Clear, Bounce, RefundHalf, Refund, FailRefund, OpenDispute, WinDispute, LoseDispute, ReverseDispute}

// Action is a verb done to a purchase.
type Action struct {
	Verb Verb
	// Purchase is the provider's id.
	Purchase string
	// Quantity is for ChangeSeats, Product for ChangePlan, and Proration for both.
	Quantity  int64
	Product   Product
	Proration Proration
	// Amount is for Refund, and leaves out tax.
	Amount int64
	// Until is for ExtendTrial.
	Until time.Time
	// FromNow has a period begin now. With Renew and FailRenewal it is one that is billed ahead of
	// its day, and with Reinstate a new one in place of the old.
	FromNow bool
}

// Do is refused where the purchase's state, or the provider, rules it out.
func (a *Account) Do(action Action) (err error) {
	a.Locked(func(d *Desk) {
		switch {
		case !slices.Contains(d.rules().Verbs, action.Verb):
			err = refuse("%s has no way to %s", d.dialect.Setup().Name, action.Verb)
		case slices.Contains(OrderVerbs, action.Verb):
			err = d.onPayment(action)
		default:
			err = d.onSubscription(action)
		}
	})
	return err
}

// Act is Do for a verb that needs nothing more.
func (a *Account) Act(verb Verb, purchase string) error {
	return a.Do(Action{Verb: verb, Purchase: purchase})
}

// ChangeSeats is Do for that verb.
func (a *Account) ChangeSeats(subscription string, quantity int64, when Proration) error {
	return a.Do(Action{Verb: ChangeSeats, Purchase: subscription, Quantity: quantity, Proration: when})
}
