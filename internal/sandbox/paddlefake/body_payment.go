package paddlefake

import (
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type (
	totals struct {
		Subtotal   int64  `json:"subtotal,string"`
		Tax        int64  `json:"tax,string"`
		Total      int64  `json:"total,string"`
		GrandTotal *int64 `json:"grand_total,string,omitempty"`
	}
	transaction struct {
		sale
		Origin       string             `json:"origin"`
		Subscription *string            `json:"subscription_id"`
		BilledAt     stamp              `json:"billed_at"`
		Payments     []map[string]stamp `json:"payments"`
		Checkout     map[string]string  `json:"checkout"`
		Period       *span              `json:"billing_period"`
		Details      details            `json:"details"`
		Customer     *customer          `json:"customer,omitempty"`
	}
	details struct {
		Totals totals `json:"totals"`
		Lines  []line `json:"line_items"`
		// The SDK wants the list, if only an empty one.
		TaxRates [0]struct{} `json:"tax_rates_used"`
	}
	line struct {
		ID       string   `json:"id"`
		PriceID  string   `json:"price_id"`
		Quantity int64    `json:"quantity"`
		Totals   totals   `json:"totals"`
		Unit     totals   `json:"unit_totals"`
		Product  *product `json:"product"`
	}
)

// A payment with no status is a draft.
var transactionStatuses = map[books.Status]string{"": "draft", books.PastDue: "past_due", books.Paid: "completed", books.Void: "canceled"}

func originOf(p books.Payment) string {
	switch {
	case p.Cause == books.Renew:
		return "subscription_recurring"
	case p.Cause == books.ChangePlan:
		return "subscription_update"
	case p.Minted:
		return "api"
	}
	return "web"
}

func lineID(p books.Payment, place int) string {
	return fmt.Sprintf("txnitm_%s_%d", strings.TrimPrefix(p.ID, "txn_"), place)
}

func transactionOf(p books.Payment) transaction {
	r := recordOf(p.ID, transactionStatuses[p.Status], books.Record{Created: p.Created, Updated: settledAt(p)})
	t := transaction{
		sale: saleOf(r, p.Customer, p.Currency, p.Metadata, p.Items), Origin: originOf(p), BilledAt: stamp(p.Created),
		Payments: []map[string]stamp{{"captured_at": stamp(p.PaidAt)}}, Checkout: map[string]string{"url": PayPage + "?_ptxn=" + r.ID},
	}
	t.Subscription = books.OrNull(p.Subscription.ID)
	t.Details = detailsOf(p)
	if p.Cause == books.ChangePlan {
		t.Period = spanOf(p.Created, p.PeriodEnd)
	} else if t.Subscription != nil {
		t.Period = spanOf(p.PeriodStart, p.PeriodEnd)
	}
	return t
}

func detailsOf(p books.Payment) details {
	d := details{Totals: totals{p.Total - p.Tax, p.Tax, p.Total, &p.Total}}
	for place, i := range p.Items {
		net, tax := p.Share(i.Net()), p.Share(i.Tax())
		count := max(1, i.Quantity)
		unit := totals{net / count, tax / count, net/count + tax/count, nil}
		d.Lines = append(d.Lines, line{lineID(p, place), priceOf(i.Product).ID, i.Quantity, totals{net, tax, net + tax, nil}, unit, productOf(i.Product)})
	}
	return d
}

func settledAt(p books.Payment) time.Time {
	if p.PaidAt.IsZero() {
		return p.Created
	}
	return p.PaidAt
}

type (
	adjustment struct {
		record
		Action       string           `json:"action"`
		Type         string           `json:"type"`
		Transaction  string           `json:"transaction_id"`
		Subscription *string          `json:"subscription_id"`
		CustomerID   string           `json:"customer_id"`
		Currency     string           `json:"currency_code"`
		Totals       totals           `json:"totals"`
		Items        []adjustmentItem `json:"items"`
	}
	adjustmentItem struct {
		LineID string `json:"item_id"`
		Type   string `json:"type"`
		Totals totals `json:"totals"`
	}
)

// adjustmentOf spreads the amount over the items, by their prices.
func adjustmentOf(p books.Payment, r record, action string, amount int64) adjustment {
	split := func(total int64) totals { return totals{p.WithoutTax(total), total - p.WithoutTax(total), total, nil} }
	extent := "partial"
	if amount == p.Total {
		extent = "full"
	}
	a := adjustment{r, action, extent, p.ID, books.OrNull(p.Subscription.ID), p.Customer.ID, strings.ToUpper(p.Currency), split(amount), nil}
	for place, i := range p.Items {
		part := adjustmentItem{lineID(p, place), extent, split((i.Net() + i.Tax()) * amount / books.Total(p.Items))}
		a.Items = append(a.Items, part)
	}
	return a
}

// refundOf has it approved a moment after it was asked for.
func refundOf(p books.Payment, r books.Adjustment) adjustment {
	r.Updated = r.Created.Add(time.Microsecond)
	return adjustmentOf(p, recordOf(r.ID, "approved", r.Record), "refund", r.Amount)
}

// chargebacksOf returns what a dispute shows as: nothing, a chargeback, or that and its reversal.
func chargebacksOf(p books.Payment, d books.Adjustment) []adjustment {
	lost := adjustmentOf(p, recordOf(d.ID, "approved", d.Record), "chargeback", d.Amount)
	switch d.Status {
	case books.Lost:
		return []adjustment{lost}
	case books.Reversed:
		lost.Status, d.Created = "reversed", d.Updated
		return []adjustment{lost, adjustmentOf(p, recordOf(lost.ID+"r", "approved", d.Record), "chargeback_reverse", -d.Amount)}
	default:
		return nil
	}
}
