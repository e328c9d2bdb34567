package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// replay is a request with an idempotency key, and the subscription that it was answered with.
type replay struct {
	form   string
	answer any
}

func (d *dialect) update(w http.ResponseWriter, r *http.Request, id string, desk *books.Desk) {
	form, key := r.PostForm, r.Header.Get("Idempotency-Key")
	first, repeated := d.replays[key]
	s, ok := books.ByID(desk.Subscriptions, id)
	switch {
	case repeated && first.form != form.Encode():
		books.Answer(w, http.StatusBadRequest, map[string]map[string]string{"error": {"type": "idempotency_error"}})
		return
	case repeated:
		w.Header().Set("Idempotent-Replayed", "true")
		books.Answer(w, http.StatusOK, first.answer)
		return
	case !ok || s.Status == books.Ended:
		refuse(w, http.StatusNotFound, "resource_missing", "id")
		return
	case form.Has("cancel_at") || form.Get("cancel_at_period_end") == "true":
		s = desk.SetCancellation(s, !form.Has("cancel_at"))
	case form.Has("cancel_at_period_end"):
		// The API shows a cancellation as the portal makes it, which the flag does not undo.
	default:
		change, refused := changeOf(s, form, "items[0]", form.Get("proration_behavior"), desk)
		if refused != "" {
			refuse(w, http.StatusBadRequest, "resource_missing", refused)
			return
		}
		if change.Declined() && form.Get("payment_behavior") == "error_if_incomplete" {
			refuse(w, http.StatusPaymentRequired, "card_declined", "")
			return
		}
		s = desk.Apply(change)
	}
	answer := subscriptionOf(s, false)
	if key != "" {
		d.replays[key] = replay{form.Encode(), answer}
	}
	books.Answer(w, http.StatusOK, answer)
}

var prorations = map[string]books.Proration{"always_invoice": books.BillNow, "none": books.BillNothing}

// changeOf applies one item's fields, or names the one that is refused. An item with no
// id is added, and a new price with no quantity has 1.
func changeOf(s books.Subscription, form url.Values, prefix, proration string, desk *books.Desk) (c books.Change, refused string) {
	items := slices.Clone(s.Items)
	n := books.NumberIn(form.Get(prefix+"[id]"), "si_")
	if !form.Has(prefix + "[id]") {
		items = append(items, books.Item{})
		n = len(items)
	}
	item, ok := books.Nth(items, n)
	if !ok {
		return c, prefix + "[id]"
	}
	if form.Has(prefix + "[price]") {
		item.Product, _ = desk.Product(form.Get(prefix + "[price]"))
		item.Quantity = 1
	}
	if item.Months == 0 || form.Has(prefix+"[price]") && !item.OnSale() {
		return c, prefix + "[price]"
	}
	item.Quantity = cmp.Or(numberIn(form, prefix+"[quantity]"), item.Quantity)
	items[n-1] = item
	return desk.Preview(s, items, prorations[proration]), ""
}

// preview shows the first invoice after a change.
func preview(w http.ResponseWriter, form url.Values, desk *books.Desk) {
	s, ok := books.ByID(desk.Subscriptions, form.Get("subscription"))
	if !ok {
		refuse(w, http.StatusNotFound, "resource_missing", "subscription")
		return
	}
	proration := form.Get("subscription_details[proration_behavior]")
	change, refused := changeOf(s, form, "subscription_details[items][0]", proration, desk)
	due, at := change.After.NextTotal(), change.After.PeriodEnd
	switch {
	case refused != "":
		refuse(w, http.StatusBadRequest, "resource_missing", refused)
		return
	case s.Scheduled == books.Cancel && proration == "none":
		refuse(w, http.StatusNotFound, "invoice_upcoming_none", "")
		return
	case s.Status != books.Trialing && proration == "always_invoice":
		due, at = change.Due, desk.Now
	}
	books.Answer(w, http.StatusOK, struct {
		head
		Due      int64  `json:"amount_due"`
		Currency string `json:"currency"`
	}{head{"upcoming_in_1", "invoice", false, stamp(at)}, due, s.Currency})
}
