package stripefake

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

var updatable = []string{"items", "proration_behavior", "payment_behavior", "cancel_at", "cancel_at_period_end", "expand"}

func (d *dialect) update(id string, form url.Values, desk *books.Desk) reply {
	s, known := books.ByID(desk.Subscriptions, id)
	switch {
	case !known:
		return missing(http.StatusNotFound, "id")
	case s.Status == books.Ended:
		return invalid("invalid_canceled_subscription_fields", "", "This subscription has ended; make a new checkout.")
	case form.Get("cancel_at") != "":
		return notImitated("cancel_at")
	}
	for _, field := range slices.Sorted(maps.Keys(form)) {
		if name, _, _ := strings.Cut(field, "["); !slices.Contains(updatable, name) {
			return notImitated(name)
		}
	}
	if len(entriesIn(form, "items")) > 0 {
		change, refusal := changeOf(s, form, "items", "proration_behavior", desk)
		switch {
		case refusal.refused():
			return refusal
		case change.Declined() && form.Get("payment_behavior") == "error_if_incomplete":
			return failure(http.StatusPaymentRequired, "card_declined", "", "The card was declined, and nothing has changed.")
		}
		s = desk.Apply(change)
	}
	switch flag := form.Get("cancel_at_period_end"); {
	case flag == "true":
		d.flagged[s.ID] = true
		s = desk.SetCancellation(s, true)
	// The flag does not undo a cancellation that the portal made.
	case form.Has("cancel_at"), flag == "false" && d.flagged[s.ID]:
		s = desk.SetCancellation(s, false)
	}
	return ok(d.subscriptionOf(s, false))
}

func (d *dialect) end(id string, desk *books.Desk) reply {
	s, known := books.ByID(desk.Subscriptions, id)
	if !known || s.Status == books.Ended {
		return missing(http.StatusNotFound, "id")
	}
	return ok(d.subscriptionOf(desk.End(s), false))
}

var prorations = map[string]books.Proration{"create_prorations": books.BillLater, "always_invoice": books.BillNow, "none": books.BillNothing}

// changeOf works out the change that two of a form's fields ask for.
func changeOf(s books.Subscription, form url.Values, itemsField, prorationField string, desk *books.Desk) (c books.Change, refusal reply) {
	when, known := prorations[cmp.Or(form.Get(prorationField), "create_prorations")]
	if !known {
		return c, invalid("", prorationField, "Use create_prorations, always_invoice or none.")
	}
	items := slices.Clone(s.Items)
	for _, entry := range entriesIn(form, itemsField) {
		items, refusal = withEntry(items, form, entry, desk)
		if refusal.refused() {
			return c, refusal
		}
	}
	return desk.Preview(s, items, when), reply{}
}

// withEntry applies one item's fields. An item with no id is added, and a new price with no quantity has 1.
func withEntry(items []books.Item, form url.Values, entry string, desk *books.Desk) ([]books.Item, reply) {
	id, price, quantity := entry+"[id]", entry+"[price]", entry+"[quantity]"
	n := books.NumberIn(form.Get(id), "si_")
	if !form.Has(id) {
		items = append(items, books.Item{})
		n = len(items)
	}
	item, known := books.Nth(items, n)
	switch {
	case !known:
		return nil, missing(http.StatusBadRequest, id)
	case form.Has(entry + "[deleted]"):
		return nil, notImitated(entry + "[deleted]")
	case form.Has(price) && form.Get(price) != item.ID, !form.Has(id):
		product, refusal := productIn(form, price, desk)
		switch {
		case refusal.refused():
			return nil, refusal
		case product.Months == 0:
			return nil, invalid("", price, "A subscription's item needs a recurring price.")
		case slices.ContainsFunc(items, func(i books.Item) bool { return i.ID == product.ID }):
			return nil, invalid("", price, "The subscription has an item with this price; send that item's id to change it.")
		}
		item = books.Item{Product: product, Quantity: 1}
	}
	asked, err := strconv.ParseUint(cmp.Or(form.Get(quantity), strconv.FormatInt(item.Quantity, 10)), 10, 64)
	if err != nil || asked > maxQuantity {
		return nil, badQuantity(quantity)
	}
	items[n-1] = books.Item{Product: item.Product, Quantity: int64(asked)}
	return items, reply{}
}

// preview shows the first invoice after a change.
func preview(form url.Values, desk *books.Desk) reply {
	s, known := books.ByID(desk.Subscriptions, form.Get("subscription"))
	if !known {
		return missing(http.StatusNotFound, "subscription")
	}
	const prorationField = "subscription_details[proration_behavior]"
	proration := form.Get(prorationField)
	change, refusal := changeOf(s, form, "subscription_details[items]", prorationField, desk)
	due, at := change.After.NextTotal(), change.After.PeriodEnd
	switch {
	case refusal.refused():
		return refusal
	case s.Status == books.Ended, s.Scheduled == books.Cancel && proration == "none":
		return failure(http.StatusNotFound, "invoice_upcoming_none", "", "The subscription has no invoice to come.")
	case s.Status != books.Trialing && proration == "always_invoice":
		due, at = change.Due, desk.Now
	}
	return ok(struct {
		head
		Status   string `json:"status"`
		Reason   string `json:"billing_reason"`
		Customer string `json:"customer"`
		Total    int64  `json:"total"`
		Due      int64  `json:"amount_due"`
		Currency string `json:"currency"`
	}{head{"upcoming_in_1", "invoice", false, stamp(at)}, "draft", "upcoming", s.Customer.ID, due, due, s.Currency})
}
