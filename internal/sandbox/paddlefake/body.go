package paddlefake

import (
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// stamp is a time, or null.
type stamp time.Time

func (s stamp) MarshalJSON() ([]byte, error) {
	if time.Time(s).IsZero() {
		return []byte("null"), nil
	}
	return time.Time(s).UTC().MarshalJSON()
}

type record struct {
	ID        string `json:"id"`
	Status    string `json:"status"`
	CreatedAt stamp  `json:"created_at"`
	UpdatedAt stamp  `json:"updated_at"`
}

func recordOf(id, status string, r books.Record) record {
	return record{id, status, stamp(r.Created), stamp(r.Updated)}
}

type customer struct {
	record
	Name  string `json:"name"`
	Email string `json:"email"`
}

func customerOf(c books.Customer) *customer {
	return &customer{recordOf(c.ID, "active", c.Record), c.Name, c.Email}
}

// maxQuantity is the most of any price on sale.
const maxQuantity = 999

type (
	product struct {
		record
		Name string `json:"name"`
	}
	price struct {
		record
		ProductID string            `json:"product_id"`
		Product   *product          `json:"product,omitempty"`
		Cycle     *cycle            `json:"billing_cycle"`
		Unit      map[string]string `json:"unit_price"`
		Quantity  map[string]int    `json:"quantity"`
	}
	cycle struct {
		Interval  string `json:"interval"`
		Frequency int    `json:"frequency"`
	}
	item struct {
		// Status is "active" whatever becomes of the subscription.
		Status   string `json:"status"`
		Quantity int64  `json:"quantity"`
		Price    price  `json:"price"`
	}
)

func productOf(p books.Product) *product {
	_, id := idsOf(p)
	return &product{record{ID: id, Status: "active"}, p.Name}
}

func priceOf(p books.Product) price {
	priceID, productID := idsOf(p)
	shown := price{
		record: record{ID: priceID, Status: "active"}, ProductID: productID,
		Unit: map[string]string{"amount": string(books.JSON(p.Amount)), "currency_code": "USD"}, Quantity: map[string]int{"minimum": 1, "maximum": maxQuantity},
	}
	if !p.OnSale() {
		shown.Status = "archived"
	}
	if p.Months > 0 {
		shown.Cycle = &cycle{"month", p.Months}
	}
	return shown
}

// sale is what subscriptions and transactions have in common.
type sale struct {
	record
	CustomerID *string        `json:"customer_id"`
	Currency   string         `json:"currency_code"`
	CustomData books.Metadata `json:"custom_data"`
	Items      []item         `json:"items"`
}

func saleOf(r record, c books.Customer, currency string, customData books.Metadata, items []books.Item) sale {
	s := sale{record: r, CustomerID: books.OrNull(c.ID), Currency: strings.ToUpper(currency)}
	if len(customData) > 0 {
		s.CustomData = customData
	}
	for _, i := range items {
		s.Items = append(s.Items, item{"active", i.Quantity, priceOf(i.Product)})
	}
	return s
}

type (
	subscription struct {
		sale
		StartedAt   stamp             `json:"started_at"`
		PausedAt    stamp             `json:"paused_at"`
		CanceledAt  stamp             `json:"canceled_at"`
		Period      map[string]stamp  `json:"current_billing_period"`
		Scheduled   *scheduled        `json:"scheduled_change"`
		Import      map[string]string `json:"import_meta"`
		Transaction string            `json:"transaction_id,omitempty"`
	}
	scheduled struct {
		Action string `json:"action"`
		At     stamp  `json:"effective_at"`
	}
)

var (
	subscriptionStatuses = map[books.Status]string{books.Trialing: "trialing", books.Active: "active", books.PastDue: "past_due", books.Paused: "paused", books.Ended: "canceled"}
	scheduledActions     = map[books.Verb]string{books.Cancel: "cancel", books.PauseLater: "pause"}
)

func subscriptionOf(s books.Subscription) subscription {
	r := recordOf(s.ID, subscriptionStatuses[s.Status], s.Record)
	shown := subscription{sale: saleOf(r, s.Customer, s.Currency, s.Metadata, s.Items), StartedAt: stamp(s.Created)}
	switch s.Status {
	case books.Ended:
		shown.CanceledAt = stamp(s.StatusAt)
	case books.Paused:
		shown.PausedAt = stamp(s.StatusAt)
	default:
		shown.Period = map[string]stamp{"starts_at": stamp(s.PeriodStart), "ends_at": stamp(s.PeriodEnd)}
	}
	if s.Scheduled != "" {
		shown.Scheduled = &scheduled{scheduledActions[s.Scheduled], stamp(s.PeriodEnd)}
	}
	if s.ImportedFrom != "" {
		shown.Import = map[string]string{"external_id": s.ImportedFrom, "imported_from": "elsewhere"}
	}
	return shown
}
