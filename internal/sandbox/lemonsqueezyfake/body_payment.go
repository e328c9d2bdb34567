package lemonsqueezyfake

import (
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// amounts are an order's or an invoice's.
type amounts struct {
	Currency          string `json:"currency"`
	CurrencyRate      string `json:"currency_rate"`
	Subtotal          int64  `json:"subtotal"`
	SubtotalUSD       int64  `json:"subtotal_usd"`
	SubtotalFormatted string `json:"subtotal_formatted"`
	Discount          int64  `json:"discount_total"`
	Tax               int64  `json:"tax"`
	TaxUSD            int64  `json:"tax_usd"`
	TaxFormatted      string `json:"tax_formatted"`
	TaxInclusive      bool   `json:"tax_inclusive"`
	Total             int64  `json:"total"`
	TotalUSD          int64  `json:"total_usd"`
	TotalFormatted    string `json:"total_formatted"`
	RefundedInFull    bool   `json:"refunded"`
	Refunded          int64  `json:"refunded_amount"`
	RefundedUSD       int64  `json:"refunded_amount_usd"`
	RefundedFormatted string `json:"refunded_amount_formatted"`
	RefundedAt        stamp  `json:"refunded_at"`
}

// lastChange is a payment's updated_at, which a lost chargeback moves too.
func lastChange(p books.Payment) books.Record {
	for _, d := range p.Disputes {
		if d.Status == books.Lost {
			p.Updated = d.Updated
		}
	}
	return p.Record
}

// amountsOf also returns the status. A lost chargeback shows as a full refund.
func amountsOf(p books.Payment) (amounts, string) {
	currency, net, refunded := strings.ToUpper(p.Currency), p.Total-p.Tax, p.Refunded()
	if p.Disputed(books.Lost) {
		refunded = p.Total
	}
	format := func(cents int64) string { return fmt.Sprintf("%s%d.%02d", currency, cents/100, cents%100) }
	a := amounts{
		Currency: currency, CurrencyRate: "1.00000000",
		Subtotal: net, SubtotalUSD: net, SubtotalFormatted: format(net),
		Tax: p.Tax, TaxUSD: p.Tax, TaxFormatted: format(p.Tax),
		Total: p.Total, TotalUSD: p.Total, TotalFormatted: format(p.Total),
		Refunded: refunded, RefundedUSD: refunded, RefundedFormatted: format(refunded),
	}
	switch {
	case p.Status == books.Void && p.Cause == books.Buy:
		return a, "failed"
	case p.Status != books.Paid:
		// An unpaid subscription can be reactivated, so its invoice stays open.
		return a, "pending"
	case refunded == 0:
		return a, "paid"
	case refunded < p.Total:
		return a, "partial_refund"
	}
	a.RefundedInFull, a.RefundedAt = true, stamp(lastChange(p).Updated)
	return a, "refunded"
}

type orderItem struct {
	variant
	ID       int   `json:"id"`
	OrderID  int   `json:"order_id"`
	PriceID  int   `json:"price_id"`
	Price    int64 `json:"price"`
	Quantity int64 `json:"quantity"`
	TestMode bool  `json:"test_mode"`
	dated
}

func itemOf(p books.Payment) orderItem {
	item := p.Items[0]
	return orderItem{variantOf(item.Product), p.N, orderBase + p.N, priceBase + item.N, item.Amount, item.Quantity, true, dated{stamp(p.Created), stamp(p.Created)}}
}

// order is the same for a one-time purchase and for a subscription's first payment.
func order(p books.Payment, now time.Time) resource {
	money, status := amountsOf(p)
	return wrap("orders", orderBase+p.N, struct {
		sale
		amounts
		Identifier string    `json:"identifier"`
		Number     int       `json:"order_number"`
		TaxName    string    `json:"tax_name"`
		TaxRate    string    `json:"tax_rate"`
		Item       orderItem `json:"first_order_item"`
	}{
		saleOf(lastChange(p), p.Customer, status, links{"receipt": signedLink("my-orders/"+uuid(p.N), now)}), money, uuid(p.N), p.N, "VAT", "20.00", itemOf(p),
	}, "store", "customer", "order-items", "subscriptions", "license-keys", "discount-redemptions")
}

func invoice(p books.Payment, now time.Time) resource {
	money, status := amountsOf(p)
	reason := map[books.Verb]string{books.Subscribe: "initial", books.Renew: "renewal", books.ChangePlan: "updated"}[p.Cause]
	urls := links{"invoice_url": signedLink(fmt.Sprintf("subscription-invoice/%d", p.N), now)}
	return wrap("subscription-invoices", p.N, struct {
		sale
		amounts
		card
		SubscriptionID int    `json:"subscription_id"`
		BillingReason  string `json:"billing_reason"`
	}{saleOf(lastChange(p), p.Customer, status, urls), money, visa, p.Subscription.N, reason}, "store", "customer", "subscription")
}

func price(p books.Product) resource {
	category := "subscription"
	if p.Amount == 0 {
		category = "lead_magnet"
	} else if p.Months == 0 {
		category = "one_time"
	}
	return wrap("prices", priceBase+p.N, struct {
		VariantID int    `json:"variant_id"`
		Category  string `json:"category"`
		Scheme    string `json:"scheme"`
		UnitPrice int64  `json:"unit_price"`
	}{variantID(p), category, "standard", p.Amount}, "variant")
}
