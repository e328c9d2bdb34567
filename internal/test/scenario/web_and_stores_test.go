package scenario

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// onWebAndInStores sells two plans of one group at one provider on the web, and in some app stores.
func onWebAndInStores(t *testing.T, stores []books.Maker) *world {
	grouped := func(w *world) {
		for _, name := range []string{"solo", "team"} {
			plan := w.Config.Plans[name]
			plan.Group = "tier"
			w.Config.Plans[name] = plan
		}
	}
	return apptest.NewWith(t, storetest.SQLite(t), append([]books.Maker{polarfake.Account}, stores...), apptest.WithToken, grouped)
}

func besideEachStore(t *testing.T, test func(t *testing.T, web, inApp apptest.Shop)) {
	for i, newAccount := range fakes.Stores {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			w := onWebAndInStores(t, fakes.Stores)
			test(t, w.Shop(0), w.Shop(1+i))
		})
	}
}

func checkOutTeam(w *world) apptest.Answer {
	return w.Admin(http.MethodPost, "/v1/checkouts", `{"subject":"acme","plan":"team","offer":"monthly","quantity":5,"success_url":"https://example.com/"}`)
}

func TestWhoeverPaysOnTheWebAndInAStoreGetsOneAnswerAndAnAlert(t *testing.T) {
	besideEachStore(t, func(t *testing.T, web, inApp apptest.Shop) {
		onWeb, inStore := web.Bought("acme", books.Monthly, 5), inApp.Bought("acme", books.Solo, 1)
		web.Settle()
		want(t, "plans", fmt.Sprint(web.Entitlements("acme").Plans), "[solo team]")
		web.WantSeats("acme", 5)
		apptest.WantText(t, web.WantAlerts(alert.PayingTwice)[0].Message, "group tier", onWeb, inStore)

		// To cancel either is enough.
		inApp.Hear(inApp.Act(books.Cancel, inStore)...)
		web.WantAlerts()
		inApp.Hear(inApp.Act(books.Uncancel, inStore)...)
		web.WantAlerts(alert.PayingTwice)
		web.Hear(web.Act(books.Cancel, onWeb)...)
		web.WantAlerts()

		web.Hear(web.Tick(31 * day)...)
		inApp.Hear(inApp.Tick(0)...)
		want(t, "plans once the web's has ended", fmt.Sprint(web.Entitlements("acme").Plans), "[solo]")
	})
}

// wantNoSecondPayment checks a subject who has plan solo in a store, and does not pay for it.
func wantNoSecondPayment(t *testing.T, web apptest.Shop) {
	t.Helper()
	want(t, "plans from the store", fmt.Sprint(web.Entitlements("acme").Plans), "[solo]")
	web.Bought("acme", books.Monthly, 5)
	web.Settle()
	want(t, "plans from both", fmt.Sprint(web.Entitlements("acme").Plans), "[solo team]")
	web.WantAlerts()
}

func TestARelativesSubscriptionIsNoSecondPayment(t *testing.T) {
	w := onWebAndInStores(t, []books.Maker{appstorefake.Account})
	_, events := w.Shop(1).Sell(books.Sale{Subject: "acme", Items: books.Solo.Times(1), Shared: true})
	w.Shop(1).Hear(events...)
	wantNoSecondPayment(t, w.Shop(0))
}

func TestATestPurchaseIsNoSecondPayment(t *testing.T) {
	for _, newAccount := range fakes.Stores {
		name := fakes.Setup(newAccount).Provider
		t.Run(name, func(t *testing.T) {
			sandbox, roots := onWebAndInStores(t, []books.Maker{newAccount}), x509.NewCertPool()
			roots.AddCert(appstorefake.Root())
			w, err := sandbox.TryReplica(app.Options{Publish: true, Roots: roots, Transport: standIn{sandbox.Accounts[1]}}, func(w *world) {
				apptest.Connection(func(c *config.Connection) { c.Mode = "live" })(w)
				c := w.Config.Connections[name]
				c.TestSubjects, c.RootCertificate, c.JWKSURL = []string{"acme"}, "", ""
				if c.BundleID != "" {
					c.AppID = appstorefake.AppAppleID
				}
				w.Config.Connections[name], w.Config.Database = c, storetest.Premigrate(t, storetest.SQLite(t))
			})
			sandbox.Must(err)
			w.Shop(1).Bought("acme", books.Solo, 1)
			wantNoSecondPayment(t, w.Shop(0))
		})
	}
}

// standIn answers in this process whatever is meant for a store's own hosts.
type standIn struct{ store http.Handler }

func (s standIn) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() == "127.0.0.1" {
		return http.DefaultTransport.RoundTrip(r)
	}
	answer := httptest.NewRecorder()
	s.store.ServeHTTP(answer, r.Clone(r.Context()))
	return answer.Result(), nil
}

func TestTheWebSellsNoSecondSubscriptionWhileAStoresRuns(t *testing.T) {
	besideEachStore(t, func(t *testing.T, web, inApp apptest.Shop) {
		id := inApp.Bought("acme", books.Solo, 1)
		want(t, "while it renews", verdict(checkOutTeam(web.World)), "409 already_subscribed")

		// On hold it gives nothing, but the store still tries to charge.
		inApp.Act(books.Decline, id)
		inApp.Hear(inApp.Tick(30 * day)...)
		inApp.Hear(inApp.Tick(inApp.Account.Setup().Grace)...)
		want(t, "plans on hold", fmt.Sprint(web.Entitlements("acme").Plans), "[free]")
		want(t, "on hold", verdict(checkOutTeam(web.World)), "409 already_subscribed")

		inApp.Hear(inApp.Act(books.Recover, id)...)
		inApp.Hear(inApp.Act(books.Cancel, id)...)
		want(t, "once it is cancelled", checkOutTeam(web.World).Status, http.StatusCreated)
	})
}

func TestAPlanThatBothStoresSellTooChecksOutWithNoConnectionNamed(t *testing.T) {
	web := onWebAndInStores(t, fakes.Stores).Shop(0)
	made := checkOutTeam(web.World)
	want(t, "the connection", made.Field("connection"), web.Account.Name)
	_, err := web.Account.Pay(made.Field("id"), books.Buyer{})
	web.Must(err)
	web.Flush()
	web.Settle()
	web.WantSeats("acme", 5)
}
