// Package billing holds what Paidup believes about a provider's objects and
// why: copies, the rules that merge them, who owns a purchase, and when it
// gives access. It is provider-neutral and pure: no I/O, and time is passed in.
package billing

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Kind is a kind of provider object. Provider ids are unique only within one
// connection and one kind.
type Kind string

// The kinds of object.
const (
	Subscription Kind = "subscription"
	Order        Kind = "order"
	Refund       Kind = "refund"
	Dispute      Kind = "dispute"
	// Charge is the money behind an order, where refunds and disputes name that and
	// not the order. It climbs the same ladder, and tells its order the result.
	Charge Kind = "charge"
)

// TestPrefix starts the provider id of all that "paidup test-webhook" makes up.
const TestPrefix = "paidup_test_"

// MadeUp reports whether an id is a made-up one, which no provider is asked about.
func MadeUp(id string) bool { return strings.HasPrefix(id, TestPrefix) }

// Ref names one object of a connection.
type Ref struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
}

func (r Ref) String() string { return string(r.Kind) + " " + r.ID }

// Status is an object's state in Paidup's own words.
type Status string

// The statuses of a subscription.
const (
	Trialing  Status = "trialing"
	Active    Status = "active"
	PastDue   Status = "past_due"
	Paused    Status = "paused"
	Ended     Status = "ended"
	NeverPaid Status = "never_paid"
)

// The statuses of an order. A refund can be Pending too.
const (
	Pending           Status = "pending"
	Void              Status = "void"
	Paid              Status = "paid"
	PartiallyRefunded Status = "partially_refunded"
	Refunded          Status = "refunded"
)

// The statuses of a refund and of a dispute.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Open      Status = "open"
	Won       Status = "won"
	Lost      Status = "lost"
	// Reversal is a dispute that stands for the undoing of another, which it does
	// not name and which may never be shown as won.
	Reversal Status = "reversal"
)

// Unknown stands for a status that the provider added after this release.
// A copy that carries it never replaces what is known.
const Unknown Status = "unknown"

// Money is an amount in a currency's smallest unit, tax included.
type Money struct {
	Amount int64 `json:"amount"`
	// Currency is an ISO 4217 code in lower case.
	Currency string `json:"currency"`
}

// State is the part of an object that changes over time. It holds no personal
// details, so history can keep it for ever. A zero time means "none".
type State struct {
	Status Status `json:"status"`
	// ProviderStatus is the provider's own word for Status.
	ProviderStatus string `json:"provider_status,omitempty"`
	// Final marks a status that the provider never leaves.
	Final bool   `json:"final,omitempty"`
	Items []Item `json:"items,omitempty"`
	// Lacks says what this copy leaves out of Items. Read them with Object.Items.
	Lacks Gap `json:"lacks,omitempty"`

	StartedAt   time.Time `json:"started_at,omitzero"`
	PeriodStart time.Time `json:"period_start,omitzero"`
	PeriodEnd   time.Time `json:"period_end,omitzero"`
	// EndsAt is a scheduled cancellation, or when an ended subscription ended.
	EndsAt    time.Time `json:"ends_at,omitzero"`
	PausesAt  time.Time `json:"pauses_at,omitzero"`
	PastDueAt time.Time `json:"past_due_at,omitzero"`

	// Money is what an order charged, or what a refund or dispute takes back.
	Money Money `json:"money,omitzero"`
	// Tax is the part of an order's Money that is tax.
	Tax int64 `json:"tax,omitempty"`
	// Refunded is an order's own running total of its refunds.
	Refunded int64 `json:"refunded,omitempty"`
	// Lines is what a refund takes back of each item, where the provider says.
	Lines []Line `json:"lines,omitempty"`
}

// Equal reports whether two states say the same.
func (s State) Equal(t State) bool { return s.Final == t.Final && compareContent(s, t) == 0 }

// compareContent is an arbitrary but fixed order over everything a state says.
func compareContent(s, t State) int {
	return cmp.Or(
		slices.CompareFunc(s.Items, t.Items, compareItems),
		compareBool(s.Lacks == "", t.Lacks == ""),
		slices.CompareFunc(s.Lines, t.Lines, compareLines),
		s.PeriodEnd.Compare(t.PeriodEnd),
		s.PeriodStart.Compare(t.PeriodStart),
		s.StartedAt.Compare(t.StartedAt),
		s.EndsAt.Compare(t.EndsAt),
		s.PausesAt.Compare(t.PausesAt),
		s.PastDueAt.Compare(t.PastDueAt),
		cmp.Compare(s.Refunded, t.Refunded),
		cmp.Compare(s.Money.Amount, t.Money.Amount),
		cmp.Compare(s.Tax, t.Tax),
		cmp.Compare(s.Money.Currency, t.Money.Currency),
		cmp.Compare(s.Status, t.Status),
		cmp.Compare(s.ProviderStatus, t.ProviderStatus),
	)
}

// LastDate returns the latest of a state's dates that is not after now, or zero.
// It is all that tells when an object with no version last changed.
func (s State) LastDate(now time.Time) (last time.Time) {
	for _, t := range []time.Time{s.StartedAt, s.PeriodStart, s.PastDueAt, s.EndsAt} {
		if !t.After(now) {
			last = later(last, t)
		}
	}
	return last
}

