package billing

import (
	"cmp"
	"slices"
	"time"
)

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

// Unpaid reports whether a purchase in this status has never been paid for, nor given access.
func (s Status) Unpaid() bool { return s == Pending || s == Void || s == NeverPaid }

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
	EndsAt time.Time `json:"ends_at,omitzero"`
	// RunsOut marks an EndsAt that nobody asked for, such as a prepaid plan's.
	RunsOut   bool      `json:"runs_out,omitempty"`
	PausesAt  time.Time `json:"pauses_at,omitzero"`
	PastDueAt time.Time `json:"past_due_at,omitzero"`
	// ServedUntil is where the provider itself ends access under this status, as with its own
	// grace. It is no cancellation: the subscription can come back.
	ServedUntil time.Time `json:"served_until,omitzero"`
	// CollectionPaused marks a subscription that runs on without being charged. It decides nothing.
	CollectionPaused bool `json:"collection_paused,omitempty"`
	// Rate is a subscription's recurring amount, currency and interval.
	Rate Rate `json:"rate,omitzero"`

	// Money is what an order charged, or what a refund or dispute takes back.
	Money Money `json:"money,omitzero"`
	// Tax is that of an order's whole bill.
	Tax int64 `json:"tax,omitempty"`
	// Credit is the part of an order's bill that the customer's balance paid. It is
	// negative where Money also paid an earlier debt.
	Credit int64 `json:"credit,omitempty"`
	// Refunded is an order's own running total of its refunds.
	Refunded int64 `json:"refunded,omitempty"`
	// Units counts the same by quantity, where the provider does: an order's own total, or what a refund takes back.
	Units int64 `json:"units,omitempty"`
	// Lines is what a refund takes back of each item, where the provider says.
	Lines []Line `json:"lines,omitempty"`
}

// Equal reports whether two states say the same. It passes over what only a receipt, a billing
// page or an explanation shows, which states stored by the first release have only in part.
func (s State) Equal(t State) bool {
	s.Tax, s.Credit, s.CollectionPaused, s.Rate = t.Tax, t.Credit, t.CollectionPaused, t.Rate
	return s.Final == t.Final && compareContent(s, t) == 0
}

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
		compareBool(s.RunsOut, t.RunsOut),
		s.PausesAt.Compare(t.PausesAt),
		s.PastDueAt.Compare(t.PastDueAt),
		s.ServedUntil.Compare(t.ServedUntil),
		cmp.Compare(s.Refunded, t.Refunded),
		cmp.Compare(s.Units, t.Units),
		cmp.Compare(s.Money.Amount, t.Money.Amount),
		cmp.Compare(s.Tax, t.Tax),
		cmp.Compare(s.Credit, t.Credit),
		cmp.Compare(s.Money.Currency, t.Money.Currency),
		cmp.Compare(s.Status, t.Status),
		cmp.Compare(s.ProviderStatus, t.ProviderStatus),
		compareBool(s.CollectionPaused, t.CollectionPaused),
		compareRates(s.Rate, t.Rate),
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
