package lemonsqueezy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const day = apptest.Day

func onBoth(t *testing.T, test func(*testing.T, apptest.Shop), options ...apptest.Option) {
	apptest.OnBoth(t, lemonsqueezyfake.Account, test, options...)
}

func TestAnInvoiceWhoseIDIsAnotherSubscriptionsLeavesThatAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		first, _ := s.Sold("acme", books.Monthly, 5)
		other, _ := s.Sold("globex", books.Yearly, 8)
		s.Act(books.Decline, first)
		failed := books.Named(s.Tick(30*day), "subscription_payment_failed")
		before := books.JSON(s.Subject("globex"))

		apptest.Want(t, "outcome", s.Send(failed.With(books.Fields{"data.id": other, "data.attributes.status": "refunded"})), "processed")
		apptest.Want(t, "the other subject", string(books.JSON(s.Subject("globex"))), string(before))
	})
}

func TestAFirstOrderItsSubscriptionAndItsInvoiceAreOnePaymentAndNoLifetimePurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for n, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			subject := string(rune('a' + n))
			id, events := s.Sell(books.One(subject, books.Monthly, 5))
			for _, place := range order {
				s.Send(events[place])
			}
			s.Send(s.Act(books.PauseNow, id)...)
			s.Settle()
			s.WantSeats(subject, 0)
			apptest.Want(t, "purchases", len(s.Subject(subject).Purchases), 1)
			s.WantReceipts(n + 1)
		}
		s.WantAlerts()
	}, apptest.WithReceipts)
}

func TestAnOrderIsAPurchaseOnlyOnceItIsKnownToBeOneTime(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		// Its offer is named "once", and the giveaway's is not.
		s.Sold("acme", books.Lifetime, 5)
		s.Sold("globex", books.Giveaway, 1)
		s.WantSeats("acme", 5)
		apptest.Want(t, "the giveaway", s.Entitlements("globex").Has("pro"), false)
		s.WantAlerts(alert.UnclassifiedOrder)

		s = s.Restart(apptest.WithToken)
		s.Reconcile("")
		apptest.Want(t, "the giveaway", s.Entitlements("globex").Has("pro"), true)
		s.WantAlerts()
	})
}

func TestAnOlderWebhookBringsTheOwnerOfAListedSubscription(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, first := s.Sell(books.One("acme", books.Monthly, 5))
		s.Clock.Advance(day)
		s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 9})
		s.Reconcile("")
		s.WantAlerts(alert.NoSubject)

		s.Send(books.Named(first, "subscription_created"))
		s.WantSeats("acme", 9)
		s.WantAlerts()
	}, apptest.WithToken)
}

func TestALifetimePurchaseOutlivesTheProviderAndASubscriptionLapses(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("for life", books.Lifetime, 3)
		s.Sold("monthly", books.Monthly, 5)
		s.Settle()
		s.Account.API.Set(http.NotFoundHandler())

		s.Pass(36 * day)
		apptest.Want(t, "the run", s.Reconcile("").State, store.Incomplete)
		s.WantSeats("monthly", 5)
		s.Pass(day)
		s.WantSeats("monthly", 0)
		s.Pass(1000 * day)
		s.WantSeats("for life", 3)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.LapseAfter = new(7 * day) }))
}

