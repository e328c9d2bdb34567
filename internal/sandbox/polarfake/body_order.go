package polarfake

import "slices"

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
	CustomerID           id                   `json:"customer_id"`
	ProductID            string               `json:"product_id"`
	DiscountID           null                 `json:"discount_id"`
	SubscriptionID       id                   `json:"subscription_id"`
	CheckoutID           id                   `json:"checkout_id"`
	Metadata             Metadata             `json:"metadata"`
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
	ProductPriceID id     `json:"product_price_id"`
}

// orderBody shows the customer and the subscription as of the given moment.
func (f *Fake) orderBody(o *order, at instant) orderBody {
	tax, buyer := f.tax(o.net), f.customerBody(asOf(o.customer, at))
	// The one item's id follows from the order's, so that it need not be stored.
	itemID := o.id
	slices.Reverse(itemID[:6])
	body := orderBody{
		stamps: o.stamps(), counts: o.product.counts(o.quantity), Status: o.status, Paid: o.paid(),
		SubtotalAmount: o.net, NetAmount: o.net, TaxAmount: tax, TotalAmount: o.net + tax, DueAmount: max(o.net+tax, 0),
		RefundedAmount: o.refunded(), RefundedTaxAmount: f.tax(o.refunded()), RefundableAmount: o.refundable(),
		Currency: o.product.Currency, BillingReason: o.reason, BillingName: buyer.BillingName,
		InvoiceNumber: "FAKE-" + o.id.String()[:8], IsInvoiceGenerated: o.invoiced,
		CustomerID: buyer.ID, ProductID: o.product.ID, SubscriptionID: o.subscriptionID(), CheckoutID: o.checkoutID,
		Metadata: o.metadata, Customer: buyer, Product: f.productSummary(o.product), Description: o.product.Name,
		Items: []itemBody{{
			stamps: stamps{ID: itemID, CreatedAt: o.createdAt}, Label: o.product.Name, Amount: o.net, TaxAmount: tax,
			Proration: o.reason == "subscription_update", ProductPriceID: o.product.priceID,
		}},
	}
	if o.refundable() > 0 {
		body.RefundableTaxAmount = tax - body.RefundedTaxAmount
	}
	if o.subscription != nil {
		body.Subscription = new(asOf(o.subscription, at).summary())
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
	OrganizationID id          `json:"organization_id"`
	OrderID        id          `json:"order_id"`
	SubscriptionID id          `json:"subscription_id"`
	CustomerID     id          `json:"customer_id"`
	RevokeBenefits bool        `json:"revoke_benefits"`
	Dispute        null        `json:"dispute"`
}

func (f *Fake) refundBody(o *order, r *refund, status string, modifiedAt instant) refundBody {
	return refundBody{
		stamps: stamps{r.id, r.createdAt, modifiedAt}, Status: status, Reason: "customer_request",
		Amount: r.amount, TaxAmount: f.tax(r.amount), Currency: o.product.Currency,
		OrganizationID: f.organizationID, OrderID: o.id, SubscriptionID: o.subscriptionID(), CustomerID: o.customer.id,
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
	OrderID       id           `json:"order_id"`
	PaymentID     id           `json:"payment_id"`
	Customer      customerBody `json:"customer"`
	CaseID        null         `json:"case_id"`
}

func (f *Fake) disputeBody(d *dispute, at instant) disputeBody {
	closed := d.status != NeedsResponse
	return disputeBody{
		stamps: d.stamps(), Status: d.status, Resolved: closed, Closed: closed,
		Amount: d.amount, TaxAmount: f.tax(d.amount), Currency: d.order.product.Currency,
		OrderID: d.order.id, PaymentID: d.paymentID, Customer: f.customerBody(asOf(d.order.customer, at)),
	}
}
