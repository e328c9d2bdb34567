package paidup

import (
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
)

// PurchaseResult is a purchase, and its owner's entitlements with it.
type PurchaseResult struct {
	Purchase     Purchase
	Entitlements Entitlements
}

// Purchase is a subscription or a one-time order. Its JSON is that of the HTTP
// API. Later releases may add values to its kind, status, reason and attribution.
//
//	ID          string // Paidup's own
//	Connection  string
//	Kind        PurchaseKind
//	ProviderID  string
//	CustomerID  string // the provider's id for the buyer
//	CheckoutID  string // the provider's id for the checkout that made it
//	Subject     string
//	Attribution PurchaseAttribution
//	Status      PurchaseStatus
//	Items       []PurchaseItem
//	Access      bool // whether it gives access now
//	Reason      AccessReason
//	StartedAt   time.Time
//	PeriodEnd   time.Time
//	EndsAt      time.Time // when access ends or ended; zero where no end is set
//	Next        *Next     // nil where nothing is due
type Purchase = ledger.Purchase

// PurchaseItem is one product in a purchase.
//
//	Product  string
//	Price    string // where the provider sells a product by several prices
//	Quantity int64
//	Refunded bool   // it was refunded by itself, and gives nothing
//	Empty    bool   // it is per unit and its quantity is 0, so it gives nothing
//	Plan     string // empty where no plan names the product
//	Offer    string
type PurchaseItem = ledger.Item

// PurchaseKind is a string: "subscription" or "order".
type PurchaseKind = billing.Kind

// PurchaseStatus is a string. A subscription is "trialing", "active", "past_due",
// "paused", "ended" or "never_paid". An order is "pending", "void", "paid",
// "partially_refunded" or "refunded".
type PurchaseStatus = billing.Status

// PurchaseAttribution is a string that names the evidence of whose a purchase is:
// "assignment", "checkout", "metadata", "external_id" or "import".
type PurchaseAttribution = billing.Attribution

// AccessReason is a string that names the rule which gives or denies access: a
// [PurchaseStatus], "scheduled_cancellation", "scheduled_pause", "past_due_grace",
// "lapse_after", "stated_end", "dispute_lost" or "not_seen".
type AccessReason = billing.Reason

// Next is what will happen if nobody does anything.
//
//	What     string // "renews", "trial_ends", "access_ends" or, for a grant, "grant_ends"
//	At       time.Time
//	Reason   AccessReason // the rule that will end access
//	Purchase string       // the ID of the purchase, or
//	Grant    string       // that of the grant
type Next = ledger.Next
