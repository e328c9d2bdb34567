package paddlefake

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

var (
	hasEnded = refuse("subscription_update_when_canceled", "This subscription is canceled, which is final.")
	pastDue  = refuse("subscription_update_when_past_due", "This subscription is past due; it can change once it is paid.")
)

type cancellation struct {
	From string `json:"effective_from"`
}

func (c cancellation) apply(id string, desk *books.Desk) reply {
	s, known := books.ByID(desk.Subscriptions, id)
	now := c.From == "immediately" || c.From == "" && s.Status == books.Paused
	switch {
	case !known:
		return notFound
	case !now && (cmp.Or(c.From, "next_billing_period") != "next_billing_period" || s.Status == books.Paused):
		return invalid("effective_from", "use immediately or, unless the subscription is paused, next_billing_period")
	case s.Status == books.Ended:
		return hasEnded
	case s.Status == books.PastDue:
		return pastDue
	case now:
		return ok(subscriptionOf(desk.End(s)))
	case s.Scheduled != "":
		return refuse("subscription_locked_pending_changes", "A change is scheduled; set scheduled_change to null first.")
	}
	return ok(subscriptionOf(desk.SetCancellation(s, true)))
}

type subscriptionUpdate struct {
	Items     []askedItem     `json:"items"`
	Proration string          `json:"proration_billing_mode"`
	OnFailure string          `json:"on_payment_failure"`
	Scheduled json.RawMessage `json:"scheduled_change"`
}

var prorations = map[string]books.Proration{"prorated_next_billing_period": books.BillLater, "prorated_immediately": books.BillNow, "do_not_bill": books.BillNothing}

func (u subscriptionUpdate) apply(id string, preview bool, desk *books.Desk) reply {
	s, known := books.ByID(desk.Subscriptions, id)
	undo := string(u.Scheduled) == "null"
	if undo {
		s.Scheduled, s.ScheduledAt = "", time.Time{}
	}
	switch {
	case !known:
		return notFound
	case u.Scheduled != nil && !undo:
		return refuse("subscription_scheduled_change_invalid_update", "A scheduled_change can only be set to null.")
	case s.Status == books.Ended:
		return hasEnded
	case undo && u.Items == nil && preview:
		return ok(previewOf(books.Change{After: s}, desk.Now))
	case undo && u.Items == nil:
		return ok(subscriptionOf(desk.SetCancellation(s, false)))
	case s.Status == books.PastDue:
		return pastDue
	}
	items, refusal := u.items(s, desk)
	refusal = cmp.Or(refusal, u.checkProration(s, items))
	if refusal.Error != nil {
		return refusal
	}
	switch c := desk.Preview(s, items, prorations[u.Proration]); {
	case preview:
		return ok(previewOf(c, desk.Now))
	case c.Declined() && u.OnFailure != "apply_change":
		return refuse("subscription_payment_declined", "The card was declined, and nothing has changed.")
	default:
		return ok(subscriptionOf(desk.Apply(c)))
	}
}

// items returns the whole new list.
func (u subscriptionUpdate) items(s books.Subscription, desk *books.Desk) (items []books.Item, refusal reply) {
	switch {
	case u.Items == nil || len(u.Items) > maxItems:
		return nil, invalid("items", "send the whole list, of up to 100")
	case len(u.Items) == 0:
		return nil, refuse("subscription_all_items_removed", "Keep an item, or cancel the subscription.")
	}
	for _, asked := range u.Items {
		product, _ := desk.Product(asked.PriceID)
		same := func(i books.Item) bool { return i.ID == product.ID }
		switch {
		case product.Months == 0, len(items) > 0 && product.Months != items[0].Months, !product.OnSale() && !slices.ContainsFunc(s.Items, same):
			return nil, refuse("subscription_new_items_not_valid", "The prices must be active and recurring, and share one billing cycle.")
		case slices.ContainsFunc(items, same):
			return nil, refuse("subscription_duplicate_price_ids", "Name each price once.")
		case asked.Quantity < 1 || asked.Quantity > maxQuantity:
			return nil, refuse("subscription_quantity_not_valid", quantities)
		}
		items = append(items, product.Times(asked.Quantity)...)
	}
	return items, reply{}
}

func (u subscriptionUpdate) checkProration(s books.Subscription, items []books.Item) reply {
	switch when, known := prorations[u.Proration]; {
	case u.Proration == "":
		return refuse("subscription_items_update_missing_proration_billing_mode", "Send a proration_billing_mode with the items.")
	case !known:
		return invalid("proration_billing_mode", "the emulator takes prorated_immediately, prorated_next_billing_period and do_not_bill")
	case s.Status == books.Trialing && when != books.BillNothing:
		return refuse("subscription_trialing_items_update_invalid_options", "During a trial, use do_not_bill.")
	case s.Status == books.Paused && when != books.BillNothing:
		return refuse("subscription_incorrect_proration_on_paused_subscription", "During a pause, use do_not_bill.")
	case when == books.BillLater && s.Scheduled != "":
		return refuse("subscription_invalid_billing_mode_for_scheduled_change", "A change is scheduled, so the bill cannot wait for the next period.")
	case when == books.BillLater && s.NewInterval(items):
		return refuse("subscription_new_items_not_valid", "The bill for another billing cycle cannot wait for the next period.")
	}
	return reply{}
}
