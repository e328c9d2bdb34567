package appstore_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func selling(name string, product books.Product, plan config.Plan) apptest.Option {
	return func(w *apptest.World) {
		plan.Products = map[string]config.Offers{"appstore": {"once": {product.Key}}}
		w.Config.Plans[name] = plan
	}
}

func sellingPass(lasts time.Duration) apptest.Option {
	return selling("pass", pass, config.Plan{Lasts: lasts, Features: map[string]config.Value{"pro": config.On()}})
}

func TestEachConsumableIsAPackThatCountsOnceUntilItIsRefunded(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		const free, pack = 100, 500
		wantCredits := func(want int64) {
			t.Helper()
			apptest.Want(t, "credits", apptest.Get[struct{ Remaining int64 }](s.World, "/v1/subjects/acme/usage/credits").Remaining, want)
		}
		three, events := s.Sell(books.One("acme", credits, 3))
		s.submit("acme", s.Proof(three), "OK")
		s.Send(events...)
		s.submit("acme", s.Proof(three), "OK")
		wantCredits(free + 3*pack)
		s.Sold("acme", credits, 1)
		wantCredits(free + 4*pack)
		s.Send(s.Act(books.Refund, three)...)
		wantCredits(free + pack)
	}, apptest.WithCredits, selling("pack", credits, config.Plan{AddOn: true, Features: map[string]config.Value{"credits": config.Limit(500)}}))
}

func TestANonRenewingSubscriptionLastsAsLongAsItsPlanSays(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		id, _ := s.Sold("acme", pass, 1)
		s.Pass(30*day - time.Minute)
		s.wantPro("acme", true)
		s.Pass(time.Minute)
		s.submit("acme", s.Proof(id), "OK")
		s.wantPro("acme", false)
		s.WantAlerts()
	}, sellingPass(30*day))
}

func TestANonRenewingSubscriptionWhosePlanHasNoLengthRaisesAnAlert(t *testing.T) {
	s := onSQLite(t, sellingPass(0))
	s.Sold("acme", pass, 1)
	s.wantPro("acme", true)
	s.WantAlerts(alert.TermMissing)
}

func TestARestoredTransactionWithAnIDOfItsOwnAddsNoPurchase(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sold("acme", books.Lifetime, 1)
	restored := s.fake.Snapshot(id, "").Transaction
	restored.ID = "777"
	s.submit("acme", books.Proof{SignedTransaction: signer.Sign(restored)}, "OK")
	s.wantSettled("acme", billing.Paid, true)
}

func TestAPriceInThousandthsBecomesMinorUnits(t *testing.T) {
	fake := newFake(books.Options{}, appstorefake.Sandbox)
	id := must(fake.Sell(tokenless(books.Lifetime)))
	p := connect(t, fake, nil)
	for _, c := range []struct {
		currency string
		price    int64
		want     billing.Money
	}{{"USD", 10990, billing.Money{Amount: 1099, Currency: "usd"}}, {"JPY", 300000, billing.Money{Amount: 300, Currency: "jpy"}}, {"KWD", 1250, billing.Money{Amount: 1250, Currency: "kwd"}}} {
		n := fake.Snapshot(id, "")
		n.Transaction.Price, n.Transaction.Currency = c.price, c.currency
		e := must(p.Translate(provider.Delivery{Body: signer.Event(n).Body}))
		apptest.Want(t, c.currency, e.Observation.Copies[0].State.Money, c.want)
	}
}

// Whether Apple keeps the original id is unconfirmed, so the fake does not, and the test plays its history.
func TestAPurchaseForLifeThatIsBoughtAgainUnderItsIDGivesAccessUntilItsOwnRefund(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sold("acme", books.Lifetime, 1)
	s.Clock.Advance(time.Hour)
	restored := s.fake.Snapshot(id, "").Transaction
	restored.ID, restored.PurchaseDate = "777", s.Clock.Now().UnixMilli()
	history, down := []*appstorefake.Transaction{restored}, false
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/inApps/v2/history/") {
			return false
		}
		if down {
			w.WriteHeader(http.StatusInternalServerError)
			return true
		}
		n, _ := strconv.Atoi(r.URL.Query().Get("revision"))
		books.Answer(w, http.StatusOK, books.Fields{
			"signedTransactions": []string{signer.Sign(history[n])}, "revision": strconv.Itoa(n + 1), "hasMore": n+1 < len(history),
		})
		return true
	})
	s.Send(s.Act(books.Refund, id)...)
	s.wantSettled("acme", billing.Refunded, false)

	s.Clock.Advance(day)
	again, another := *restored, *restored
	again.ID, again.PurchaseDate = "778", s.Clock.Now().UnixMilli()
	another.ID, another.OriginalID, another.PurchaseDate = "779", "779", again.PurchaseDate
	history = append(history, &another)
	s.submit("acme", books.Proof{SignedTransaction: signer.Sign(restored)}, "OK")
	s.wantSettled("acme", billing.Refunded, false)

	history = append(history, &again)
	tell := func(what string) {
		s.Send(s.tell(id, what, func(n *appstorefake.Notification) { n.Transaction = &again }))
		s.Settle()
	}
	tell("ONE_TIME_CHARGE")
	s.wantOnly("acme", billing.Paid, true)

	// The first payment's proof takes nothing away, even while the history fails. Nor, for long, does its refund.
	for _, down = range []bool{true, false} {
		s.submit("acme", books.Proof{SignedTransaction: signer.Sign(restored)}, "OK")
		s.Pass(time.Hour)
		s.wantOnly("acme", billing.Paid, true)
	}
	s.Send(s.tell(id, "REFUND", func(*appstorefake.Notification) {}))
	s.Settle()
	s.wantOnly("acme", billing.Paid, true)

	// A restore of the second payment does not outlast that payment's refund.
	restoredAgain := again
	restoredAgain.ID, restoredAgain.PurchaseDate = "780", s.Clock.Now().UnixMilli()
	history = append(history, &restoredAgain)
	s.Clock.Advance(day)
	again.RevocationDate = s.Clock.Now().UnixMilli()
	tell("REFUND")
	s.wantOnly("acme", billing.Refunded, false)
	s.WantFinished()
	s.WantAlerts()
}
