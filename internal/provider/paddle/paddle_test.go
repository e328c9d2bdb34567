package paddle_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func onBoth(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	apptest.OnBoth(t, paddlefake.Account, test, options...)
}

func TestADeliveryEightSecondsOldIsAccepted(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 5))
		signed := s.Account.Request(t.Context(), s.URL+"/webhooks/paddle", books.Named(events, "transaction.completed"))
		s.Clock.Advance(8 * time.Second)
		apptest.Want(t, "outcome", s.Do(signed).Field("outcome"), "processed")
	})
}

func TestAnOlderPaidDoesNotUndoCompletedNorMailAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 5))
		// The older event carries the later updated_at, as real ones can.
		older := books.Named(events, "transaction.paid").With(books.Fields{"event_type": "transaction.updated", "data.updated_at": s.Clock.Now().Add(6 * time.Second)})
		completed := books.Named(events, "transaction.completed")
		s.Send(events[0], completed, older)
		apptest.Want(t, "a replay", s.Send(completed.With(books.Fields{"notification_id": "ntf_replayed"})), "duplicate")
		s.Settle()
		stored, err := s.App.DB.ObjectsOfSubject(t.Context(), "acme")
		s.Must(err)
		apptest.Want(t, "status", stored[0].State.ProviderStatus, "completed")
		s.WantReceipts(1)
		s.WantAlerts()
	}, apptest.WithReceipts)
}

func TestOfAMixedTransactionOnlyTheOneTimeItemIsAPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id, events := s.Sell(books.Sale{Subject: "acme", Items: []books.Item{{Product: books.Monthly, Quantity: 20}, {Product: books.Solo, Quantity: 1}, {Product: books.Lifetime, Quantity: 3}}})
		s.Send(books.Named(events, "transaction.paid"))
		s.WantSeats("acme", 3)
		s.Send(events...)
		s.WantSeats("acme", 20)
		apptest.Want(t, "plans", fmt.Sprint(s.Entitlements("acme").Plans), "[solo team]")
		s.Send(s.Act(books.Revoke, id)...)
		s.WantSeats("acme", 3)
		apptest.Want(t, "plans", fmt.Sprint(s.Entitlements("acme").Plans), "[team]")

		// A refund of the recurring items leaves it, and one of its own line does not.
		refund := books.Named(s.Act(books.RefundPayment, id), "adjustment.updated")
		of := func(name string, line int, total string) books.Event {
			item := books.Fields{"item_id": fmt.Sprint("txnitm_c00000001_", line), "type": "full", "totals": books.Fields{"total": total}}
			return refund.With(books.Fields{"event_id": name, "data.id": name, "data.totals.total": total, "data.items": []books.Fields{item}})
		}
		s.Send(of("monthly", 0, "7200"))
		s.WantSeats("acme", 3)
		s.Send(of("lifetime", 2, "32400"))
		s.WantSeats("acme", 0)
	})
}

func TestASetupFeeOfARecurringProductGivesNoPlanForLife(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		s.Config.Plans["team"].Products["paddle"]["monthly"] = []string{"pro_00000001"}
		s.World = s.Replica()
		id, events := s.Sell(books.Sale{Subject: "acme", Items: []books.Item{{Product: books.Monthly, Quantity: 20}, {Product: books.Lifetime, Quantity: 1}}})
		s.Send(books.Named(events, "subscription.created"), books.Named(events, "transaction.completed").With(books.Fields{
			"data.items.1.price.id": "pri_fee", "data.items.1.price.product_id": "pro_00000001",
		}))
		s.WantSeats("acme", 20)
		s.Send(s.Act(books.Revoke, id)...)
		s.WantSeats("acme", 0)
		s.WantAlerts(alert.UnmappedProduct)
	})
}

