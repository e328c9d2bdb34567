package conformance

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const subscriptionPath = "/v1/subjects/acme/subscription"

func change(s apptest.Shop, body string) checkout.Result {
	s.T.Helper()
	return apptest.Call[checkout.Result](s.World, http.MethodPatch, subscriptionPath, body)
}

func refusalOf(s apptest.Shop, body string) string {
	return s.Admin(http.MethodPatch, subscriptionPath, body).Field("code")
}

// eachChanger gives a test a subscription of five seats, at each provider that changes them.
// The others must say that they do not.
func eachChanger(t *testing.T, test func(t *testing.T, s apptest.Shop, id string)) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Settle()
		if s.App.Shop.Providers[s.Account.Name].API().Changer == nil {
			apptest.WantText(t, s.Admin(http.MethodPatch, subscriptionPath, `{"quantity":9}`).Body, "provider_unsupported", "own dashboard")
			return
		}
		test(t, s, id)
		s.Flush()
		s.Settle()
		apptest.Want(t, "subscriptions at the provider", len(s.Account.Purchases()), 1)
		s.WantAlerts()
	}, apptest.WithToken)
}

func wantItem(s apptest.Shop, r checkout.Result, want string) {
	s.T.Helper()
	item := r.Purchase.Items[0]
	apptest.Want(s.T, "the item", fmt.Sprintf("%s %s %d, cancelled %t", item.Plan, item.Offer, item.Quantity, !r.Purchase.EndsAt.IsZero()), want)
}

func TestAChangeShowsBeforeAnyWebhook(t *testing.T) {
	eachChanger(t, func(t *testing.T, s apptest.Shop, _ string) {
		apptest.Want(t, "seats", *change(s, `{"quantity":9}`).Entitlements.Features["seats"].Limit, 9)
		wantItem(s, change(s, `{"offer":"yearly"}`), "team yearly 9, cancelled false")
		apptest.Want(t, "nothing to undo", refusalOf(s, `{"cancel_at_period_end":false}`), "not_canceled")
		wantItem(s, change(s, `{"cancel_at_period_end":true}`), "team yearly 9, cancelled true")
		apptest.Want(t, "a second cancellation", refusalOf(s, `{"cancel_at_period_end":true}`), "subscription_canceled")
		wantItem(s, change(s, `{"cancel_at_period_end":false}`), "team yearly 9, cancelled false")
	})
}

func TestSeveralChangesAtOnce(t *testing.T) {
	eachChanger(t, func(_ *testing.T, s apptest.Shop, _ string) {
		wantItem(s, change(s, `{"quantity":7,"cancel_at_period_end":true}`), "team monthly 7, cancelled true")
		// Polar changes nothing while a cancellation is scheduled.
		if s.Account.Setup().Provider != "polar" {
			wantItem(s, change(s, `{"quantity":7,"cancel_at_period_end":true}`), "team monthly 7, cancelled true")
		}
		for range 2 {
			wantItem(s, change(s, `{"plan":"team","offer":"yearly","quantity":12,"cancel_at_period_end":false}`), "team yearly 12, cancelled false")
		}
	})
}

func TestSeatsThatAreGivenUpAreNotBilledAtTheNewOffer(t *testing.T) {
	eachChanger(t, func(t *testing.T, s apptest.Shop, _ string) {
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			s.Account.ServeHTTP(w, r)
			if item := s.Account.Purchases()[0].Items[0]; item.Key == books.Yearly.Key && item.Quantity != 2 {
				t.Errorf("the provider billed a year of %d seats", item.Quantity)
			}
			return true
		})
		wantItem(s, change(s, `{"offer":"yearly","quantity":2}`), "team yearly 2, cancelled false")
	})
}

func TestAChangeThatFailsHalfWaySaysWhatWasDone(t *testing.T) {
	eachChanger(t, func(t *testing.T, s apptest.Shop, _ string) {
		change(s, `{"cancel_at_period_end":true}`)
		writes := 0
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodGet {
				writes++
			}
			if writes != 2 || r.Method == http.MethodGet {
				return false
			}
			w.WriteHeader(http.StatusInternalServerError)
			return true
		})
		answer := s.Admin(http.MethodPatch, subscriptionPath, `{"quantity":9,"cancel_at_period_end":false}`)
		apptest.WantText(t, answer.Body, "provider_error", "the cancellation was undone, but the rest failed")
		apptest.Want(t, "still ending", s.Subject("acme").Purchases[0].EndsAt.IsZero(), true)
		s.WantSeats("acme", 5)
	})
}

func TestSeatsDoNotMultiplyThePriceOfAPlanThatHasNone(t *testing.T) {
	eachChanger(t, func(t *testing.T, s apptest.Shop, _ string) {
		if !s.Account.Setup().PricingBinds {
			wantItem(s, change(s, `{"plan":"solo"}`), "solo monthly 1, cancelled false")
			return
		}
		for _, body := range []string{`{"plan":"solo"}`, `{"plan":"solo","quantity":1}`} {
			apptest.WantText(t, s.Admin(http.MethodPatch, subscriptionPath, body).Body, "plan_change_refused", "with seats or units to one without")
			apptest.Want(t, "the item after "+body, itemsAtProvider(s), "5 team-monthly; ")
		}
	})
}

