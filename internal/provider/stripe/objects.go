package stripe

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// seconds is a Unix time. Zero stands for null, and never for 1970.
type seconds int64

func (s seconds) time() time.Time {
	if s <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(s), 0).UTC()
}

// link is a field that holds another object's id or, once expanded, the object.
type link struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

func (l *link) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &l.ID)
	}
	type expanded link
	return json.Unmarshal(data, (*expanded)(l))
}

// list is a page of objects, in an answer or inside another object.
type list[T any] struct {
	Data    []T  `json:"data"`
	HasMore bool `json:"has_more"`
}

// line is an item of a subscription or of a Checkout Session.
type line struct {
	ID    string `json:"id"`
	Price struct {
		ID      string `json:"id"`
		Product link   `json:"product"`
		Scheme  string `json:"billing_scheme,omitzero"`
		// Recurring is null where the price is one-time.
		Recurring *recurrence `json:"recurring,omitzero"`
		Currency  string      `json:"currency,omitzero"`
		// Amount is null where there are tiers, or it has a fraction of a cent.
		Amount   *int64    `json:"unit_amount,omitzero"`
		Packages *struct{} `json:"transform_quantity,omitzero"`
	} `json:"price"`
	Discounts []link `json:"discounts,omitzero"`
	// Quantity is absent where usage is metered.
	Quantity    *int64 `json:"quantity"`
	Description string `json:"description"`
	// From basil on, each of a subscription's items has its own period.
	period
}

type period struct {
	Start seconds `json:"current_period_start,omitzero"`
	End   seconds `json:"current_period_end,omitzero"`
}

func (l line) item() billing.Item {
	item := billing.Item{Product: l.Price.Product.ID, Price: l.Price.ID, Quantity: *cmp.Or(l.Quantity, new(int64(1)))}
	// A tiered price may have a flat fee, which only its tiers show, and no event has those.
	item.Empty = item.Quantity == 0 && l.Price.Scheme != "tiered" && (l.Price.Recurring == nil || !l.Price.Recurring.metered())
	return item
}

// itemsOf sorts the items, so that two copies of the same ones are equal.
func itemsOf(lines list[line]) (items []billing.Item, lacks billing.Gap) {
	for _, l := range lines.Data {
		items = append(items, l.item())
	}
	slices.SortStableFunc(items, func(a, b billing.Item) int { return cmp.Compare(a.Price, b.Price) })
	if lines.HasMore || len(items) == 0 {
		lacks = billing.LacksItems
	}
	return items, lacks
}

// guestPrefix starts the id that stands in for a buyer who is no Customer, so that
// their receipt has an address and their details can be erased.
const guestPrefix = "guest:"

func isGuest(customerID string) bool { return strings.HasPrefix(customerID, guestPrefix) }

func payer(customer link, payment string) string { return cmp.Or(customer.ID, guestPrefix+payment) }

// marks returns what an object's metadata says of its owner.
func marks(m provider.Metadata, in provider.Reading) billing.Facts {
	f := billing.Facts{Reference: m.Reference()}
	f.Metadata, f.MetadataInvalid = m.Subject(in.MetadataKey, in.EventTime)
	return f
}