func TestOnlyAnApprovedRefundOrALostChargebackEndsAccess(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for subject, tt := range map[string]struct {
			// steps are an adjustment's id, action and status.
			steps []string
			seats int64
		}{
			"awaiting approval":          {[]string{"a refund pending_approval"}, 5},
			"rejected":                   {[]string{"a refund pending_approval", "a refund rejected"}, 5},
			"credited":                   {[]string{"a credit approved"}, 5},
			"charged back":               {[]string{"a chargeback approved"}, 0},
			"warned":                     {[]string{"a chargeback_warning approved"}, 0},
			"reversed with no flip":      {[]string{"a chargeback approved", "b chargeback_reverse approved"}, 5},
			"flipped with no reversal":   {[]string{"a chargeback approved", "a chargeback reversed"}, 5},
			"reversed, and lost again":   {[]string{"a chargeback approved", "b chargeback_reverse approved", "a chargeback reversed", "c chargeback approved"}, 0},
			"warned, reversed, and lost": {[]string{"a chargeback_warning approved", "b chargeback_warning_reverse approved", "c chargeback approved"}, 0},
		} {
			for _, subject := range []string{subject, subject + ", backwards"} {
				id, events := s.Sell(books.One(subject, books.Lifetime, 5))
				template := s.Act(books.Refund, id)[0]
				for i, step := range tt.steps {
					words := strings.Fields(step)
					events = append(events, template.With(books.Fields{
						"event_id": fmt.Sprint(id, i), "data.id": id + words[0], "data.action": words[1], "data.status": words[2],
						"data.updated_at": s.Clock.Now().Add(time.Duration(i) * time.Minute),
					}))
				}
				if strings.HasSuffix(subject, "backwards") {
					slices.Reverse(events)
				}
				s.Send(events...)
				s.WantSeats(subject, tt.seats)
			}
		}
		s.WantAlerts()
		apptest.Want(t, "unfinished events", len(s.Events("unfinished")), 0)
	})
}

func TestAnUnknownActionRaisesAnAlertAndLeavesAccess(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Lifetime, 5)
		s.Send(s.Act(books.Refund, id)[1].With(books.Fields{"data.action": "clawback"}))
		s.WantSeats("acme", 5)
		apptest.WantText(t, s.WantAlerts(alert.UnknownStatus)[0].Message, "clawback")
	})
}

func TestADeclinedCardAtCheckoutGivesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 5))
		apptest.Want(t, "outcome", s.Send(books.Named(events, "transaction.ready").With(books.Fields{"event_type": "transaction.payment_failed"})), "ignored")
		apptest.Want(t, "purchases", len(s.Subject("acme").Purchases), 0)
	})
}

func TestASimulatedEventIsIgnoredWhereTheConnectionIsLive(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 5))
		apptest.Want(t, "outcome", s.Send(books.Named(events, "transaction.completed").With(books.Fields{"event_id": "ntfsimevt_1"})), "ignored")
		s.WantSeats("acme", 0)
	}, apptest.Connection(func(c *config.Connection) { c.Mode = "live" }))
}

func TestForgedCustomDataDoesNotMoveAPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for _, offer := range []string{"monthly", "once"} {
			made := apptest.Call[checkout.Checkout](s.World, http.MethodPost, "/v1/checkouts", `{"subject":"`+offer+`","plan":"team","offer":"`+offer+`","quantity":5}`)
			_, err := s.Account.Pay(made.ID, books.Buyer{Metadata: books.Metadata{books.SubjectKey: "forged"}})
			s.Must(err)
			// Only "transaction.completed" ties this subscription to its transaction.
			s.Send(slices.DeleteFunc(s.Account.Take(), func(e books.Event) bool { return e.Type == "subscription.created" })...)
			s.WantSeats(offer, 5)
			apptest.Want(t, "attribution", s.Subject(offer).Purchases[0].Attribution, billing.ByCheckout)
		}
		s.WantSeats("forged", 0)
	}, apptest.WithToken)
}

func TestAReceiptsAddressIsReadWhereNoEventBringsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 5))
		s.Send(books.Named(events, "transaction.completed"))
		s.Pass(0)
		s.Settle()
		apptest.Want(t, "the address", s.WantReceipts(1)[0].ToAddress, "buyer1@example.com")
	}, apptest.WithToken, apptest.WithReceipts)
}

