package books

import "time"

// Product is something on sale, with one price.
type Product struct {
	// Key names it in tests, and N, from 1, is for a fake to make ids from.
	Key  string
	N    int
	Name string
	// Months is the interval, and zero for a one-time product.
	Months int
	// Amount is for each seat, before tax.
	Amount int64
}

// The products of every account.
var (
	Monthly  = Product{"team-monthly", 1, "Team", 1, 300}
	Yearly   = Product{"team-yearly", 2, "Team, yearly", 12, 3000}
	Lifetime = Product{"team-lifetime", 3, "Team for life", 0, 9000}
	Solo     = Product{"solo-monthly", 4, "Solo", 1, 900}
	Giveaway = Product{"solo-giveaway", 5, "Solo giveaway", 0, 0}
	AddOn    = Product{"add-on", 6, "Add-on", 1, 100}

	Products = []Product{Monthly, Yearly, Lifetime, Solo, Giveaway, AddOn}
)

// Item is a number of one product.
type Item struct {
	Product
	Quantity int64
}

// Net is the item's price before tax.
func (i Item) Net() int64 { return i.Amount * i.Quantity }

// Tax is a fifth of Net.
func (i Item) Tax() int64 { return i.Net() / 5 }

// Record is what every kind of object has. N counts each kind from 1.
type Record struct {
	N                int
	Created, Updated time.Time
}

// Customer is a buyer.
type Customer struct {
	Record
	Name, Email string
}

// Status is an object's state.
type Status string

// The statuses. Their comments name what has them.
const (
	Trialing Status = "trialing" // a subscription
	Active   Status = "active"   // a subscription
	PastDue  Status = "past due" // a subscription, or a payment that is being retried
	Paused   Status = "paused"   // a subscription
	Ended    Status = "ended"    // a subscription

	Pending Status = "pending" // a payment
	Paid    Status = "paid"    // a payment, whatever was refunded
	Void    Status = "void"    // a payment

	Succeeded Status = "succeeded" // a refund
	Failed    Status = "failed"    // a refund

	Open     Status = "open"     // a dispute
	Won      Status = "won"      // a dispute
	Lost     Status = "lost"     // a dispute
	Reversed Status = "reversed" // a dispute that was lost and then won
)

// Subscription is a subscription. A zero time means "none".
type Subscription struct {
	Record
	Customer Customer
	Status   Status
	// Items all recur.
	Items    []Item
	Currency string
	Metadata map[string]string
	// Checkout and ImportedFrom are the Sale's.
	Checkout, ImportedFrom string
	// FirstPayment and LastPayment are Ns.
	FirstPayment, LastPayment int

	PeriodStart, PeriodEnd, TrialEnd time.Time
	// Scheduled is Cancel or PauseLater, asked for at ScheduledAt, or is empty.
	Scheduled   Verb
	ScheduledAt time.Time
	// StatusAt is when it came into its status.
	StatusAt time.Time

	declines bool
}

// Running reports whether the provider still serves the subscription.
func (s Subscription) Running() bool {
	return s.Status == Trialing || s.Status == Active || s.Status == PastDue
}

// Payment is an order, an invoice or a transaction.
type Payment struct {
	Record
	Customer Customer
	Status   Status
	// Cause is Buy, Subscribe or Renew.
	Cause Verb
	// Items of a subscription's first payment include any one-time ones.
	Items []Item
	// Total includes Tax. Both are zero at the start of a trial.
	Total, Tax int64
	Currency   string
	Metadata   map[string]string
	// Checkout is the Sale's, and empty for a renewal.
	Checkout string
	// Subscription is an N, and zero for a one-time order.
	Subscription int
	// Delayed is the Sale's.
	Delayed                        bool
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

// Refunded adds up the refunds that succeeded.
func (p Payment) Refunded() (sum int64) {
	for _, r := range p.Refunds {
		if r.Status == Succeeded {
			sum += r.Amount
		}
	}
	return sum
}

// Occurrence is one thing that happened, with the objects as it left them. Those that
// it did not touch are nil.
type Occurrence struct {
	Verb         Verb
	At           time.Time
	Subscription *Subscription
	Payment      *Payment
	// Refund or Dispute is the one of Payment's that was made or changed.
	Refund, Dispute *Adjustment
}

// State is the whole account at one moment, oldest first. An object's place is its
// N less one.
type State struct {
	Now           time.Time
	Customers     []Customer
	Subscriptions []Subscription
	Payments      []Payment
}

// Nth returns the object with an N, and false where there is none.
func Nth[T any](objects []T, n int) (object T, ok bool) {
	if n < 1 || n > len(objects) {
		return object, false
	}
	return objects[n-1], true
}
