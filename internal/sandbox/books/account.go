// Package books is what the fake providers share. An [Account] lives its
// customers' lives in neutral words, so that one conformance suite and one
// simulation serve every provider. [Books] is an Account for which a fake needs to
// supply only a [Dialect]: the provider's events and API answers.
//
// It shares no code with the adapters or the ledger, so it can judge them.
package books

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Account is a seller's account at a fake provider. It serves the provider's API.
type Account interface {
	http.Handler
	Setup() Setup

	// Sell completes a checkout, and returns the provider's id for the purchase: the
	// subscription if the first item recurs, and else the order.
	Sell(Sale) (string, error)
	// Do returns ErrRefused where the purchase's state, or the provider, rules it out.
	Do(Action) error
	// Tick does what has fallen due: renewals, and scheduled ends and pauses.
	Tick()

	// Purchases returns the truth about the subscriptions and one-time orders.
	Purchases() []Purchase
	// Charged returns the provider's ids of the payments that took money.
	Charged() []string

	// Take removes and returns the queued events, in the order that they are sent.
	Take() []Event
	// Request returns a freshly signed delivery.
	Request(ctx context.Context, url string, e Event) *http.Request
	// SetLag makes the API show the account as it was that long ago.
	SetLag(time.Duration)
}

// Payer is an Account whose API makes checkouts.
type Payer interface {
	// Pay has a buyer pay for one, and returns what Sell does.
	Pay(checkoutID string) (string, error)
}

// Maker makes an empty sandbox account on a clock.
type Maker func(now func() time.Time) Account

// ErrRefused reports an action that is not possible.
var ErrRefused = errors.New("the provider refuses this")

// SubjectKey is the metadata key that holds a Sale's subject.
const SubjectKey = "org_id"

// DiscountCode is the one code that every account has. It takes nothing off.
const DiscountCode = "LAUNCH"

// LinkSecret is in every link of a fake's that opens with no sign-in.
const LinkSecret = "5ec2e75ec2e75ec2e75ec2e7"

// Setup is how to connect to an account, and what to expect of it.
type Setup struct {
	// Provider is the configuration's word for it.
	Provider               string
	Secret, Token, StoreID string
	// Products holds the id that an offer names, by each Product's Key.
	Products map[string]string
	// Verbs lists what can happen there.
	Verbs []Verb

	// Unannounced lists the verbs for which no event is sent.
	Unannounced []Verb
	// NeedsReads lists the verbs whose events do not tell enough without the API.
	NeedsReads []Verb
	// OwnerOnlyInEvents is true where the API does not show a sale's metadata.
	OwnerOnlyInEvents bool
	// Imports is true where a Sale may have ImportedFrom.
	Imports bool
	// TrialsLackQuantity is true where a trial does not show its seats.
	TrialsLackQuantity bool
	// Unversioned is true where a read does not say when a subscription last changed.
	Unversioned bool
}

// Event is a webhook's body.
type Event struct {
	// ID is the provider's, or empty where it has none.
	ID, Type string
	Body     []byte
}

// Verb is something that happens at a provider.
type Verb string

// What Sell and Tick do.
const (
	Subscribe Verb = "subscribe"
	Buy       Verb = "buy"
	Renew     Verb = "renew"
	// FailRenewal advances the period without its payment.
	FailRenewal Verb = "fail a renewal"
	// Expire and Suspend are a scheduled cancellation and pause taking effect.
	Expire  Verb = "expire"
	Suspend Verb = "suspend"
)

// What can be done to a subscription.
const (
	ChangeSeats Verb = "change seats"
	ChangePlan  Verb = "change plan"
	// Decline makes the next renewal fail.
	Decline Verb = "decline the card"
	Recover Verb = "recover"
	// FailAgain begins the next period of a subscription that is past due, once its own
	// is over, and that payment fails too.
	FailAgain Verb = "stay past due into a new period"
	// GiveUp ends a subscription that is past due.
	GiveUp   Verb = "give up"
	Cancel   Verb = "cancel at period end"
	Uncancel Verb = "undo a cancellation"
	Revoke   Verb = "end at once"
	PauseNow Verb = "pause at once"
	// PauseLater schedules a pause for the period's end.
	PauseLater    Verb = "pause at period end"
	Resume        Verb = "resume"
	RefundPayment Verb = "refund the last payment"
)

// What can be done to a one-time order.
const (
	// Clear and Bounce end the wait of a Sale that is Delayed.
	Clear  Verb = "clear a delayed payment"
	Bounce Verb = "bounce a delayed payment"
	// RefundHalf refunds half of the price, and RefundRest all that is left.
	RefundHalf Verb = "refund half"
	RefundRest Verb = "refund the rest"
	// FailRefund fails the last refund, which had succeeded.
	FailRefund  Verb = "fail a refund"
	OpenDispute Verb = "open a dispute"
	WinDispute  Verb = "win a dispute"
	LoseDispute Verb = "lose a dispute"
	// ReverseDispute wins a dispute that was lost.
	ReverseDispute Verb = "reverse a lost dispute"
)

// OrderVerbs are those whose Action names a one-time order, or another payment.
var OrderVerbs = []Verb{Clear, Bounce, RefundHalf, RefundRest, FailRefund, OpenDispute, WinDispute, LoseDispute, ReverseDispute}

// Action is a verb done to a purchase.
type Action struct {
	Verb Verb
	// Purchase is the provider's id.
	Purchase string
	// Quantity is for ChangeSeats, and Product for ChangePlan.
	Quantity int64
	Product  Product
}

// Sale is a completed checkout.
type Sale struct {
	// Subject goes into the metadata under SubjectKey, unless it is empty.
	Subject string
	Items   []Item
	// Trial is for a subscription.
	Trial time.Duration
	// Delayed is for a one-time order, paid by a method that takes days.
	Delayed bool
	// ImportedFrom is another provider's id for the subscription that this one continues.
	ImportedFrom string

	// The rest is for a Dialect's own checkouts and tests. Customer is an N, or zero
	// for a new one. Currency is in lower case, and the default is "usd".
	Customer int
	Checkout string
	Currency string
	Metadata map[string]string
}

// One returns the sale of one product.
func One(subject string, p Product, quantity int64) Sale {
	return Sale{Subject: subject, Items: []Item{{Product: p, Quantity: quantity}}}
}

// Purchase is the truth about a subscription or a one-time order.
type Purchase struct {
	ID, Subject string
	OneTime     bool
	Items       []Item
	// InForce is true of a subscription that is trialing, active or past due, and of
	// an order that is paid, not wholly refunded, and has no lost dispute.
	InForce bool
	// StopsAt is a scheduled cancellation or pause.
	PeriodEnd, StopsAt time.Time
	// PastDueAt is set while a subscription is past due.
	PastDueAt time.Time
}