func TestAProrationThatTheProviderLacksIsRefusedByName(t *testing.T) {
	eachChanger(t, func(t *testing.T, s apptest.Shop, _ string) {
		refused := 0
		for i, proration := range []string{"now", "next_invoice", "none", "next_period"} {
			answer := s.Admin(http.MethodPatch, subscriptionPath, fmt.Sprintf(`{"quantity":%d,"proration":%q}`, 6+i, proration))
			if answer.Status != http.StatusOK {
				refused++
				apptest.WantText(t, answer.Body, "proration: ", proration, "next_invoice")
			}
		}
		apptest.Want(t, "refusals", refused, 1)
		apptest.Want(t, "with a cancellation alone", refusalOf(s, `{"cancel_at_period_end":true,"proration":"now"}`), "invalid_request")
	})
}

func previewOf(s apptest.Shop, body string) string {
	s.T.Helper()
	p := apptest.Call[checkout.Preview](s.World, http.MethodPatch, subscriptionPath, `{"dry_run":true,`+body+`}`)
	when := "null"
	if p.EffectiveAt != nil {
		when = p.EffectiveAt.Sub(s.Clock.Now()).Round(day).String()
	}
	return fmt.Sprintf("%s now, %s next, %s, in %s", books.JSON(p.DueNow), books.JSON(p.NextTotal), books.JSON(p.Currency), when)
}

func TestADryRunChangesNothingAndGuessesNothing(t *testing.T) {
	eachChanger(t, func(t *testing.T, s apptest.Shop, _ string) {
		// Half of the period is left, and a seat costs 360.
		s.Clock.Advance(s.Subject("acme").Purchases[0].PeriodEnd.Add(-15 * day).Sub(s.Clock.Now()))
		want := map[string][2]string{
			"polar":  {`null now, null next, null, in 0s`, `null now, null next, null, in 0s`},
			"stripe": {`900 now, null next, "usd", in 0s`, `0 now, 4500 next, "usd", in 0s`},
			"paddle": {`900 now, 3600 next, "usd", in 0s`, `0 now, 4500 next, "usd", in 0s`},
		}[s.Account.Setup().Provider]
		apptest.Want(t, "billed now", previewOf(s, `"quantity":10,"proration":"now"`), want[0])
		apptest.Want(t, "billed later", previewOf(s, `"quantity":10,"proration":"next_invoice"`), want[1])
		apptest.Want(t, "a cancellation", previewOf(s, `"cancel_at_period_end":true`), `0 now, null next, null, in 360h0m0s`)
		apptest.Want(t, "events", len(s.Account.Take()), 0)
		s.WantSeats("acme", 5)
	})
}

// Polar's subscriptions have one item, and its tests of a declined card are with its own.
func eachItemized(t *testing.T, test func(*testing.T, apptest.Shop)) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		if s.App.Shop.Providers[s.Account.Name].API().Previewer != nil {
			test(t, s)
		}
	}, apptest.WithToken)
}

func itemsAtProvider(s apptest.Shop) (items string) {
	for _, item := range s.Account.Purchases()[0].Items {
		items += fmt.Sprintf("%d %s; ", item.Quantity, item.Key)
	}
	return items
}

func TestAChangeIsToTheItemThatThePlanNames(t *testing.T) {
	eachItemized(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.Sale{Subject: "acme", Items: []books.Item{{Product: books.Solo, Quantity: 1}, {Product: books.Monthly, Quantity: 5}}})
		s.Send(events...)
		s.Settle()
		apptest.WantText(t, s.Admin(http.MethodPatch, subscriptionPath, `{"quantity":9}`).Body, "from_plan: name one of solo, team")
		change(s, `{"plan":"team","quantity":9}`)
		apptest.Want(t, "items", itemsAtProvider(s), "1 solo-monthly; 9 team-monthly; ")
		change(s, `{"from_plan":"solo","quantity":2}`)
		apptest.Want(t, "items", itemsAtProvider(s), "2 solo-monthly; 9 team-monthly; ")
	})
}

func TestAnUpgradeThatIsNotPaidGivesNothing(t *testing.T) {
	eachItemized(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Act(books.Decline, id)
		for _, body := range []string{`{"quantity":50,"proration":"now"}`, `{"quantity":50,"offer":"yearly"}`} {
			apptest.WantText(t, s.Admin(http.MethodPatch, subscriptionPath, body).Body, "payment_failed", "_declined")
		}
		s.Settle()
		s.WantSeats("acme", 5)
	})
}

func TestATrialCanChangeItsSeats(t *testing.T) {
	eachItemized(t, func(_ *testing.T, s apptest.Shop) {
		sale := books.One("acme", books.Monthly, 5)
		sale.Trial = 14 * day
		_, events := s.Sell(sale)
		s.Send(events...)
		wantItem(s, change(s, `{"quantity":8}`), "team monthly 8, cancelled false")
	})
}
