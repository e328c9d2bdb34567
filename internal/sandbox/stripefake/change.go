package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
)

// replay is a request with an idempotency key, and the subscription that it was answered with.
type replay struct {
	form   string
	answer any
}

func (d *dialect) update(w http.ResponseWriter, r *http.Request, id string, now time.Time, desk pt.Desk) {
	form, key := r.PostForm, r.Header.Get("Idempotency-Key")
	first, repeated := d.replays[key]
	s, ok := desk.Subscription(pt.NumberIn(id, "sub_"))
	switch {
	case repeated && first.form != form.Encode():
		pt.Answer(w, http.StatusBadRequest, map[string]map[string]string{"error": {"type": "idempotency_error"}})
		return
	case repeated:
		w.Header().Set("Idempotent-Replayed", "true")
		pt.Answer(w, http.StatusOK, first.answer)
		return
	case !ok || s.Status == pt.Ended:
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
	pt.Answer(w, http.StatusOK, answer)
}

// itemsAfter applies one item's fields, or names the one that is refused. An item with no
// id is added, and a new price with no quantity has 1.
func itemsAfter(s pt.Subscription, form url.Values, prefix string) (items []pt.Item, refused string) {
	items = slices.Clone(s.Items)
	n := pt.NumberIn(form.Get(prefix+"[id]"), "si_")
	if !form.Has(prefix + "[id]") {
		items = append(items, pt.Item{})
		n = len(items)
	}
	item, ok := pt.Nth(items, n)
	if !ok {
		return nil, prefix + "[id]"
	}
	if form.Has(prefix + "[price]") {
		item.Quantity = 1
		if item.Product, _ = pt.Nth(pt.Products, pt.NumberIn(form.Get(prefix+"[price]"), "price_")); item.Months == 0 {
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
func nextInvoice(s pt.Subscription, items []pt.Item, proration string, now time.Time) (due int64, at time.Time) {
	switch {
	case s.Status != pt.Trialing && proration == "always_invoice":
		return max(0, s.Prorated(items, now)), now
	case proration == "none":
		return pt.Total(items), s.PeriodEnd
	}
	return max(0, pt.Total(items)+s.Prorated(items, now)), s.PeriodEnd
}

func preview(w http.ResponseWriter, form url.Values, now time.Time, desk pt.Desk) {
	s, ok := desk.Subscription(pt.NumberIn(form.Get("subscription"), "sub_"))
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
	if s.Scheduled == pt.Cancel && form.Get("subscription_details[proration_behavior]") == "none" {
		refuse(w, http.StatusNotFound, "invoice_upcoming_none", "")
		return
	}
	pt.Answer(w, http.StatusOK, struct {
		head
		Due      int64  `json:"amount_due"`
		Currency string `json:"currency"`
	}{head{"upcoming_in_1", "invoice", false, stamp(at)}, due, strings.ToLower(s.Currency)})
}
