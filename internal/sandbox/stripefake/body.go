package stripefake

import (
	"slices"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// shownItems is how many items an object shows before "has_more".
const shownItems = 3

// stamp is a Unix time, or null.
type stamp time.Time

func (s stamp) MarshalJSON() ([]byte, error) {
	if time.Time(s).IsZero() {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, time.Time(s).Unix(), 10), nil
}

type head struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Livemode bool   `json:"livemode"`
	Created  stamp  `json:"created"`
}

func headOf(object string, r books.Record) head { return head{r.ID, object, false, stamp(r.Created)} }

// stocked returns the record of something that the account has always had.
func stocked(id string) books.Record {
	return books.Record{Ref: books.Ref{ID: id}, Created: time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)}
}

type list struct {
	Object  string `json:"object"`
	URL     string `json:"url"`
	Data    []any  `json:"data"`
	HasMore bool   `json:"has_more"`
}

func firstOf(path string, rows []books.Row) *list {
	shown, more := books.Page(rows, nil, time.Time{}, "", shownItems)
	return &list{"list", "/v1/" + path, shown, more}
}

type (
	product struct {
		head
		Name    string `json:"name"`
		Active  bool   `json:"active"`
		TaxCode string `json:"tax_code"`
	}
	price struct {
		head
		Active   bool   `json:"active"`
		Product  any    `json:"product"`
		Type     string `json:"type"`
		Scheme   string `json:"billing_scheme"`
		Currency string `json:"currency"`
		rate
		Recurring *recurring `json:"recurring"`
		TiersMode *string    `json:"tiers_mode"`
		Tiers     []tier     `json:"tiers,omitempty"`
	}
	rate struct {
		Amount  *int64  `json:"unit_amount"`
		Decimal *string `json:"unit_amount_decimal"`
	}
	tier struct {
		rate
		UpTo *int64 `json:"up_to"`
	}
	recurring struct {
		Interval string `json:"interval"`
		Count    int    `json:"interval_count"`
		Usage    string `json:"usage_type"`
	}
)

func rateOf(amount int64) rate { return rate{&amount, new(strconv.FormatInt(amount, 10))} }

func productOf(p books.Product) product {
	_, id := idsOf(p)
	return product{headOf("product", stocked(id)), p.Name, true, "txcd_10103001"}
}

func priceOf(p books.Product, expand []string) price {
	priceID, productID := idsOf(p)
	shown := price{
		head: headOf("price", stocked(priceID)), Active: p.OnSale(), Product: productID, Type: "one_time", Scheme: "per_unit", Currency: "usd", rate: rateOf(p.Amount),
	}
	if p.Months > 0 {
		interval, count := p.Interval()
		shown.Type, shown.Recurring = "recurring", &recurring{interval, count, "licensed"}
	}
	if len(p.Tiers) > 0 {
		shown.Scheme, shown.rate, shown.TiersMode = "tiered", rate{}, new("volume")
	}
	if p.Graduated {
		shown.TiersMode = new("graduated")
	}
	for i := 0; i < len(p.Tiers) && slices.Contains(expand, "tiers"); i++ {
		shown.Tiers = append(shown.Tiers, tier{rateOf(p.Tiers[i].Amount), books.OrNull(p.Tiers[i].Max)})
	}
	if slices.Contains(expand, "product") {
		shown.Product = productOf(p)
	}
	return shown
}

type period struct {
	Start stamp `json:"current_period_start"`
	End   stamp `json:"current_period_end"`
}

var lineObjects = map[string]string{"si_": "subscription_item", "li_": "item"}

// linesOf returns a subscription's or a session's items.
func linesOf(prefix string, items []books.Item, during *period) (rows []books.Row) {
	for i, item := range items {
		line := struct {
			ID          string `json:"id"`
			Object      string `json:"object"`
			Price       price  `json:"price"`
			Quantity    int64  `json:"quantity"`
			Description string `json:"description"`
			*period
		}{books.ID(prefix, i+1), lineObjects[prefix], priceOf(item.Product, nil), item.Quantity, item.Name, during}
		rows = append(rows, books.Row{ID: line.ID, Show: func() any { return line }})
	}
	return rows
}

var subscriptionStatuses = map[books.Status]string{books.Trialing: "trialing", books.Active: "active", books.PastDue: "past_due", books.Paused: "paused", books.Ended: "canceled"}

func periodOf(s books.Subscription) *period { return &period{stamp(s.PeriodStart), stamp(s.PeriodEnd)} }

func (d *dialect) subscriptionOf(s books.Subscription, beforeBasil bool) any {
	items := "subscription_items?subscription=" + s.ID
	shown := struct {
		head
		*period
		Status        string         `json:"status"`
		Customer      string         `json:"customer"`
		Currency      string         `json:"currency"`
		Metadata      books.Metadata `json:"metadata"`
		Items         *list          `json:"items"`
		StartDate     stamp          `json:"start_date"`
		TrialEnd      stamp          `json:"trial_end"`
		LatestInvoice string         `json:"latest_invoice"`
		CancelAt      stamp          `json:"cancel_at"`
		AtPeriodEnd   bool           `json:"cancel_at_period_end"`
		CanceledAt    stamp          `json:"canceled_at"`
		EndedAt       stamp          `json:"ended_at"`
	}{
		head: headOf("subscription", s.Record), Status: subscriptionStatuses[s.Status], Customer: s.Customer.ID, Currency: s.Currency, Metadata: s.Metadata,
		Items: firstOf(items, linesOf("si_", s.Items, periodOf(s))), StartDate: stamp(s.Created), TrialEnd: stamp(s.TrialEnd), LatestInvoice: s.LastPayment.ID,
	}
	if beforeBasil {
		shown.period, shown.Items = periodOf(s), firstOf(items, linesOf("si_", s.Items, nil))
	}
	switch {
	case s.Status == books.Ended:
		shown.CanceledAt, shown.EndedAt = stamp(s.StatusAt), stamp(s.StatusAt)
	case s.Scheduled != books.Cancel:
	case beforeBasil:
		shown.CanceledAt, shown.AtPeriodEnd = stamp(s.ScheduledAt), true
	default:
		// In the flexible billing mode, the portal sets the date and leaves the flag.
		shown.CanceledAt, shown.CancelAt, shown.AtPeriodEnd = stamp(s.ScheduledAt), stamp(s.PeriodEnd), d.flagged[s.ID]
	}
	return shown
}
