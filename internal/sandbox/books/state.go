package books

import (
	"slices"
	"strconv"
	"time"
)

// Ref names an object. N counts each kind from 1, and is zero for none.
type Ref struct {
	N  int
	ID string
}

// Record is what every kind of object has.
type Record struct {
	Ref
	// Serial is N as text, with the account's seed, for a dialect to make ids from.
	Serial string
	// Updated is a version, and so subject to faults.
	Created, Updated time.Time
	// Revision counts the occurrences that touched it.
	Revision int
}

// Object is anything that has a Record.
type Object interface{ ref() Ref }

func (r Record) ref() Ref { return r.Ref }

// Metadata is a seller's own data on a sale.
type Metadata map[string]any

// Status is an object's state. The emulator shows these words.
type Status string

// The statuses. Their comments name what has them.
const (
	Trialing   Status = "trialing"    // a subscription
	Active     Status = "active"      // a subscription
	PastDue    Status = "past_due"    // a subscription, or a payment that is being retried
	Paused     Status = "paused"      // a subscription
	Ended      Status = "canceled"    // a subscription
	TrialEnded Status = "trial_ended" // a subscription

	Pending Status = "pending" // a payment
	Paid    Status = "paid"    // a payment, whatever was refunded
	Void    Status = "void"    // a payment

	Succeeded Status = "succeeded" // a refund or a checkout
	Failed    Status = "failed"    // a refund
	Expired   Status = "expired"   // a checkout

	Open     Status = "open"     // a dispute or a checkout
	Won      Status = "won"      // a dispute
	Lost     Status = "lost"     // a dispute
	Reversed Status = "reversed" // a dispute that was lost and then won
)

// Subscription is a subscription. A zero time means "none".
type Subscription struct {
	Record
	// Customer is as they were at the sale.
	Customer Customer
	Status   Status
	// StatusAt is when it came into its status. PastDueAt outlasts an end for not paying.
	StatusAt, PastDueAt time.Time
	// GraceUntil is set while it is past due, where Rules.Grace is. Held is true once that is over.
	GraceUntil time.Time
	Held       bool
	// Shared and Prepaid are the Sale's. A prepaid one is always set to end with its period.
	Shared, Prepaid bool
	// Items all recur. Next takes their place at the renewal, unless it is empty.
	Items, Next  []Item
	Currency     string
	Metadata     Metadata
	ImportedFrom string

	Checkout, FirstPayment, LastPayment Ref

	PeriodStart, PeriodEnd, TrialEnd time.Time
	// BillingDay is the day of the month, which outlasts a month too short for it.
	BillingDay int
	// Scheduled is Cancel or PauseLater, asked for at ScheduledAt, or is empty.
	Scheduled   Verb
	ScheduledAt time.Time
	// EndedBy is the verb that ended it.
	EndedBy Verb
	// Balance is what changes add to the next renewal, tax included. Below zero it is a credit.
	Balance int64
	// Declines is true if the next charge will fail.
	Declines bool
}

// Running reports whether the provider still serves the subscription.
func (s Subscription) Running() bool { return s.Live() || s.Status == PastDue }

// Live reports whether it is in good standing.
func (s Subscription) Live() bool { return s.Status == Trialing || s.Status == Active }

// Renews reports whether it is live, with nothing scheduled.
func (s Subscription) Renews() bool { return s.Live() && s.Scheduled == "" }

// Payment is an order, an invoice or a transaction.
type Payment struct {
	Record
	// InvoiceURL opens with no sign-in.
	InvoiceURL string
	Customer   Customer
	Status     Status
	// Cause is Buy, Subscribe, Renew, TopUp, Reinstate or ChangePlan.
	Cause Verb
	// Items of a subscription's first payment include any one-time ones.
	Items []Item
	// Total includes Tax. Both are zero at the start of a trial.
	Total, Tax int64
	Currency   string
	Metadata   Metadata
	// A one-time order has no Subscription, and a later payment no Checkout.
	Subscription, Checkout Ref
	// Minted is the checkout's, and Delayed and Shared are the Sale's.
	Minted, Delayed, Shared        bool
	PaidAt, PeriodStart, PeriodEnd time.Time
	Refunds, Disputes              []Adjustment
}

// Adjustment is a refund or a dispute.
type Adjustment struct {
	Record
	Status Status
	// Amount includes tax.
	Amount int64
}

// Occurrence is one thing that happened, with the objects as it left them. Those that
// it did not touch are nil.
type Occurrence struct {
	Verb Verb
	// At is the true time, and Sent that of its events, which is subject to faults.
	At, Sent     time.Time
	Customer     *Customer
	Checkout     *Checkout
	Subscription *Subscription
	Payment      *Payment
	// Refund or Dispute is the one of Payment's that was made or changed.
	Refund, Dispute *Adjustment
	// Greets is true if Customer is new.
	Greets bool
}

// State is the whole account at one moment, oldest first. An object's place is its
// N less one.
type State struct {
	Now           time.Time
	Customers     []Customer
	Checkouts     []Checkout
	Subscriptions []Subscription
	Payments      []Payment
	Portals       []Portal
	// Counts holds how many of each kind there have been.
	Counts map[Kind]int
	// Linked holds the N of the last customer to have each external id.
	Linked map[string]int

	Catalog []Product `json:"-"`
	// Events are recorded for the first endpoint.
	Endpoints  []Endpoint `json:"-"`
	Deliveries []Delivery `json:"-"`
}

// Nth returns the object with an N, and false where there is none.
func Nth[T any](objects []T, n int) (object T, ok bool) {
	if n < 1 || n > len(objects) {
		return object, false
	}
	return objects[n-1], true
}

// ByID returns the object with an id. That is quick where the id ends in the object's Serial.
func ByID[T Object](objects []T, id string) (T, bool) {
	if id == "" {
		return *new(T), false
	}
	n, _ := strconv.Atoi(id[max(0, len(id)-serialDigits):])
	if object, ok := Nth(objects, n); ok && object.ref().ID == id {
		return object, true
	}
	return Nth(objects, 1+slices.IndexFunc(objects, func(object T) bool { return object.ref().ID == id }))
}
