package paddle

import (
	"cmp"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type record struct {
	ID        string    `json:"id"`
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (r record) version(in provider.Reading) time.Time {
	return cmp.Or(r.UpdatedAt, r.CreatedAt, in.EventTime).UTC()
}

func (r record) state(known provider.Statuses) *billing.State {
	return &billing.State{Status: known.Of(r.Status), ProviderStatus: r.Status}
}

type customer struct {
	record
	Name  string `json:"name"`
	Email string `json:"email"`
}

func (c *customer) Translate(in provider.Reading) billing.Observation {
	return billing.Observation{Customer: billing.Customer{ID: c.ID, Version: c.version(in), Name: c.Name, Email: c.Email}}
}

// sale is what subscriptions and transactions have in common.
type sale struct {
	record
	CustomerID string            `json:"customer_id"`
	CustomData provider.Metadata `json:"custom_data"`
	Items      []item            `json:"items"`
}

func (s *sale) facts(in provider.Reading, version time.Time) billing.Facts {
	f := billing.Facts{CustomerID: s.CustomerID}
	f.Metadata, f.MetadataInvalid = s.CustomData.Subject(in.MetadataKey, version)
	return f
}

// item has a status too, which stays "active" after its subscription has ended.
type item struct {
	Quantity int64 `json:"quantity"`
	Price    struct {
		ID        string `json:"id"`
		ProductID string `json:"product_id"`
		// Cycle is null exactly where the price is one-time.
		Cycle *cycle `json:"billing_cycle"`
		Unit  struct {
			Amount   string `json:"amount"`
			Currency string `json:"currency_code"`
		} `json:"unit_price,omitzero"`
		// Overrides are other prices for some countries.
		Overrides []struct{} `json:"unit_price_overrides,omitzero"`
	} `json:"price"`
}

type cycle struct {
	Interval  string `json:"interval"`
	Frequency int    `json:"frequency"`
}

func (i item) item() billing.Item {
	return billing.Item{Product: i.Price.ProductID, Price: i.Price.ID, Quantity: i.Quantity}
}

// totals are whole numbers in strings.
type totals struct {
	Tax   int64 `json:"tax,string"`
	Total int64 `json:"total,string"`
	// GrandTotal is a transaction's Total less credits.
	GrandTotal int64 `json:"grand_total,string"`
}
