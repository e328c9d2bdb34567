package scenario

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// ownerless sells to a buyer with no subject, and returns the ids of the customer and the subscription.
func ownerless(w *world) (customer, subscription string) {
	c, err := w.Polar.AddCustomer(books.Customer{Name: secretName, Email: secretEmail})
	w.Must(err)
	s, err := w.Polar.Sell(books.Sale{Items: books.Monthly.Times(5), Customer: c.ID})
	w.Must(err)
	w.Flush()
	return c.ID, s
}

func TestOfAssignmentsFromNobodyOnlyOneSucceeds(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		_, id := ownerless(w)
		var operators sync.WaitGroup
		var won atomic.Int64
		for i := range 8 {
			operators.Go(func() {
				a := w.Admin("POST", "/v1/purchases/"+id+"/assign", fmt.Sprintf(`{"subject":"s%d","reason":"x","from":""}`, i))
				if a.Status == 200 {
					won.Add(1)
				} else {
					want(t, "the refusal", verdict(a), "409 owner_changed")
				}
			})
		}
		operators.Wait()
		want(t, "assignments", won.Load(), 1)

		erase(w, "gone")
		want(t, "an erased subject", verdict(w.Admin("POST", "/v1/purchases/"+id+"/assign", `{"subject":"gone","reason":"x","unless_erased":true}`)), "409 subject_erased")
		wantRemembered(w, true)
		w.WantSeats("gone", 0)
	})
}

func TestABuyerWithNoSubjectIsErasedForGood(t *testing.T) {
	for _, by := range []string{"email", "customer", "purchase"} {
		t.Run(by, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				customer, id := ownerless(w)
				w.Deliver(body("checkout.created", fields{"customer_email": secretEmail}))
				who := map[string]string{"email": strings.ToUpper(secretEmail), "customer": customer, "purchase": id}[by]
				want(t, "customers", apptest.Call[ledger.Erasure](w, "POST", "/v1/buyers/erase", `{"buyer":"`+who+`"}`).Customers, 1)
				for _, nobody := range []string{secretEmail, "pur_99", " ", `\u0000`} {
					want(t, "nobody", verdict(w.Admin("POST", "/v1/buyers/erase", `{"buyer":"`+nobody+`"}`)), "404 unknown_buyer")
				}
				w.Must(w.Polar.Act(books.Renew, id))
				w.Flush()
				w.Assign(id, "acme")
				w.WantSeats("acme", 5)
				wantRemembered(w, false)
			})
		})
	}
}

func TestASubjectsRunThatFindsNothingSaysWhatItLeftOut(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Buy("acme", apptest.Monthly, 5)
		wantText(t, "the notes", fmt.Sprint(w.Reconcile(`{"subject":"a@example.com"}`).Notes), "does not search by email", "reconcile everything")
		for _, request := range []string{`{"subject":"acme","dry_run":true}`, `{"subject":"acme"}`, `{"subject":"acme"}`} {
			want(t, "notes of "+request, len(w.Reconcile(request).Notes), 0)
		}
	}, apptest.WithToken)
}

func TestARefundsAlertLastsAsLongAsItsSubscriptionInAnyOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		life := func(b buyer) events {
			return events{b.subscription("subscription.active", "s", t1, nil), b.refundedPayment(), b.subscription("subscription.revoked", "s", t2, ended(t2))}
		}
		inEveryOrder(t, w, "ended", life, func(w *world, _ string) { w.WantAlerts() })
		inEveryOrder(t, w, "reinstated", func(b buyer) events {
			return append(life(b), b.subscription("subscription.active", "s", t3, nil))
		}, func(w *world, subject string) {
			a := w.WantAlerts("refunded_payment")[0]
			x, err := w.App.Explainer.Explain(w.T.Context(), subject, time.Time{})
			w.Must(err)
			wantText(w.T, "the explanation", strings.Join(x.Lines(), "\n"), a.ID+", refunded_payment", "That alone does not end a subscription")
			w.Dismiss(a)
		})
	})
}

// refundedPayment is a full refund of a payment for the subscription "s".
func (b buyer) refundedPayment() event {
	return b.order("order.refunded", t1, merged(fields{"billing_reason": "subscription_cycle", "subscription_id": string(b) + "-s"}, refundedInFull))
}

func TestARefundsAlertEndsWithAScheduledCancellation(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		canceled := func(b buyer) event {
			return b.subscription("subscription.canceled", "s", t2, fields{"cancel_at_period_end": true})
		}
		early, late, stays := buyer("early"), buyer("late"), buyer("stays")
		w.Deliver(canceled(early), early.refundedPayment())
		w.Deliver(late.subscription("subscription.active", "s", t1, nil), late.refundedPayment(), canceled(late))
		w.Deliver(canceled(stays), stays.refundedPayment(), stays.subscription("subscription.uncanceled", "s", t3, nil))
		w.WantAlerts("refunded_payment", "refunded_payment", "refunded_payment")
		w.Pass(20 * day)
		wantText(w.T, "the alert", w.WantAlerts("refunded_payment")[0].Message, "stays-s")
	})
}

func TestARefundFromBeforeTheImportStaysWithoutAnAlert(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		id := w.Buy("acme", apptest.Monthly, 5)
		w.Must(w.Polar.Act(books.Refund, w.Polar.State().Payments[0].ID))
		w.Polar.Take()
		w.Clock.Advance(10 * day)
		w.Reconcile("")
		w.WantAlerts()
		w.Must(w.Polar.Act(books.Cancel, id))
		w.Flush()
		w.Settle()
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestARefundsAlertFromTheFirstReleaseEndsWithItsSubscription(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		before, after := buyer("before"), buyer("after")
		revoked := func(b buyer) event { return b.subscription("subscription.revoked", "s", t2, ended(t2)) }
		for _, b := range []buyer{before, after} {
			w.Deliver(b.subscription("subscription.active", "s", t1, nil), b.refundedPayment())
		}
		// That release did not note a subscription's refunded payments.
		storetest.Exec(t, w.Config.Database, `UPDATE objects SET data = replace(data, '"refunded_orders"', '"unused"')`)
		w.Deliver(revoked(before))
		w.WantAlerts("refunded_payment", "refunded_payment")

		w = w.Replica()
		w.WantAlerts("refunded_payment")
		w.Deliver(revoked(after))
		w.WantAlerts()
	})
}
