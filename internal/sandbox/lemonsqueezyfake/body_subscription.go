package lemonsqueezyfake

import (
	"cmp"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type (
	subscriptionAttributes struct {
		sale
		variant
		card
		OrderID       int               `json:"order_id"`
		OrderItemID   int               `json:"order_item_id"`
		Processor     string            `json:"payment_processor"`
		Pause         *pause            `json:"pause"`
		Cancelled     bool              `json:"cancelled"`
		TrialEndsAt   stamp             `json:"trial_ends_at"`
		BillingAnchor int               `json:"billing_anchor"`
		Item          *subscriptionItem `json:"first_subscription_item"`
		RenewsAt      stamp             `json:"renews_at"`
		EndsAt        stamp             `json:"ends_at"`
	}
	pause struct {
		Mode      string `json:"mode"`
		ResumesAt stamp  `json:"resumes_at"`
	}
	subscriptionItem struct {
		ID             int   `json:"id"`
		SubscriptionID int   `json:"subscription_id"`
		PriceID        int   `json:"price_id"`
		Quantity       int64 `json:"quantity"`
		UsageBased     bool  `json:"is_usage_based"`
		dated
	}
)

// firstRetry is how long after a failed renewal the card is tried again.
const firstRetry = 3 * 24 * time.Hour

func (d *dialect) subscription(s books.Subscription, now time.Time) resource {
	n, item := d.notes[s.N][s.Revision-1], s.Items[0]
	a := subscriptionAttributes{
		variant: variantOf(item.Product), card: visa, OrderID: orderBase + s.FirstPayment.N, OrderItemID: s.FirstPayment.N,
		Processor: "stripe", BillingAnchor: s.PeriodEnd.Day(), RenewsAt: stamp(s.PeriodEnd),
	}
	status := "active"
	if s.Status == books.Trialing {
		status, a.TrialEndsAt = "on_trial", stamp(s.TrialEnd)
	}
	// A free trial has no item until something changes it.
	if status != "on_trial" || !n.item.IsZero() {
		a.Item = &subscriptionItem{s.N, s.N, priceBase + item.N, item.Quantity, false, dated{stamp(s.Created), stamp(cmp.Or(n.item, s.Created))}}
	}
	switch {
	case s.Scheduled == books.Cancel:
		status, a.Cancelled, a.EndsAt = "cancelled", true, stamp(s.PeriodEnd)
	case s.Status == books.PastDue:
		status, a.RenewsAt = "past_due", stamp(s.StatusAt.Add(firstRetry))
	case s.Status == books.Paused:
		status, a.Pause = "paused", &pause{Mode: "void"}
	case s.Status == books.Ended && s.EndedBy == books.GiveUp:
		status = "unpaid"
	case s.Status == books.Ended:
		status, a.Cancelled, a.EndsAt = "expired", true, stamp(s.StatusAt)
	}
	s.Updated = n.own
	a.sale = saleOf(s.Record, s.Customer, status, links{
		"customer_portal":                     signedLink("billing", now),
		"customer_portal_update_subscription": signedLink(fmt.Sprintf("billing/%d/update", s.N), now),
		"update_payment_method":               signedLink(fmt.Sprintf("subscription/%d/payment-details", s.N), now),
	})
	return wrap("subscriptions", s.N, a, "store", "customer", "order", "order-item", "product", "variant", "subscription-items", "subscription-invoices")
}
