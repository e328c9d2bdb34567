package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// replay is a request with an idempotency key, and the subscription that it was answered with.
type replay struct {
	form   string
	answer any
}

func (d *dialect) update(w http.ResponseWriter, r *http.Request, id string, now time.Time, desk books.Desk) {
	form, key := r.PostForm, r.Header.Get("Idempotency-Key")
	first, repeated := d.replays[key]
	s, ok := desk.Subscription(books.NumberIn(id, "sub_"))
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
		items, refused := itemsAfter(s, form, "items[0]")
		if refused != "" {
			refuse(w, http.StatusBadRequest, "resource_missing", refused)
			return
		}
		if due, at := nextInvoice(s, items, form.Get("proration_behavior"), now); at.Equal(now) && due > 0 && s.Declines() &&
			form.Get("payment_behavior") == "error_if_incomplete" {
			refuse(w, http.StatusPaymentRequired, "card_declined", "")
			return
		}
		s = desk.SetItems(s, items)
	}
	answer := subscriptionOf(s, false)
	if key != "" {
		d.replays[key] = replay{form.Encode(), answer}
	}
	books.Answer(w, http.StatusOK, answer)
}

// itemsAfter applies one item's fields, or names the one that is refused. An item with no
// id is added, and a new price with no quantity has 1.
func itemsAfter(s books.Subscription, form url.Values, prefix string) (items []books.Item, refused string) {
	items = slices.Clone(s.Items)
	n := books.NumberIn(form.Get(prefix+"[id]"), "si_")
	if !form.Has(prefix + "[id]") {
		items = append(items, books.Item{})
		n = len(items)
	}
	item, ok := books.Nth(items, n)
	if !ok {
		return nil, prefix + "[id]"
	}
	if form.Has(prefix + "[price]") {
		item.Quantity = 1
		if item.Product, _ = books.Nth(books.Products, books.NumberIn(form.Get(prefix+"[price]"), "price_")); item.Months == 0 {
			return nil, prefix + "[price]"
		}
	}
	quantity, _ := strconv.ParseInt(form.Get(prefix+"[quantity]"), 10, 64)
	item.Quantity = cmp.Or(quantity, item.Quantity)
	items[n-1] = item
	return items, ""
}

// nextInvoice returns the first invoice after a change, and when it is made. As in
// flexible billing mode, another interval is not enough to bring it forward.
func nextInvoice(s books.Subscription, items []books.Item, proration string, now time.Time) (due int64, at time.Time) {
	switch {
	case s.Status != books.Trialing && proration == "always_invoice":
		return max(0, s.Prorated(items, now)), now
	case proration == "none":
		return books.Total(items), s.PeriodEnd
	}
	return max(0, books.Total(items)+s.Prorated(items, now)), s.PeriodEnd
}

func preview(w http.ResponseWriter, form url.Values, now time.Time, desk books.Desk) {
	s, ok := desk.Subscription(books.NumberIn(form.Get("subscription"), "sub_"))
	if !ok {
		refuse(w, http.StatusNotFound, "resource_missing", "subscription")
		return
	}
	items, refused := itemsAfter(s, form, "subscription_details[items][0]")
	if refused != "" {
		refuse(w, http.StatusBadRequest, "resource_missing", refused)
		return
	}
	due, at := nextInvoice(s, items, form.Get("subscription_details[proration_behavior]"), now)
	if s.Scheduled == books.Cancel && form.Get("subscription_details[proration_behavior]") == "none" {
		refuse(w, http.StatusNotFound, "invoice_upcoming_none", "")
		return
	}
	books.Answer(w, http.StatusOK, struct {
		head
		Due      int64  `json:"amount_due"`
		Currency string `json:"currency"`
	}{head{"upcoming_in_1", "invoice", false, stamp(at)}, due, strings.ToLower(s.Currency)})
}
