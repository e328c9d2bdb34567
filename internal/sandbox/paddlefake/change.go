package paddlefake

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type subscriptionUpdate struct {
	Items         []askedItem     `json:"items"`
	Proration     string          `json:"proration_billing_mode"`
	OnFailure     string          `json:"on_payment_failure"`
	Scheduled     json.RawMessage `json:"scheduled_change"`
	EffectiveFrom string          `json:"effective_from"`
}

// change serves a subscription's own route, and its "preview" and "cancel".
func change(w http.ResponseWriter, r *http.Request, path string, desk *books.Desk) {
	id, action, _ := strings.Cut(path, "/")
	s, ok := books.ByID(desk.Subscriptions, id)
	var u subscriptionUpdate
	switch {
	case (action == "cancel") != (r.Method == http.MethodPost):
		refuse(w, http.StatusNotFound, "invalid_url")
	case !ok:
		refuse(w, http.StatusNotFound, "not_found")
	case !decode(r, &u), action == "cancel" && u.EffectiveFrom != "immediately" && (u.EffectiveFrom != "next_billing_period" || s.Status == books.Paused):
		refuse(w, http.StatusBadRequest, "invalid_field")
	case s.Status == books.Ended:
		refuse(w, http.StatusBadRequest, "subscription_update_when_canceled")
	case string(u.Scheduled) == "null":
		answer(w, http.StatusOK, subscriptionOf(desk.SetCancellation(s, false)))
	case s.Status == books.PastDue:
		refuse(w, http.StatusBadRequest, "subscription_update_when_past_due")
	case action == "cancel" && u.EffectiveFrom == "immediately":
		answer(w, http.StatusOK, subscriptionOf(desk.End(s)))
	case action == "cancel" && s.Scheduled != "":
		refuse(w, http.StatusBadRequest, "subscription_locked_pending_changes")
	case action == "cancel":
		answer(w, http.StatusOK, subscriptionOf(desk.SetCancellation(s, true)))
	default:
		changeItems(w, s, u, action == "preview", desk)
	}
}

var prorations = map[string]books.Proration{"prorated_immediately": books.BillNow, "do_not_bill": books.BillNothing}

func changeItems(w http.ResponseWriter, s books.Subscription, u subscriptionUpdate, preview bool, desk *books.Desk) {
	items, refused := u.items(s, desk)
	if refused != "" {
		refuse(w, http.StatusBadRequest, refused)
		return
	}
	c := desk.Preview(s, items, prorations[u.Proration])
	switch {
	case preview:
		answer(w, http.StatusOK, struct {
			Currency string `json:"currency_code"`
			Now      *bill  `json:"immediate_transaction"`
			Next     *bill  `json:"next_transaction"`
		}{strings.ToUpper(s.Currency), billOf(c.Due, c.Due > 0), billOf(c.After.NextTotal(), s.Scheduled == "")})
	case c.Declined() && u.OnFailure != "apply_change":
		refuse(w, http.StatusBadRequest, "subscription_payment_declined")
	default:
		answer(w, http.StatusOK, subscriptionOf(desk.Apply(c)))
	}
}

// items returns the whole new list, or the code of a refusal.
func (u subscriptionUpdate) items(s books.Subscription, desk *books.Desk) (items []books.Item, refused string) {
	for _, asked := range u.Items {
		product, _ := desk.Product(asked.PriceID)
		items = append(items, books.Item{Product: product, Quantity: asked.Quantity})
		switch {
		case product.Months == 0 || product.Months != items[0].Months:
			return nil, "subscription_new_items_not_valid"
		case asked.Quantity < 1 || asked.Quantity > maxQuantity:
			return nil, "subscription_quantity_not_valid"
		}
	}
	switch later := u.Proration == "prorated_next_billing_period"; {
	case len(items) == 0 || u.Proration == "":
		return nil, "subscription_items_update_missing_proration_billing_mode"
	case s.Status == books.Trialing && u.Proration != "do_not_bill":
		return nil, "subscription_trialing_items_update_invalid_options"
	case s.Status == books.Paused && u.Proration != "do_not_bill":
		return nil, "subscription_incorrect_proration_on_paused_subscription"
	case later && s.Scheduled != "":
		return nil, "subscription_invalid_billing_mode_for_scheduled_change"
	case later && s.NewInterval(items):
		return nil, "subscription_new_items_not_valid"
	}
	return items, ""
}

type bill struct {
	Details map[string]map[string]string `json:"details"`
}

func billOf(total int64, made bool) *bill {
	if !made {
		return nil
	}
	return &bill{map[string]map[string]string{"totals": {"grand_total": strconv.FormatInt(total, 10)}}}
}
