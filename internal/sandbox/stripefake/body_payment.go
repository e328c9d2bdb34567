package stripefake

import (
	"slices"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// intentOf returns nil where nothing was charged.
func intentOf(p books.Payment) *string {
	if p.Total == 0 {
		return nil
	}
	return new("pi_" + p.Serial)
}

func (d *dialect) customerOf(p books.Payment) *string {
	if d.Guests && p.Cause == books.Buy {
		return nil
	}
	return new(p.Customer.ID)
}

type session struct {
	head
	Mode          string            `json:"mode"`
	Status        string            `json:"status"`
	PaymentStatus string            `json:"payment_status"`
	URL           *string           `json:"url"`
	ExpiresAt     stamp             `json:"expires_at"`
	Metadata      books.Metadata    `json:"metadata"`
	Customer      *string           `json:"customer"`
	Buyer         map[string]string `json:"customer_details"`
	Subscription  *string           `json:"subscription"`
	Invoice       *string           `json:"invoice"`
	Intent        any               `json:"payment_intent"`
	Currency      string            `json:"currency"`
	Total         int64             `json:"amount_total"`
	Details       map[string]int64  `json:"total_details"`
	Lines         *list             `json:"line_items,omitempty"`
}

var intentStatuses = map[books.Status]string{books.Pending: "processing", books.Paid: "succeeded", books.Void: "requires_payment_method"}

func (d *dialect) sessionOf(p books.Payment, expand []string) session {
	s := session{
		head: head{p.Checkout.ID, "checkout.session", false, stamp(p.Created)}, Mode: "payment", Status: "complete", PaymentStatus: "paid",
		Metadata: p.Metadata, Customer: d.customerOf(p), Buyer: map[string]string{"email": p.Customer.Email, "name": p.Customer.Name},
		Intent: intentOf(p), Currency: p.Currency, Total: p.Total, Details: map[string]int64{"amount_tax": p.Tax},
	}
	switch {
	case p.Status != books.Paid:
		s.PaymentStatus = "unpaid"
	case p.Total == 0:
		s.PaymentStatus = "no_payment_required"
	}
	switch {
	case p.Cause == books.Subscribe:
		s.Mode, s.Subscription, s.Invoice, s.Intent = "subscription", new(p.Subscription.ID), new(p.ID), nil
	case slices.Contains(expand, "payment_intent") && p.Total > 0:
		s.Intent = map[string]string{"id": *intentOf(p), "status": intentStatuses[p.Status], "client_secret": books.LinkSecret}
	case slices.Contains(expand, "payment_intent.latest_charge") && p.Total > 0:
		s.Intent = map[string]any{"id": *intentOf(p), "status": intentStatuses[p.Status], "latest_charge": d.chargeOf(p)}
	}
	if slices.Contains(expand, "line_items") {
		s.Lines = firstOf(sessions+"/"+s.ID+"/line_items", linesOf("li_", p.Items, nil))
	}
	return s
}

var invoiceStatuses = map[books.Status]string{books.PastDue: "open", books.Paid: "paid", books.Void: "uncollectible"}

var reasons = map[books.Verb]string{books.Subscribe: "subscription_create", books.Renew: "subscription_cycle", books.ChangePlan: "subscription_update"}

func invoiceOf(p books.Payment, beforeBasil bool, expand []string) any {
	type details struct {
		Subscription string         `json:"subscription,omitempty"`
		Metadata     books.Metadata `json:"metadata"`
	}
	shown := struct {
		head
		Status      string           `json:"status"`
		Reason      string           `json:"billing_reason"`
		Transitions map[string]stamp `json:"status_transitions"`
		Customer    string           `json:"customer"`
		Email       string           `json:"customer_email"`
		Name        string           `json:"customer_name"`
		Currency    string           `json:"currency"`
		Subtotal    int64            `json:"subtotal"`
		Total       int64            `json:"total"`
		Due         int64            `json:"amount_due"`
		Paid        int64            `json:"amount_paid"`
		Hosted      string           `json:"hosted_invoice_url"`
		Lines       *list            `json:"lines"`

		Parent   map[string]details `json:"parent,omitempty"`
		Taxes    []map[string]int64 `json:"total_taxes,omitempty"`
		Payments *list              `json:"payments,omitempty"`

		Subscription string   `json:"subscription,omitempty"`
		Details      *details `json:"subscription_details,omitempty"`
		Tax          int64    `json:"tax,omitempty"`
		Intent       *string  `json:"payment_intent,omitempty"`
	}{
		head: headOf("invoice", p.Record), Status: invoiceStatuses[p.Status], Reason: reasons[p.Cause],
		Transitions: map[string]stamp{"paid_at": stamp(p.PaidAt)}, Customer: p.Customer.ID, Email: p.Customer.Email, Name: p.Customer.Name,
		Currency: p.Currency, Subtotal: p.Total - p.Tax, Total: p.Total, Due: p.Total, Hosted: p.InvoiceURL, Lines: firstOf("invoices/"+p.ID+"/lines", invoiceLinesOf(p, beforeBasil)),
	}
	if p.Status == books.Paid {
		shown.Paid = p.Total
	}
	if subscription := p.Subscription.ID; beforeBasil {
		shown.Subscription, shown.Details, shown.Tax, shown.Intent = subscription, &details{Metadata: p.Metadata}, p.Tax, intentOf(p)
	} else {
		shown.Parent, shown.Taxes = map[string]details{"subscription_details": {subscription, p.Metadata}}, []map[string]int64{{"amount": p.Tax}}
	}
	if slices.Contains(expand, "payments") && p.Total > 0 {
		shown.Payments = &list{"list", "/v1/invoice_payments", []any{invoicePaymentOf(p)}, false}
	}
	return shown
}

func invoicePaymentOf(p books.Payment) any {
	return struct {
		head
		Invoice  string            `json:"invoice"`
		Paid     int64             `json:"amount_paid"`
		Currency string            `json:"currency"`
		Payment  map[string]string `json:"payment"`
	}{head{"inpay_" + p.Serial, "invoice_payment", false, stamp(p.Created)}, p.ID, p.Total, p.Currency, map[string]string{"type": "payment_intent", "payment_intent": "pi_" + p.Serial}}
}

// movement is what charges, refunds and disputes have in common.
type movement struct {
	head
	Status   string  `json:"status"`
	Intent   *string `json:"payment_intent"`
	Amount   int64   `json:"amount"`
	Currency string  `json:"currency"`
}

func (d *dialect) chargeOf(p books.Payment) any {
	return struct {
		movement
		Customer *string           `json:"customer"`
		Buyer    map[string]string `json:"billing_details"`
		Refunded int64             `json:"amount_refunded"`
		InFull   bool              `json:"refunded"`
		Receipt  string            `json:"receipt_url"`
	}{
		movement{head{"ch_" + p.Serial, "charge", false, stamp(p.Created)}, "succeeded", intentOf(p), p.Total, p.Currency}, d.customerOf(p),
		map[string]string{"email": p.Customer.Email, "name": p.Customer.Name}, p.Refunded(), p.Refunded() == p.Total, p.InvoiceURL,
	}
}

func refundOf(p books.Payment, r books.Adjustment) movement {
	return movement{headOf("refund", r.Record), string(r.Status), intentOf(p), r.Amount, p.Currency}
}

var disputeStatuses = map[books.Status]string{books.Open: "needs_response", books.Won: "won", books.Lost: "lost", books.Reversed: "won"}

// disputeOf names no customer, yet describes the buyer.
func disputeOf(p books.Payment, d books.Adjustment) any {
	return struct {
		movement
		Evidence map[string]string `json:"evidence"`
	}{
		movement{headOf("dispute", d.Record), disputeStatuses[d.Status], intentOf(p), d.Amount, p.Currency},
		map[string]string{"customer_name": p.Customer.Name, "customer_email_address": p.Customer.Email, "customer_purchase_ip": "203.0.113.7"},
	}
}