func TestEachStatusGivesWhatTheVendorsOwnCodeDoes(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		for subject, tt := range map[string]struct {
			product books.Product
			changes books.Fields
			seats   int64
		}{
			"a free pause":     {books.Monthly, books.Fields{"status": "paused", "pause": books.Fields{"mode": "free"}}, 5},
			"a void pause":     {books.Monthly, books.Fields{"status": "paused", "pause": books.Fields{"mode": "void"}}, 0},
			"unpaid":           {books.Monthly, books.Fields{"status": "unpaid"}, 0},
			"billed by usage":  {books.Monthly, books.Fields{"first_subscription_item.quantity": 0}, 1},
			"fraudulent":       {books.Lifetime, books.Fields{"status": "fraudulent"}, 0},
			"refunded in sum":  {books.Lifetime, books.Fields{"status": "partial_refund", "refunded_amount": 54000}, 0},
			"a fraction back":  {books.Lifetime, books.Fields{"status": "partial_refund", "refunded_amount": 9.999}, 5},
			"an order of zero": {books.Lifetime, books.Fields{"total": 0, "refunded": nil}, 5},
		} {
			_, events := s.Sell(books.One(subject, tt.product, 5))
			e := events[len(events)-1]
			for name, value := range tt.changes {
				e = e.With(books.Fields{"data.attributes." + name: value})
			}
			s.Send(e)
			s.WantSeats(subject, tt.seats)
		}
	})
}

func TestAnEventOfAnotherStoreOrModeIsIgnoredWithANote(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 5))
		for note, change := range map[string]books.Fields{"store": {"data.attributes.store_id": 7}, "live mode": {"data.attributes.test_mode": false}} {
			apptest.Want(t, "outcome", s.Send(events[0].With(change)), "ignored")
			apptest.WantText(t, s.Events("")[0].Note, note)
		}
		s.WantSeats("acme", 0)
	})
}

func TestAListingOfTheOtherModeGivesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		s.Sell(books.One("acme", books.Lifetime, 5))
		s.Rewrite("/v1/orders", `"test_mode":true`, `"test_mode":false`)
		run := s.Reconcile("")
		apptest.Want(t, "findings", len(run.Findings), 0)
		apptest.WantText(t, slices.Concat(run.Problems, []string{""})[0], "other mode")
	}, apptest.WithToken)
}

func TestAConnectionNeedsItsStore(t *testing.T) {
	for storeID, problem := range map[string]string{"": "is missing", "my-shop": "not a store's id"} {
		setup, cfg := lemonsqueezyfake.Account(books.Options{}).Setup(), apptest.ConfigWithoutConnections("unused.db")
		setup.StoreID = storeID
		apptest.Connect(&cfg, setup, "")
		if _, err := app.Provider(cfg, setup.Provider); err == nil {
			t.Errorf("store_id %q is accepted", storeID)
		} else {
			apptest.WantText(t, err.Error(), "store_id", problem)
		}
	}
}

// An order's quantity and price are not documented, and a read shows no more than a list.
func TestOrdersThatAListShowsIncompleteAreNotReadOneByOne(t *testing.T) {
	for _, field := range []string{`"quantity":`, `"price_id":`} {
		t.Run(field, func(t *testing.T) {
			onBoth(t, func(t *testing.T, s apptest.Shop) {
				for range 5 {
					s.Sell(books.One("acme", books.Monthly, 5))
					s.Sell(books.One("acme", books.Lifetime, 5))
				}
				s.Rewrite("/v1/orders", field, `"undocumented":`)
				apptest.Want(t, "the run", s.Reconcile("").State, store.Complete)
				s.Settle()
				reads := slices.DeleteFunc(s.Account.API.Calls(), func(call string) bool { return !strings.Contains(call, "/v1/orders/") })
				apptest.Want(t, "reads of one order", len(reads), 0)
			}, apptest.WithToken)
		})
	}
}

func TestRemovingTheTokenOfADeadAPIEndsItsReadsAndAlerts(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(http.StatusUnauthorized)
			return true
		})
		s.Sold("monthly", books.Monthly, 5)
		s.Sold("for life", books.Lifetime, 3)
		s.Reconcile("")
		s.Pass(2 * time.Hour)
		s.WantAlerts(alert.TokenRefused, alert.RunIncomplete, alert.FailingEvents)

		s = s.Restart(apptest.Connection(func(c *config.Connection) { c.APIToken = "" }))
		s.Pass(time.Hour)
		s.WantFinished()
		s.WantAlerts()
		s.WantSeats("monthly", 5)
		s.WantSeats("for life", 3)
	}, apptest.WithToken)
}