func TestACheckoutIsTheSellersPageAndPaddlesRefusalsGetOurCodes(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		mint := func(more string) apptest.Answer {
			return s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"monthly"`+more+`}`)
		}
		apptest.Want(t, "url", mint(`,"success_url":"https://shop.example.com/thanks?a=1&id={CHECKOUT_ID}"`).Field("url"),
			paddlefake.PayPage+"?_ptxn=txn_c00000001&success_url=https%3A%2F%2Fshop.example.com%2Fthanks%3Fa%3D1%26id%3Dtxn_c00000001")
		for range 2 {
			apptest.Want(t, "with an address", mint(`,"email":"ada@example.com"`).Status, http.StatusCreated)
		}
		apptest.Want(t, "too many", mint(`,"quantity":1000`).Field("code"), "quantity_out_of_range")
		s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			books.Answer(w, http.StatusBadRequest, map[string]any{"error": map[string]string{"code": "transaction_checkout_not_enabled"}})
			return true
		})
		apptest.WantText(t, mint(`,"quantity":1`).Body, `"checkout_not_enabled"`, "verification", "transaction_checkout_not_enabled")
		s.Rewrite("/transactions", `"url":"https`, `"url":null,"was":"https`)
		apptest.Want(t, "with no page", mint("").Field("code"), "checkout_page_missing")
	}, apptest.WithToken)
}

func TestAReturnWaitsForTheSubscriptionOfAPaidTransaction(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id := s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"monthly"}`).Field("id")
		_, err := s.Account.Pay(id, books.Buyer{})
		s.Must(err)
		s.Rewrite("/transactions", `"subscription_id":"sub_00000001"`, `"subscription_id":null`)
		apptest.Want(t, "status", s.Admin(http.MethodPost, "/v1/purchases", `{"subject":"acme","checkout_id":"`+id+`"}`).Status, http.StatusAccepted)
	}, apptest.WithToken)
}

func TestDoctorFindsPaddlesDangers(t *testing.T) {
	const destinations = "/notification-settings"
	apptest.WantFindings(t, paddlefake.Account, map[string]apptest.Edit{
		"endpoint_disabled":    {destinations, `"active":true`, `"active":false`},
		"endpoint_secret":      {destinations, "pdl_ntfset_", "another_"},
		"endpoint_events":      {destinations, "adjustment.updated", "price.updated"},
		"endpoint_simulated":   {destinations, `"platform"`, `"simulation"`},
		"endpoint_credentials": {destinations, `[{"name":`, `[{"name":"client_token.created"},{"name":`},
		"endpoint_failing":     {"/notifications", `[]`, `[{"id":"ntf_1","status":"failed","last_attempt_at":"2026-11-01T09:00:00Z"}]`},
		"quantity_not_counted": {"/prices", `"amount":"9000","currency_code":"USD"},"quantity":{"maximum":999`, `"amount":"9000"},"quantity":{"maximum":1`},
		"interval_mismatch":    {"/prices", `"interval":"year"`, `"interval":"week"`},
	})
}

func TestAnApprovedRefundBeatsItsPendingCopyOfTheSameInstant(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		for _, subject := range []string{"in order", "reversed"} {
			id, _ := s.Sold(subject, books.Lifetime, 5)
			events := s.Act(books.Refund, id)
			events[1] = events[1].With(books.Fields{"data.updated_at": s.Clock.Now()})
			if subject == "reversed" {
				slices.Reverse(events)
			}
			s.Send(events...)
			s.WantSeats(subject, 0)
		}
	})
}

func TestAOneTimeChargeOnASubscriptionBelongsToWhomItsCheckoutWasFor(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for _, subject := range []string{"charge last", "charge first"} {
			id, err := s.Account.Pay(s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"`+subject+`","plan":"solo","offer":"monthly"}`).Field("id"), books.Buyer{})
			s.Must(err)
			events := s.Account.Take()
			_, other := s.Sell(books.One("", books.Lifetime, 7))
			events = append(events, books.Named(other, "transaction.completed").With(books.Fields{
				"data.origin": "subscription_charge", "data.subscription_id": id, "data.customer_id": books.ID("ctm_", len(s.Account.Purchases())-1),
			}))
			if subject == "charge first" {
				slices.Reverse(events)
			}
			s.Send(events...)
			s.WantSeats(subject, 7)
			// A purchase of nobody's would shut its customer out of the portal.
			apptest.Want(t, "the portal", s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"`+subject+`"}`).Status/100, 2)
		}
		s.WantAlerts()
	}, apptest.WithToken)
}

func TestAnIDOfAnotherFormIsNotTakenForARemovedAPIVersion(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			books.Answer(w, http.StatusNotFound, books.Fields{"error": books.Fields{"code": "invalid_url"}})
			return true
		})
		apptest.Want(t, "a return", s.Admin(http.MethodPost, "/v1/purchases", `{"subject":"acme","checkout_id":"undefined"}`).Field("code"), "unknown_checkout")
		s.WantAlerts()
		apptest.Want(t, "a checkout", s.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"monthly"}`).Field("code"), "product_unavailable")
		s.WantAlerts()
	}, apptest.WithToken)
}
