package paidup

import (
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
)

// PurchaseResult is a purchase, and its owner's entitlements with it.
type PurchaseResult struct {
	Purchase     Purchase
	Entitlements Entitlements
}

// Purchase is a subscription or a one-time order. Its JSON is that of the HTTP
// API. Later releases may add values to its kind, status, reason and attribution.
type Purchase struct {
	// ID is Paidup's own.
	ID         string       `json:"id"`
	Connection string       `json:"connection"`
	Kind       PurchaseKind `json:"kind"`
	// ProviderID, CustomerID and CheckoutID are the provider's ids for the purchase,
	// its buyer and the checkout that made it.
	ProviderID  string              `json:"provider_id"`
	CustomerID  string              `json:"customer_id,omitempty"`
	CheckoutID  string              `json:"checkout_id,omitempty"`
	Subject     string              `json:"subject,omitempty"`
	Attribution PurchaseAttribution `json:"attribution,omitempty"`
	Status      PurchaseStatus      `json:"status"`
	// Test marks an app store's test purchase on a live connection, and Shared one that a family member pays for.
	Test   bool           `json:"test,omitempty"`
	Shared bool           `json:"shared,omitempty"`
	Items  []PurchaseItem `json:"items"`
	// Access is whether it gives access now.
	Access    bool         `json:"access"`
	Reason    AccessReason `json:"reason"`
	StartedAt time.Time    `json:"started_at,omitzero"`
	PeriodEnd time.Time    `json:"period_end,omitzero"`
	// EndsAt is when access ends or ended, and zero where no end is set.
	EndsAt time.Time `json:"ends_at,omitzero"`
	// Next is nil where nothing is due.
	Next *Next `json:"next,omitempty"`
}

// PurchaseItem is one product in a purchase.
type PurchaseItem struct {
	Product string `json:"product"`
	// Price is set where the provider sells a product by several prices.
	Price    string `json:"price,omitempty"`
	Quantity int64  `json:"quantity"`
	// Refunded marks an item that was refunded by itself, and gives nothing.
	Refunded bool `json:"refunded,omitempty"`
	// Empty marks a per-unit item at quantity 0, which gives nothing.
	Empty bool `json:"empty,omitempty"`
	// Plan and Offer are empty where no plan names the product.
	Plan  string `json:"plan,omitempty"`
	Offer string `json:"offer,omitempty"`
}

// PurchaseKind is "subscription" or "order".
type PurchaseKind string

// PurchaseStatus is where a purchase stands. A subscription is "trialing", "active", "past_due",
// "paused", "ended" or "never_paid". An order is "pending", "void", "paid",
// "partially_refunded" or "refunded".
type PurchaseStatus string

// PurchaseAttribution names the evidence of whose a purchase is:
// "assignment", "checkout", "metadata", "external_id", "import" or "license" and,
// at an app store, "store_token", "submission" or "predecessor".
type PurchaseAttribution string

// AccessReason names the rule which gives or denies access: a
// [PurchaseStatus], "scheduled_cancellation", "scheduled_pause", "past_due_grace",
// "lapse_after", "stated_end", "dispute_lost", "term_over", "term_ahead" or "not_seen" and,
// at an app store, "provider_end", "replaced", "test_purchase" or "unconfirmed_expiry".
type AccessReason string

// Next is what will happen if nobody does anything.
type Next struct {
	// What is "renews", "trial_ends", "access_ends" or, for a grant, "grant_ends".
	What string    `json:"what"`
	At   time.Time `json:"at"`
	// Reason is the rule that will end access.
	Reason AccessReason `json:"reason,omitempty"`
	// Purchase or Grant is the ID of what it will happen to.
	Purchase string `json:"purchase,omitempty"`
	Grant    string `json:"grant,omitempty"`
}

func purchaseOf(p ledger.Purchase) Purchase {
	public := Purchase{
		ID: p.ID, Connection: p.Connection, Kind: PurchaseKind(p.Kind),
		ProviderID: p.ProviderID, CustomerID: p.CustomerID, CheckoutID: p.CheckoutID,
		Subject: p.Subject, Attribution: PurchaseAttribution(p.Attribution), Status: PurchaseStatus(p.Status), Test: p.Test, Shared: p.Shared,
		Access: p.Access, Reason: AccessReason(p.Reason), StartedAt: p.StartedAt, PeriodEnd: p.PeriodEnd, EndsAt: p.EndsAt,
	}
	if p.Items != nil {
		public.Items = make([]PurchaseItem, len(p.Items))
	}
	for i, item := range p.Items {
		public.Items[i] = PurchaseItem(item)
	}
	if n := p.Next; n != nil {
		public.Next = &Next{What: n.What, At: n.At, Reason: AccessReason(n.Reason), Purchase: n.Purchase, Grant: n.Grant}
	}
	return public
}
