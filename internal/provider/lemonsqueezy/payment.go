package lemonsqueezy

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// invoicePrefix keeps invoices apart from orders. To Paidup both are orders, but
// each type is numbered from 1.
const invoicePrefix = "invoice:"

// paymentAttributes are an order's or an invoice's.
type paymentAttributes struct {
	Currency string `json:"currency"`
	// Amounts are documented as whole cents, but fractions occur.
	Total    float64 `json:"total"`
	Tax      float64 `json:"tax"`
	Refunded float64 `json:"refunded_amount"`

	OrderItem orderItem `json:"first_order_item"`

	SubscriptionID id     `json:"subscription_id,omitzero"`
	BillingReason  string `json:"billing_reason,omitzero"`
}

type orderItem struct {
	OrderID     id     `json:"order_id"`
	VariantID   id     `json:"variant_id"`
	ProductName string `json:"product_name"`
	// PriceID and Quantity are not documented on an order, and may be absent.
	PriceID  id     `json:"price_id,omitzero"`
	Quantity *int64 `json:"quantity"`
	TestMode *bool  `json:"test_mode"`
}

// A fraudulent order takes the top rung, so that no late "paid" can undo it.
var paymentStatuses = provider.Statuses{
	"pending": billing.Pending, "failed": billing.Void, "void": billing.Void, "paid": billing.Paid,
	"partial_refund": billing.PartiallyRefunded, "partial_refunded": billing.PartiallyRefunded,
	"refunded": billing.Refunded, "fraudulent": billing.Refunded,
}

func (a *attributes) payment() *billing.State {
	cents := func(amount float64) int64 { return int64(math.Round(amount)) }
	state := &billing.State{
		Status: paymentStatuses.Of(a.Status), ProviderStatus: a.Status, StartedAt: a.CreatedAt.UTC(),
		Money: billing.Money{Amount: cents(a.Total), Currency: strings.ToLower(a.Currency)}, Tax: cents(a.Tax), Refunded: cents(a.Refunded),
	}
	// Refunds in parts can add up to the whole. An order of 0 has had none.
	if held := state.Status == billing.Paid || state.Status == billing.PartiallyRefunded; held && state.Refunded > 0 {
		state.Status = billing.PartiallyRefunded
		if state.Money.Amount > 0 && state.Refunded >= state.Money.Amount {
			state.Status = billing.Refunded
		}
	}
	return state
}

// order completes an order's copy. Every subscription begins with an order that
// looks like any other, so only a made-up one is known to be one-time.
func (a *attributes) order(c billing.Copy) []billing.Copy {
	c.Kind, c.State = billing.Order, a.payment()
	c.State.Items, c.State.Lacks = items(a.OrderItem.VariantID, a.OrderItem.Quantity)
	if a.OrderItem.VariantID == "" {
		c.State.Items, c.State.Lacks = nil, billing.LacksItems
	}
	c.Facts.Title = fmt.Sprintf("%.200s", a.OrderItem.ProductName)
	if billing.MadeUp(c.ID) {
		c.Facts.Billing = billing.OneTime
	}
	return []billing.Copy{c}
}

// invoice completes an invoice's copy. The initial one is the same money as the
// subscription's first order, so it only adds facts to the subscription.
func (a *attributes) invoice(c billing.Copy) ([]billing.Copy, error) {
	if c.ID == "" || a.SubscriptionID == "" {
		return nil, errors.New("the invoice has no usable id or subscription")
	}
	subscription := billing.Copy{Ref: billing.Ref{Kind: billing.Subscription, ID: string(a.SubscriptionID)}, Facts: c.Facts}
	if a.BillingReason == "initial" {
		return []billing.Copy{subscription}, nil
	}
	subscription.Facts.LastPaid = a.paidAt()
	c.Kind, c.ID, c.State = billing.Order, invoicePrefix+c.ID, a.payment()
	c.Facts.Billing, c.Facts.SubscriptionID = billing.Recurring, subscription.ID
	return []billing.Copy{c, subscription}, nil
}

// paidAt is when an invoice was paid, or zero. Only its last change tells, so after a
// refund nothing does.
func (a *attributes) paidAt() time.Time {
	if a.payment().Status != billing.Paid || a.Total <= 0 {
		return time.Time{}
	}
	return a.version()
}
