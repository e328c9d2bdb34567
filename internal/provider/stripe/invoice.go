package stripe

import (
	"cmp"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type invoice struct {
	ID          string  `json:"id"`
	Status      string  `json:"status"`
	Reason      string  `json:"billing_reason"`
	Created     seconds `json:"created"`
	Transitions struct {
		PaidAt seconds `json:"paid_at"`
	} `json:"status_transitions"`

	Customer link   `json:"customer"`
	Email    string `json:"customer_email"`
	Name     string `json:"customer_name"`

	Currency string            `json:"currency"`
	Total    *int64            `json:"total"`
	Due      int64             `json:"amount_due"`
	Paid     int64             `json:"amount_paid"`
	Lines    list[invoiceLine] `json:"lines"`

	// From basil on. Payments are there only where they are expanded.
	Parent struct {
		Details subscriptionDetails `json:"subscription_details"`
	} `json:"parent"`
	Taxes []struct {
		Amount int64 `json:"amount"`
	} `json:"total_taxes"`
	Payments list[invoicePayment] `json:"payments"`

	// Before basil.
	Subscription  link                `json:"subscription"`
	Details       subscriptionDetails `json:"subscription_details"`
	Tax           int64               `json:"tax"`
	PaymentIntent link                `json:"payment_intent"`
}

// invoiceLine has its price and its type in the line itself before basil.
type invoiceLine struct {
	line
	Type      string `json:"type"`
	Amount    int64  `json:"amount"`
	Proration bool   `json:"proration"`
	Parent    struct {
		Type string `json:"type"`
		Item struct {
			Proration bool `json:"proration"`
		} `json:"invoice_item_details"`
	} `json:"parent"`
	Pricing struct {
		Details struct {
			Price   link `json:"price"`
			Product link `json:"product"`
		} `json:"price_details"`
	} `json:"pricing"`
}

// oneTime is true of an invoice item, unless it is a credit, or a proration of a recurring price.
func (l invoiceLine) oneTime() bool {
	return (l.Type == "invoiceitem" || l.Parent.Type == "invoice_item_details") &&
		l.Amount >= 0 && !l.Proration && !l.Parent.Item.Proration && l.Price.Recurring == nil
}

type subscriptionDetails struct {
	Subscription link `json:"subscription"`
	// Metadata is the subscription's, as it was when the invoice was made.
	Metadata provider.Metadata `json:"metadata"`
}

type invoicePayment struct {
	Invoice link  `json:"invoice"`
	Paid    int64 `json:"amount_paid"`
	Payment struct {
		Intent link `json:"payment_intent"`
	} `json:"payment"`
	Currency string `json:"currency"`
}

var invoiceStatuses = provider.Statuses{
	"draft": billing.Pending, "open": billing.Pending, "paid": billing.Paid, "void": billing.Void, "uncollectible": billing.Void,
}

// Translate passes over an invoice that is no subscription's. That of a one-time
// purchase is the same money as its session, and must not get a second receipt.
func (v *invoice) Translate(in provider.Reading) billing.Observation {
	subscriptionID := cmp.Or(v.Parent.Details.Subscription.ID, v.Subscription.ID)
	if subscriptionID == "" {
		return billing.Observation{Customer: billing.Customer{ID: v.Customer.ID}}
	}
	metadata := v.Parent.Details.Metadata
	if metadata == nil {
		metadata = v.Details.Metadata
	}
	owner := marks(metadata, in)
	// Any word of the subscription's own is newer.
	owner.CustomerID, owner.Metadata.Version = v.Customer.ID, time.Time{}
	// With a delayed method a subscription is active before its money arrives, and
	// stays so if it never does.
	owner.FirstPaymentVoid, owner.LastPaid = v.first() && v.Status == "void", v.paidAt()

	facts := billing.Facts{CustomerID: v.Customer.ID, Billing: billing.Recurring, SubscriptionID: subscriptionID, RefundsApart: true}
	facts.FirstPaid = v.Transitions.PaidAt.time()
	if len(v.Lines.Data) > 0 {
		facts.Title = fmt.Sprintf("%.200s", v.Lines.Data[len(v.Lines.Data)-1].Description)
	}
	state := v.payment()
	state.Items, state.Lacks = v.oneTimeItems()
	if len(state.Items) > 0 {
		facts.Billing, facts.Reference, facts.Metadata, facts.MetadataInvalid = billing.WithSubscription, owner.Reference, owner.Metadata, owner.MetadataInvalid
	}
	copies := []billing.Copy{
		{Ref: billing.Ref{Kind: billing.Order, ID: v.ID}, Version: in.EventTime, State: state, Facts: facts},
		{Ref: billing.Ref{Kind: billing.Subscription, ID: subscriptionID}, Facts: owner},
	}
	copies = append(copies, chargeOf(v.PaymentIntent, v.ID)...)
	for _, p := range v.Payments.Data {
		copies = append(copies, chargeOf(p.Payment.Intent, v.ID)...)
	}
	return billing.Observation{Customer: billing.Customer{ID: v.Customer.ID, Version: v.Created.time(), Name: v.Name, Email: v.Email}, Copies: copies}
}

func (v *invoice) first() bool { return v.Reason == "subscription_create" }

// paidAt is zero where the invoice is not paid, or asked for nothing. Credit pays too.
func (v *invoice) paidAt() time.Time {
	if v.Status != "paid" || max(*cmp.Or(v.Total, &v.Paid), v.Paid) <= 0 {
		return time.Time{}
	}
	return v.Transitions.PaidAt.time()
}

// oneTimeItems are the one-time prices of a subscription's checkout, which stand on its
// first invoice and nowhere else.
func (v *invoice) oneTimeItems() ([]billing.Item, billing.Gap) {
	once := list[line]{HasMore: v.Lines.HasMore}
	for _, l := range v.Lines.Data {
		l.Price.ID, l.Price.Product.ID = cmp.Or(l.Pricing.Details.Price.ID, l.Price.ID), cmp.Or(l.Pricing.Details.Product.ID, l.Price.Product.ID)
		if l.oneTime() && l.Price.ID != "" {
			once.Data = append(once.Data, l.line)
		}
	}
	if !v.first() || len(once.Data) == 0 && !once.HasMore {
		return nil, ""
	}
	return itemsOf(once)
}

func (v *invoice) payment() *billing.State {
	amount, tax := v.Due, v.Tax
	if v.Status == "paid" {
		amount = v.Paid
	}
	for _, t := range v.Taxes {
		tax += t.Amount
	}
	return &billing.State{
		Status: invoiceStatuses.Of(v.Status), ProviderStatus: v.Status, Final: v.Status == "void",
		StartedAt: cmp.Or(v.Transitions.PaidAt, v.Created).time(),
		// The customer's balance and any credit notes make up the difference.
		Money: billing.Money{Amount: amount, Currency: v.Currency}, Tax: tax, Credit: *cmp.Or(v.Total, &amount) - amount,
	}
}
