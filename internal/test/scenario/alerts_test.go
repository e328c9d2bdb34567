package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func assign(w *world, purchase, subject string) apptest.Answer {
	return w.Admin("POST", "/v1/purchases/"+purchase+"/assign", fmt.Sprintf(`{"subject":%q,"reason":"the buyer wrote in"}`, subject))
}

func TestPurchasesWithNoSubjectHoldUpNobodyAndCanBeAssigned(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for range 10 {
			w.Buy("", apptest.Monthly, 3)
		}
		w.Buy("normal", apptest.Monthly, 10)
		w.Flush()
		w.WantSeats("normal", 10)
		open := w.WantAlerts(slices.Repeat([]string{"no_subject"}, 10)...)
		wantText(t, "the remedy", open[0].Remedy, "paidup assign "+open[0].Purchase+" ")
		want(t, "dismissing", w.Admin("POST", "/v1/alerts/"+open[0].ID+"/dismiss", `{"reason":"x"}`).Field("code"), "not_dismissible")

		for i, a := range open {
			want(t, "status", assign(w, a.Purchase, "team-"+strconv.Itoa(i)).Status, 200)
			w.WantSeats("team-"+strconv.Itoa(i), 3)
		}
		w.WantAlerts()
	})
}

func TestAnAssignmentMovesAPurchaseForGood(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := subscribed(w, "wrong")
		want(t, "attribution", assign(w, id, "right").Field("attribution"), "assignment")
		w.Must(w.Polar.ChangeSeats(id, 20, books.BillLater))
		w.Flush()
		w.Settle()
		w.Reconcile("")
		wantSeatHistory(w, "wrong", 10, 0)
		wantSeatHistory(w, "right", 10, 20)

		object, err := w.App.DB.ObjectsByProviderID(t.Context(), id)
		w.Must(err)
		history, err := w.App.DB.History(t.Context(), object[0].ID)
		w.Must(err)
		wantText(t, "history", fmt.Sprintf("%+v", history), "Action:assign Actor:key:admin Reason:the buyer wrote in")

		want(t, "a payment", assign(w, w.Polar.State().Payments[0].ID, "right").Field("code"), "not_a_purchase")
		want(t, "an unknown id", assign(w, "pur_999", "right").Field("code"), "unknown_purchase")
		want(t, "a bad subject", assign(w, id, "..").Field("code"), "invalid_subject")
		want(t, "no reason", w.Admin("POST", "/v1/purchases/"+id+"/assign", `{"subject":"a","reason":" "}`).Field("code"), "invalid_reason")
	}, apptest.WithToken)
}

func TestAnAlertClearsWithItsCause(t *testing.T) {
	b := buyer("acme")
	anonymous := fields{"customer": b.customer(fields{"external_id": nil})}
	deliver := func(e event) func(*world) { return func(w *world) { w.Deliver(e) } }
	for _, tt := range []struct {
		name, code string
		cause      events
		cure       func(*world)
	}{
		{"the external id arrives", "no_subject", events{b.order("order.paid", t1, anonymous)}, deliver(body("customer.updated", b.customer(nil)))},
		{"the ownerless purchase runs out", "no_subject", events{b.subscription("subscription.updated", "s", t1, merged(fields{"cancel_at_period_end": true}, anonymous))}, func(w *world) { w.Pass(20 * day) }},
		{
			"the product is mapped", "unmapped_product", events{b.subscription("subscription.active", "s", t1, fields{"product_id": "new"})},
			func(w *world) { w.Replica(withMonthlyIDs(apptest.Monthly, "new")).Pass(0) },
		},
		{
			"one of two subscriptions is cancelled", "paying_twice",
			events{b.subscription("subscription.active", "m", t1, nil), b.subscription("subscription.active", "y", t1, fields{"product_id": apptest.Yearly})},
			deliver(b.subscription("subscription.canceled", "m", t2, fields{"cancel_at_period_end": true})),
		},
		{
			"a lifetime buyer's subscription ends", "paying_twice", events{b.subscription("subscription.active", "m", t1, nil), b.order("order.paid", t1, nil)},
			deliver(b.subscription("subscription.revoked", "m", t2, ended(t2))),
		},
		{
			"the order turns out to be a payment", "unclassified_order", events{b.order("order.paid", t1, fields{"billing_reason": nil, "product_id": apptest.Monthly})},
			deliver(b.order("order.updated", t1, fields{"subscription_id": "s", "product_id": apptest.Monthly})),
		},
		{
			"a known status follows", "unknown_status", events{b.subscription("subscription.updated", "s", t1, fields{"status": "hibernating"})},
			deliver(b.subscription("subscription.updated", "s", t2, nil)),
		},
		{"a raw event follows a chat message", "chat_format", events{raw("slack", `{"text":"Paid"}`), raw("discord", `{"content":"Paid"}`)}, deliver(body("product.updated", nil))},
	} {
		t.Run(tt.name, func(t *testing.T) {
			onBoth(t, func(_ *testing.T, w *world) {
				w.Deliver(tt.cause...)
				w.WantAlerts(tt.code)
				tt.cure(w)
				w.WantAlerts()
			})
		})
	}
}