// Billing says what an order paid for.
type Billing string

// The zero Billing means that nobody has said yet.
const (
	OneTime   Billing = "one_time"
	Recurring Billing = "recurring"
)

// Facts are what stays true of an object once any copy has said it, however
// old or nested that copy is. A copy that lacks a fact removes nothing.
type Facts struct {
	CustomerID string `json:"customer_id,omitempty"`
	CheckoutID string `json:"checkout_id,omitempty"`
	// Reference is what Paidup put in the metadata of a checkout that it made.
	Reference string  `json:"reference,omitempty"`
	Billing   Billing `json:"billing,omitempty"`
	// SubscriptionID is the subscription that an order paid for.
	SubscriptionID string `json:"subscription_id,omitempty"`
	// OrderID is the order that a refund, a dispute or a charge is about. A refund
	// or a dispute has ChargeID instead where the provider names only that.
	OrderID  string `json:"order_id,omitempty"`
	ChargeID string `json:"charge_id,omitempty"`
	// RefundsApart marks an order whose own status never shows its refunds.
	RefundsApart bool `json:"refunds_apart,omitempty"`
	// ImportedFrom is another provider's id for the subscription that this one continues.
	ImportedFrom string `json:"imported_from,omitempty"`
	// FirstPaymentVoid marks a subscription that began before its money arrived,
	// and whose money then never came.
	FirstPaymentVoid bool `json:"first_payment_void,omitempty"`
	// Metadata is the subject that the seller's own metadata key names.
	Metadata Evidence `json:"metadata,omitzero"`
	// MetadataInvalid marks a value under that key which is no valid subject.
	MetadataInvalid bool `json:"metadata_invalid,omitempty"`

	// Title is the name of what an order sold, for its receipt.
	Title string `json:"title,omitempty"`
	// SeenUnpaid and FirstPaid, the version of its earliest paid copy, date an
	// order's payment. Merge derives them from the copies' states. A provider that
	// dates payments itself sets FirstPaid, since a read may come long after.
	SeenUnpaid bool      `json:"seen_unpaid,omitempty"`
	FirstPaid  time.Time `json:"first_paid,omitzero"`
}

// merge takes the greater of two values that should never differ, so that even
// a contradiction ends the same in every order. "recurring" sorts after
// "one_time": a payment must never turn into a lifetime purchase.
func (f Facts) merge(g Facts) Facts {
	return Facts{
		CustomerID:       max(f.CustomerID, g.CustomerID),
		CheckoutID:       max(f.CheckoutID, g.CheckoutID),
		Reference:        max(f.Reference, g.Reference),
		Billing:          max(f.Billing, g.Billing),
		SubscriptionID:   max(f.SubscriptionID, g.SubscriptionID),
		OrderID:          max(f.OrderID, g.OrderID),
		ChargeID:         max(f.ChargeID, g.ChargeID),
		RefundsApart:     f.RefundsApart || g.RefundsApart,
		ImportedFrom:     max(f.ImportedFrom, g.ImportedFrom),
		FirstPaymentVoid: f.FirstPaymentVoid || g.FirstPaymentVoid,
		Metadata:         f.Metadata.Merge(g.Metadata),
		MetadataInvalid:  f.MetadataInvalid || g.MetadataInvalid,
		Title:            max(f.Title, g.Title),
		SeenUnpaid:       f.SeenUnpaid || g.SeenUnpaid,
		FirstPaid:        Earliest(f.FirstPaid, g.FirstPaid),
	}
}

// Adjusts returns the order or the charge that an object takes money back from.
// Its ID is empty where there is none, or none is known yet.
func (f Facts) Adjusts() Ref {
	if f.ChargeID != "" {
		return Ref{Kind: Charge, ID: f.ChargeID}
	}
	return Ref{Kind: Order, ID: f.OrderID}
}

// Copy is one sighting of a provider's object.
type Copy struct {
	Ref
	// Version is the provider's own; where it has none, the event's time. A read
	// then leaves it zero, and the ledger dates it by when the read began.
	Version time.Time `json:"version,omitzero"`
	// State is nil in a copy that only adds facts: one nested in another object, or
	// from an event that names its object without showing it.
	State *State `json:"state,omitempty"`
	Facts Facts  `json:"facts,omitzero"`
}

// Customer is a provider's customer, or one sighting of it. Name and Email are
// the only personal details that Paidup keeps outside payloads.
type Customer struct {
	ID string
	// ExternalID is the subject that the provider holds for this customer.
	ExternalID Evidence
	// Version dates Name and Email.
	Version time.Time
	Name    string
	Email   string
}

// Merge returns what is known of the customer after another sighting.
func (c Customer) Merge(d Customer) Customer {
	merged := c
	if cmp.Or(d.Version.Compare(c.Version), cmp.Compare(d.Email, c.Email), cmp.Compare(d.Name, c.Name)) > 0 {
		merged = d
	}
	merged.ID, merged.ExternalID = cmp.Or(c.ID, d.ID), c.ExternalID.Merge(d.ExternalID)
	return merged
}

// Sighting is all that one event or one read shows.
type Sighting struct {
	// Copies start with the object that the event or read is about.
	Copies []Copy
	// Customer has no ID where the provider names none.
	Customer Customer
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earliest returns the earliest of the times that are set, or zero.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
