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

// identified is any object of a list.
type identified interface{ id() string }

func (r record) id() string { return r.ID }

// stocked returns the record of something that the account has always had.
func stocked(id string) record {
	since := stamp(time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC))
	return record{id, "active", since, since}
}

type span struct {
	Start stamp `json:"starts_at"`
	End   stamp `json:"ends_at"`
}

func spanOf(start, end time.Time) *span { return &span{stamp(start), stamp(end)} }

type customer struct {
	record
	Name  string `json:"name"`
	Email string `json:"email"`
}

func customerOf(c books.Customer) *customer {
	return &customer{recordOf(c.ID, "active", c.Record), c.Name, c.Email}
}

// maxQuantity is the most of any price on sale.
const (
	maxQuantity = 999
	quantities  = "The price is sold in quantities of 1 to 999."
)

type (
	product struct {
		record
		Name        string  `json:"name"`
		TaxCategory string  `json:"tax_category"`
		Prices      []price `json:"prices,omitempty"`
	}
	price struct {
		record
		Description string            `json:"description"`
		ProductID   string            `json:"product_id"`
		Product     *product          `json:"product,omitempty"`
		Cycle       *cycle            `json:"billing_cycle"`
		Unit        map[string]string `json:"unit_price"`
		Quantity    map[string]int    `json:"quantity"`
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
		// Only a subscription's items have the rest.
		Recurring bool     `json:"recurring,omitempty"`
		Product   *product `json:"product,omitempty"`
		Trial     *span    `json:"trial_dates,omitempty"`
	}
)

func productOf(p books.Product) *product {
	_, id := idsOf(p)
	return &product{stocked(id), p.Name, "saas", nil}
}

func priceOf(p books.Product) price {
	priceID, productID := idsOf(p)
	shown := price{
		record: stocked(priceID), Description: p.Name, ProductID: productID,
		Unit: map[string]string{"amount": string(books.JSON(p.Amount)), "currency_code": "USD"}, Quantity: map[string]int{"minimum": 1, "maximum": maxQuantity},
	}
	if !p.OnSale() {
		shown.Status = "archived"
	}
	if p.Months > 0 {
		interval, count := p.Interval()
		shown.Cycle = &cycle{interval, count}
	}
	return shown
}

// sale is what subscriptions and transactions have in common.
type sale struct {
	record
	CustomerID *string        `json:"customer_id"`
	Currency   string         `json:"currency_code"`
	Collection string         `json:"collection_mode"`
	CustomData books.Metadata `json:"custom_data"`
	Items      []item         `json:"items"`
}

func saleOf(r record, c books.Customer, currency string, customData books.Metadata, items []books.Item) sale {
	s := sale{record: r, CustomerID: books.OrNull(c.ID), Currency: strings.ToUpper(currency), Collection: "automatic"}
	if len(customData) > 0 {
		s.CustomData = customData
	}
	for _, i := range items {
		s.Items = append(s.Items, item{Status: "active", Quantity: i.Quantity, Price: priceOf(i.Product)})
	}
	return s
}