func TestWithoutATokenAStepDownRaisesAnAlertInAnyOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		inEveryOrder(t, w, "", func(b buyer) events {
			return events{b.order("order.refunded", t1, refundedInFull), b.order("order.updated", t2, nil)}
		}, func(w *world, subject string) {
			a := w.WantAlerts("contested_order")[0]
			want(w.T, "subject", a.Subject, subject)
			w.Dismiss(a)
		})
		inEveryOrder(t, w, "an ordinary refund", func(b buyer) events {
			return events{b.order("order.refunded", t2, refundedInFull), b.order("order.paid", t1, nil)}
		}, func(w *world, _ string) { w.WantAlerts() })
	})
}

func TestARefundedSubscriptionPaymentKeepsAccessAndStaysDismissed(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := subscribed(w, "acme")
		w.Must(w.Polar.Act(books.Refund, w.Polar.State().Payments[0].ID))
		w.Flush()
		a := w.WantAlerts("refunded_payment")[0]
		wantText(t, "the message", a.Message, id)
		w.Dismiss(a)
		w.Dismiss(a)
		w.Pass(time.Hour)
		w.Reconcile("")
		w.WantAlerts()
		wantSeatHistory(w, "acme", 10)
		want(t, "an unknown alert", w.Admin("POST", "/v1/alerts/al_99/dismiss", `{"reason":"x"}`).Field("code"), "unknown_alert")
	}, apptest.WithToken)
}

func TestADismissalEndsWhenTheCauseHappensAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		b := buyer("acme")
		w.Deliver(b.subscription("subscription.active", "first", t1, nil), b.subscription("subscription.active", "second", t1, nil))
		w.Dismiss(w.WantAlerts("paying_twice")[0])
		w.Deliver(b.subscription("subscription.updated", "second", t2, fields{"seats": 11}))
		w.WantAlerts()
		w.Deliver(b.subscription("subscription.active", "third", t1, nil))
		w.WantAlerts("paying_twice")
	})
}

func TestAnAPIVersionNearItsEndRaisesAnAlert(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Polar.Deprecate(apptest.Start, apptest.Start.Add(100*day))
		w.Reconcile("")
		w.WantAlerts()
		w.Pass(30 * day)
		w.Reconcile("")
		wantText(t, "the message", w.WantAlerts("api_version_ending")[0].Message, "2027-02-10")

		w.Replica(apptest.Connection(func(c *config.Connection) { c.APIToken = "" })).WantAlerts()
	}, apptest.WithToken, pinnedTo("2026-10"))
}

func TestMetricsTellWhatToAlertOn(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Reconcile("")
		e := buyer(billing.TestPrefix).order("order.paid", t1, fields{"product_id": "new"})
		w.Deliver(e, e, raw("broken", "{"))
		w.Do(w.Request("", "POST", "/webhooks/polar", "{}"))
		w.Do(w.Request("", "POST", "/webhooks/made-up", "{}"))
		w.Clock.Advance(90 * time.Second)

		want(t, "status without a key", w.Do(w.Request("", "GET", "/metrics", "")).Status, 401)
		wantText(t, "the metrics", w.Do(w.Request(apptest.ReadKey, "GET", "/metrics", "")).Body,
			`paidup_deliveries_total{connection="polar",outcome="processed"} 1`+"\n",
			`paidup_deliveries_total{connection="polar",outcome="duplicate"} 1`+"\n",
			`paidup_deliveries_total{connection="polar",outcome="unverified"} 1`+"\n",
			`paidup_delivery_duration_seconds_count{connection="polar"} 4`+"\n",
			`paidup_oldest_unfinished_event_age_seconds{connection="polar"} 90`+"\n",
			`paidup_provider_calls_total{connection="polar",result="ok"} 4`+"\n",
			`paidup_last_complete_reconciliation_timestamp_seconds{connection="polar"} 1.793610001e+09`+"\n",
			"paidup_open_alerts 2\n", `paidup_open_alerts_by_code{code="unmapped_product"} 1`+"\n",
		)
	}, apptest.WithToken)
}

func TestABurstOfChatMessagesIsNoCure(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		for range 5 {
			var burst events
			for range 8 {
				burst = append(burst, raw("slack", `{"text":"Paid"}`))
			}
			w.DeliverAtOnce(burst...)
			w.WantAlerts("chat_format")
		}
	})
}
