package paddlefake

import (
	"strings"
	"time"

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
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

func recordOf(id, status string, r pt.Record) record {
	return record{id, status, stamp(r.Created), stamp(r.Updated)}
}

type customer struct {
	record
	Name  string `json:"name"`
	Email string `json:"email"`
}

func customerOf(c pt.Customer) *customer {
	return &customer{recordOf(pt.ID("ctm_", c.N), "active", c.Record), c.Name, c.Email}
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

func productOf(p pt.Product) *product {
	return &product{record{ID: pt.ID("pro_", p.N), Status: "active"}, p.Name}
}

func priceOf(p pt.Product) price {
	shown := price{
		record: record{ID: pt.ID("pri_", p.N), Status: "active"}, ProductID: pt.ID("pro_", p.N),
		Unit: map[string]string{"amount": string(pt.JSON(p.Amount)), "currency_code": "USD"}, Quantity: map[string]int{"minimum": 1, "maximum": maxQuantity},
	}
	if p.Months > 0 {
		shown.Cycle = &cycle{"month", p.Months}
	}
	return shown
}

// sale is what subscriptions and transactions have in common.
type sale struct {
	record
	CustomerID *string           `json:"customer_id"`
	Currency   string            `json:"currency_code"`
	CustomData map[string]string `json:"custom_data"`
	Items      []item            `json:"items"`
}

func saleOf(r record, c pt.Customer, currency string, customData map[string]string, items []pt.Item) sale {
	s := sale{record: r, Currency: strings.ToUpper(currency)}
	if c.N != 0 {
		s.CustomerID = new(pt.ID("ctm_", c.N))
	}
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
	subscriptionStatuses = map[pt.Status]string{pt.Trialing: "trialing", pt.Active: "active", pt.PastDue: "past_due", pt.Paused: "paused", pt.Ended: "canceled"}
	scheduledActions     = map[pt.Verb]string{pt.Cancel: "cancel", pt.PauseLater: "pause"}
)

func subscriptionOf(s pt.Subscription) subscription {
	r := recordOf(pt.ID("sub_", s.N), subscriptionStatuses[s.Status], s.Record)
	shown := subscription{sale: saleOf(r, s.Customer, s.Currency, s.Metadata, s.Items), StartedAt: stamp(s.Created)}
	switch s.Status {
	case pt.Ended:
		shown.CanceledAt = stamp(s.StatusAt)
	case pt.Paused:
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
