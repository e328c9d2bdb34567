package stripefake

import (
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// billed is what one line of an invoice is for. Its amount is before tax.
type billed struct {
	books.Item
	amount    int64
	from, to  time.Time
	proration bool
}

// billedIn returns an invoice's lines. Stripe credits the old items and charges the new ones
// on lines of their own; the books keep only the difference, so that is one line here.
func billedIn(p books.Payment) (lines []billed) {
	rest := p.Total - p.Tax
	for _, item := range p.Items {
		line := billed{item, p.Share(item.Net()), p.PeriodStart, p.PeriodEnd, false}
		switch p.Cause {
		case books.ChangePlan:
			line.from, line.proration = p.Created, true
		case books.Renew:
			line.amount = item.Net()
		default:
		}
		lines, rest = append(lines, line), rest-line.amount
	}
	if p.Cause != books.Renew || rest == 0 {
		// All that can be left is from rounding.
		lines[0].amount += rest
		return lines
	}
	changes := billed{p.Items[0], rest, p.PeriodStart.AddDate(0, -p.Items[0].Months, 0), p.PeriodStart, true}
	changes.Name = "Changes in the last period"
	return slices.Insert(lines, 0, changes)
}

type (
	invoiceLine struct {
		ID          string           `json:"id"`
		Object      string           `json:"object"`
		Quantity    int64            `json:"quantity"`
		Description string           `json:"description"`
		Amount      int64            `json:"amount"`
		Currency    string           `json:"currency"`
		Period      map[string]stamp `json:"period"`

		// From basil on.
		Parent  *lineParent                  `json:"parent,omitempty"`
		Pricing map[string]map[string]string `json:"pricing,omitempty"`

		// Before basil.
		Type      string `json:"type,omitempty"`
		Price     *price `json:"price,omitempty"`
		Proration *bool  `json:"proration,omitempty"`
	}
	lineParent struct {
		Type      string          `json:"type"`
		Recurring map[string]bool `json:"subscription_item_details"`
		Once      map[string]bool `json:"invoice_item_details"`
	}
)

func invoiceLinesOf(p books.Payment, beforeBasil bool) (rows []books.Row) {
	for i, b := range billedIn(p) {
		line := invoiceLine{
			ID: books.ID("il_", i+1), Object: "line_item", Quantity: b.Quantity, Description: b.Name,
			Amount: b.amount, Currency: p.Currency, Period: map[string]stamp{"start": stamp(b.from), "end": stamp(b.to)},
		}
		details := map[string]bool{"proration": b.proration}
		oldType, parent := "subscription", lineParent{Type: "subscription_item_details", Recurring: details}
		if b.Months == 0 {
			parent = lineParent{Type: "invoice_item_details", Once: details}
		}
		if b.Months == 0 || b.proration {
			oldType = "invoiceitem"
		}
		if beforeBasil {
			line.Type, line.Price, line.Proration = oldType, new(priceOf(b.Product, nil)), &b.proration
		} else {
			priceID, productID := idsOf(b.Product)
			line.Parent, line.Pricing = &parent, map[string]map[string]string{"price_details": {"price": priceID, "product": productID}}
		}
		rows = append(rows, books.Row{ID: line.ID, Show: func() any { return line }})
	}
	return rows
}
