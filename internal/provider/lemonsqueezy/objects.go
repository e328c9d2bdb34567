package lemonsqueezy

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// The types of object, which are also the API's collections.
const (
	orders        = "orders"
	subscriptions = "subscriptions"
	invoices      = "subscription-invoices"
	orderItems    = "order-items"
	prices        = "prices"
	customers     = "customers"
	licenseKeys   = "license-keys"
	instances     = "license-key-instances"
)

// id is an object's id, which is a string on the object itself and a number
// wherever another refers to it. Anything else is none.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	switch first := data[0]; {
	case first == '"':
		return json.Unmarshal(data, (*string)(i))
	case '0' <= first && first <= '9':
		*i = id(data)
	}
	return nil
}

// resource is the JSON:API wrapping of every object.
type resource[A any] struct {
	Type       string `json:"type"`
	ID         id     `json:"id"`
	Attributes A      `json:"attributes"`
}

// object is an order, a subscription or an invoice.
type object = resource[attributes]

// origin says whose an object is.
type origin struct {
	StoreID    id     `json:"store_id"`
	CustomerID id     `json:"customer_id"`
	TestMode   *bool  `json:"test_mode"`
	UserName   string `json:"user_name"`
	UserEmail  string `json:"user_email"`
}

// attributes are those of all three types, so that a body is decoded only once.
type attributes struct {
	origin
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	subscriptionAttributes
	paymentAttributes
}

// version has a resolution of one second, so ties are routine. A change of seats
// may move only the item's time.
func (a *attributes) version() time.Time {
	return latest(a.CreatedAt, a.UpdatedAt, a.SubscriptionItem.UpdatedAt)
}

func latest(times ...time.Time) (last time.Time) {
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last.UTC()
}

// items names the variant as the product. Variants, products and prices are
// numbered apart, so either of the other ids could match an offer by accident.
func items(variant id, quantity *int64) ([]billing.Item, billing.Gap) {
	item := billing.Item{Product: string(variant), Quantity: 1}
	if quantity == nil {
		return []billing.Item{item}, billing.LacksQuantity
	}
	// What is billed by usage has the quantity 0, and is still held once.
	if *quantity != 0 {
		item.Quantity = *quantity
	}
	return []billing.Item{item}, ""
}

// observe turns an object into an observation. Only an event has custom data.
func (r *receiver) observe(o *object, custom provider.Metadata) (s billing.Observation, err error) {
	a := &o.Attributes
	if a.StoreID == "" {
		return s, errors.New("it names no store")
	}
	version, customer := a.version(), string(a.CustomerID)
	s.Customer = billing.Customer{
		ID: customer, ExternalID: custom.TestSubject(customer, version), Version: version, Name: a.UserName, Email: a.UserEmail,
	}
	c := billing.Copy{Version: version, Facts: billing.Facts{CustomerID: customer}}
	c.ID = string(o.ID)
	c.Facts.Metadata, c.Facts.MetadataInvalid = custom.Subject(r.metadataKey, version)
	switch o.Type {
	case subscriptions:
		s.Copies, err = a.subscription(c)
	case orders:
		s.Copies = a.order(c)
	case invoices:
		s.Copies, err = a.invoice(c)
	default:
		err = errors.New("it is another type of object")
	}
	if err != nil {
		return s, err
	}
	return s, provider.CheckDated(s)
}

func (r *receiver) ofOtherStore(o origin) bool { return o.StoreID != "" && o.StoreID != r.store }

func (r *receiver) ofOtherMode(testMode *bool) bool { return testMode != nil && *testMode == r.live }
