package simulation

import (
	"cmp"
	"net/url"
	"regexp"
	"time"

	"github.com/tidwall/gjson"
)

// A reader tells the witness what one provider's events and answers show. It takes
// only the few fields that decide access.
type reader struct {
	// object returns the copies in one of the provider's objects.
	object func(gjson.Result) []shownCopy
	// data and sent are where an event has its object and its own time.
	data, sent string
	// continues matches a call that belongs to the read before it, and last the one that
	// ends a reconciliation's listings.
	continues, last *regexp.Regexp
	// spare holds the event types, or their beginnings, that an endpoint can do without.
	spare string
	// plain404 is true where a route that is gone looks like a missing object.
	plain404 bool
	// notified and answered read an app store, in place of object. lists matches the first call of its reconciliation.
	notified func(body []byte) []shownCopy
	answered func(u *url.URL, status int, body gjson.Result) []shownCopy
	lists    *regexp.Regexp
}

var readers = map[string]reader{
	"polar": {
		object: polarObject, data: "data", sent: "timestamp",
		continues: regexp.MustCompile(`^$`), last: regexp.MustCompile(`/webhooks/`),
		spare: `subscription.created subscription.active subscription.canceled subscription.uncanceled subscription.cycled
			subscription.past_due subscription.paused subscription.resumed subscription.revoked order.created order.paid
			order.refunded refund. customer.created customer.state_changed checkout.`,
	},
	"stripe": {
		object: stripeObject, data: "data.object", sent: "created",
		continues: regexp.MustCompile(`/invoices.*subscription=|/invoice_payments|/refunds.*payment_intent=`), last: regexp.MustCompile(`/webhook_endpoints`),
		spare: "invoice.payment_failed",
	},
	"paddle": {
		object: paddleObject, data: "data", sent: "occurred_at",
		continues: regexp.MustCompile(`subscription_id=`), last: regexp.MustCompile(`/notification-settings`),
		spare: "transaction.ready transaction.paid transaction.past_due subscription.activated subscription.trialing",
	},
	"lemonsqueezy": {
		object: lemonSqueezyObject, data: "data", plain404: true,
		continues: regexp.MustCompile(`/prices/|subscription_id`), last: regexp.MustCompile(`/subscription-invoices\?filter.{3}store_id`),
		spare: `subscription_created subscription_cancelled subscription_resumed subscription_expired subscription_paused
			subscription_unpaused subscription_payment_failed subscription_payment_recovered`,
	},
	"appstore": {
		notified: appleEvent, answered: appleAnswer, plain404: true,
		continues: regexp.MustCompile(`/v2/history/`), lists: regexp.MustCompile(`/notifications/history`),
	},
	"googleplay": {
		notified: googleEvent, answered: googleAnswer, plain404: true,
		continues: regexp.MustCompile(`^$`), lists: regexp.MustCompile(`/voidedpurchases`),
	},
}

// event returns what a delivery shows.
func (rd reader) event(body []byte) []shownCopy {
	if rd.notified != nil {
		return rd.notified(body)
	}
	copies := rd.object(gjson.GetBytes(body, rd.data))
	for i := range copies {
		copies[i].sent = timeOf(gjson.GetBytes(body, rd.sent))
		copies[i].named = copies[i].named || gjson.GetBytes(body, "meta.custom_data").Exists()
	}
	return copies
}

// answer adds what a call shows to what the earlier calls of its read did.
func (rd reader) answer(u *url.URL, body []byte, copies []shownCopy) []shownCopy {
	whole := gjson.ParseBytes(body)
	rows := whole
	if whole.Get("data").Exists() {
		rows = whole.Get("data")
	} else if whole.Get("pagination").Exists() {
		rows = whole.Get("items")
	}
	if u.Query().Has("payment_intent") {
		return stripeCharge(u.Query().Get("payment_intent"), rows, copies)
	}
	continues := rd.continues.MatchString(u.RequestURI())
	for _, row := range rows.Array() {
		for _, c := range rd.object(row) {
			c.listed = rows.IsArray() && !u.Query().Has("id")
			// A read goes on only to look for payments.
			if !continues {
				copies = append(copies, c)
			} else if !c.paidAt.IsZero() {
				copies = append(copies, shownCopy{id: c.id, paidAt: c.paidAt})
			}
		}
	}
	return copies
}

var synonyms = map[string]string{"on_trial": "trialing", "cancelled": "active", "completed": paid, "partial_refund": partlyRefunded}

func copyOf(o gjson.Result, version time.Time) shownCopy {
	status := o.Get("status").Str
	return shownCopy{id: o.Get("id").Str, version: version, terms: terms{status: cmp.Or(synonyms[status], status)}}
}

func (s *shownCopy) subscribes(product gjson.Result, quantity int64, began, periodStart, periodEnd gjson.Result) {
	s.kind, s.product, s.quantity, s.periodStart, s.periodEnd = subscription, product.String(), int(quantity), timeOf(periodStart), timeOf(periodEnd)
	s.madeAt = timeOf(began)
}

// paying returns a payment's copy, and what that says of its subscription.
func (s shownCopy) paying(subscriptionID string, at time.Time, named bool) []shownCopy {
	if s.status != paid || s.amount == 0 {
		at = time.Time{}
	}
	return []shownCopy{s, {id: subscriptionID, paidAt: at, named: named}}
}

// timeOf reads Unix seconds or RFC 3339, and null as zero.
func timeOf(v gjson.Result) time.Time {
	if v.Type == gjson.Number {
		return time.Unix(v.Int(), 0).UTC()
	}
	return v.Time().UTC()
}
