package polarfake

import (
	"cmp"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type orderBody struct {
	stamps
	counts
	Status               string               `json:"status"`
	Paid                 bool                 `json:"paid"`
	SubtotalAmount       int64                `json:"subtotal_amount"`
	DiscountAmount       int64                `json:"discount_amount"`
	NetAmount            int64                `json:"net_amount"`
	TaxAmount            int64                `json:"tax_amount"`
	TotalAmount          int64                `json:"total_amount"`
	AppliedBalanceAmount int64                `json:"applied_balance_amount"`
	DueAmount            int64                `json:"due_amount"`
	RefundedAmount       int64                `json:"refunded_amount"`
	RefundedTaxAmount    int64                `json:"refunded_tax_amount"`
	RefundableAmount     int64                `json:"refundable_amount"`
	RefundableTaxAmount  int64                `json:"refundable_tax_amount"`
	Currency             string               `json:"currency"`
	BillingReason        string               `json:"billing_reason"`
	BillingName          *string              `json:"billing_name"`
	BillingAddress       null                 `json:"billing_address"`
	InvoiceNumber        string               `json:"invoice_number"`
	IsInvoiceGenerated   bool                 `json:"is_invoice_generated"`
	ReceiptNumber        null                 `json:"receipt_number"`
	CustomerID           string               `json:"customer_id"`
	ProductID            string               `json:"product_id"`
	DiscountID           null                 `json:"discount_id"`
	SubscriptionID       *string              `json:"subscription_id"`
	CheckoutID           *string              `json:"checkout_id"`
	Metadata             books.Metadata       `json:"metadata"`
	CustomFieldData      emptyObject          `json:"custom_field_data"`
	PlatformFeeAmount    int64                `json:"platform_fee_amount"`
	PlatformFeeCurrency  null                 `json:"platform_fee_currency"`
	Customer             customerBody         `json:"customer"`
	Product              productSummary       `json:"product"`
	Discount             null                 `json:"discount"`
	Subscription         *subscriptionSummary `json:"subscription"`
	Items                []itemBody           `json:"items"`
	Description          string               `json:"description"`
}

type itemBody struct {
	stamps
	Label          string `json:"label"`
	Amount         int64  `json:"amount"`
	TaxAmount      int64  `json:"tax_amount"`
	Proration      bool   `json:"proration"`
	ProductPriceID string `json:"product_price_id"`
}

// A stage is how far Polar has got with an order. Each has a version of its own.
type stage int

const (
	pending stage = iota
	bornPaid
	paid
	// final is after the invoice is made, and is what the API shows.
	final
)

const paidAfter, invoicedAfter = time.Microsecond, 2 * time.Microsecond

var reasons = map[books.Verb]string{books.Buy: "purchase", books.Subscribe: "subscription_create", books.Renew: "subscription_cycle", books.ChangePlan: "subscription_update"}

func (v view) orderOf(p books.Payment) orderBody {
	if s, ok := books.Nth(v.Subscriptions, p.Subscription.N); ok {
		return v.orderAt(final, p, &s)
	}
	return v.orderAt(final, p, nil)
}

func (v view) orderAt(at stage, p books.Payment, s *books.Subscription) orderBody {
	item, net, buyer := p.Items[0], p.Total-p.Tax, customerOf(v.customer(p.Customer))
	own := stamps{ID: p.ID, CreatedAt: instant(p.Created)}
	switch {
	case at == pending:
		p.Status = books.PastDue
	case at == paid:
		own.ModifiedAt = instant(p.Updated.Add(paidAfter))
	case at == final && p.Status != books.PastDue:
		own.ModifiedAt = instant(p.Updated.Add(invoicedAfter))
	}
	refunded := p.WithoutTax(p.Refunded())
	body := orderBody{
		stamps: own, Status: p.Standing(), Paid: p.Status == books.Paid,
		SubtotalAmount: net, NetAmount: net, TaxAmount: p.Tax, TotalAmount: p.Total, DueAmount: p.Total,
		RefundedAmount: refunded, RefundedTaxAmount: p.Refunded() - refunded,
		Currency: p.Currency, BillingReason: reasons[p.Cause], BillingName: buyer.BillingName,
		InvoiceNumber: "FAKE-" + p.ID[:8], IsInvoiceGenerated: at == final && p.Status == books.Paid,
		CustomerID: buyer.ID, ProductID: item.ID, SubscriptionID: books.OrNull(p.Subscription.ID), CheckoutID: books.OrNull(p.Checkout.ID),
		Metadata: p.Metadata, Customer: buyer, Product: summaryOfProduct(item.Product), Description: item.Name,
		Items: []itemBody{{
			stamps: stamps{ID: uuidOf("item", p.ID), CreatedAt: own.CreatedAt}, Label: item.Name, Amount: net, TaxAmount: p.Tax,
			Proration: p.Cause == books.ChangePlan, ProductPriceID: priceID(item.Product, "usd"),
		}},
	}
	// Only a checkout that is no trial tells the seats.
	if p.Checkout.N != 0 && p.Total == books.Total(p.Items) {
		body.counts = countsOf(item)
	}
	if body.Paid {
		body.RefundableAmount, body.RefundableTaxAmount = net-refunded, p.Tax-body.RefundedTaxAmount
	}
	if s != nil {
		body.Subscription = new(summaryOf(*s))
	}
	return body
}

type refundBody struct {
	stamps
	Metadata       emptyObject `json:"metadata"`
	Status         string      `json:"status"`
	Reason         string      `json:"reason"`
	Amount         int64       `json:"amount"`
	TaxAmount      int64       `json:"tax_amount"`
	Currency       string      `json:"currency"`
	OrganizationID string      `json:"organization_id"`
	OrderID        string      `json:"order_id"`
	SubscriptionID *string     `json:"subscription_id"`
	CustomerID     string      `json:"customer_id"`
	RevokeBenefits bool        `json:"revoke_benefits"`
	Dispute        null        `json:"dispute"`
}

func refundOf(p books.Payment, r books.Adjustment) refundBody {
	net := p.WithoutTax(r.Amount)
	return refundBody{
		stamps: stampsOf(r.Record), Status: string(r.Status), Reason: "customer_request", Amount: net, TaxAmount: r.Amount - net, Currency: p.Currency,
		OrganizationID: organizationID, OrderID: p.ID, SubscriptionID: books.OrNull(p.Subscription.ID), CustomerID: p.Customer.ID,
	}
}

type disputeBody struct {
	stamps
	Status        string       `json:"status"`
	Resolved      bool         `json:"resolved"`
	Closed        bool         `json:"closed"`
	Amount        int64        `json:"amount"`
	TaxAmount     int64        `json:"tax_amount"`
	Currency      string       `json:"currency"`
	Reason        null         `json:"reason"`
	EvidenceDueBy null         `json:"evidence_due_by"`
	PastDue       bool         `json:"past_due"`
	OrderID       string       `json:"order_id"`
	PaymentID     string       `json:"payment_id"`
	Customer      customerBody `json:"customer"`
	CaseID        null         `json:"case_id"`
}

type dispute struct {
	books.Adjustment
	order *books.Payment
}

var disputeStatuses = map[books.Status]string{books.Open: "needs_response", books.Won: "won", books.Lost: "lost"}

func (v view) disputes() (all []dispute) {
	for i := range v.Payments {
		for _, d := range v.Payments[i].Disputes {
			all = append(all, dispute{d, &v.Payments[i]})
		}
	}
	slices.SortFunc(all, func(a, b dispute) int { return cmp.Compare(a.N, b.N) })
	return all
}

func (v view) disputeOf(d dispute) disputeBody {
	net, closed := d.order.WithoutTax(d.Amount), d.Status != books.Open
	return disputeBody{
		stamps: stampsOf(d.Record), Status: disputeStatuses[d.Status], Resolved: closed, Closed: closed,
		Amount: net, TaxAmount: d.Amount - net, Currency: d.order.Currency,
		OrderID: d.order.ID, PaymentID: uuidOf("payment", d.order.ID), Customer: customerOf(v.customer(d.order.Customer)),
	}
}
