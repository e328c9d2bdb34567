package billing

import (
	"cmp"
	"time"
)

// Billing says what an order paid for.
type Billing string

// The zero Billing means that nobody has said yet.
const (
	OneTime   Billing = "one_time"
	Recurring Billing = "recurring"
	// WithSubscription is a subscription's payment that bought one-time items too. It
	// overrules Recurring, since a copy may show only some of an order's lines.
	WithSubscription Billing = "with_subscription"
)

// Once reports whether an order's items were bought once and for all.
func (b Billing) Once() bool { return b == OneTime || b == WithSubscription }

// Facts are what stays true of an object once any copy has said it, however
// old or nested that copy is. A copy that lacks a fact removes nothing.
type Facts struct {
	// CustomerID alone can change, which Object.Merge sees to.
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
	// LastPaid is a subscription's newest payment, from a provider that does not date a
	// failed renewal. PaymentsChecked is the start of the last period in which a read
	// looked for one.
	LastPaid        time.Time `json:"last_paid,omitzero"`
	PaymentsChecked time.Time `json:"payments_checked,omitzero"`
	// Metadata is the subject that the seller's own metadata key names.
	Metadata Evidence `json:"metadata,omitzero"`
	// MetadataInvalid marks a value under that key which is no valid subject.
	MetadataInvalid bool `json:"metadata_invalid,omitempty"`

	StoreFacts

	// Title is the name of what an order sold, for its receipt.
	Title string `json:"title,omitempty"`
	// SeenUnpaid and FirstPaid, the version of its earliest paid copy, date an
	// order's payment. Merge derives them from the copies' states. A provider that
	// dates payments itself sets FirstPaid, since a read may come long after. An event
	// that says that the wait has just ended sets SeenUnpaid, since the unpaid copy may be lost.
	SeenUnpaid bool      `json:"seen_unpaid,omitempty"`
	FirstPaid  time.Time `json:"first_paid,omitzero"`
}

// merge takes the greater of two values that should never differ, so that even
// a contradiction ends the same in every order. "recurring" sorts after
// "one_time": a payment must never turn into a lifetime purchase.
func (f Facts) merge(g Facts) Facts {
	return Facts{
		CheckoutID:       max(f.CheckoutID, g.CheckoutID),
		Reference:        max(f.Reference, g.Reference),
		Billing:          max(f.Billing, g.Billing),
		SubscriptionID:   max(f.SubscriptionID, g.SubscriptionID),
		OrderID:          max(f.OrderID, g.OrderID),
		ChargeID:         max(f.ChargeID, g.ChargeID),
		RefundsApart:     f.RefundsApart || g.RefundsApart,
		ImportedFrom:     max(f.ImportedFrom, g.ImportedFrom),
		FirstPaymentVoid: f.FirstPaymentVoid || g.FirstPaymentVoid,
		LastPaid:         later(f.LastPaid, g.LastPaid),
		PaymentsChecked:  later(f.PaymentsChecked, g.PaymentsChecked),
		Metadata:         f.Metadata.Merge(g.Metadata),
		MetadataInvalid:  f.MetadataInvalid || g.MetadataInvalid,
		StoreFacts:       f.StoreFacts.merge(g.StoreFacts),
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

// Origin returns the subscription that this one continues, at this provider or another, or "".
func (f Facts) Origin() string { return cmp.Or(f.ImportedFrom, f.Follows) }
