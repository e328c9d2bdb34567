package scenario

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/provider/polar"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func pinnedTo(version string) apptest.Option {
	return apptest.Connection(func(c *config.Connection) { c.APIVersion = version })
}

func TestSalesGoOnWhenPolarRemovesTheVersionOfThisRelease(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Polar.ServeVersions("2031-01", "2031-04")
		id := mint(w, "acme", fiftyMonthly)
		want(t, "calls for a product and a checkout, of which only the first is repeated", len(w.API.Calls()), 3)
		pay(w, id, "payer@example.com")
		want(t, "the return", verdict(comeBack(w, "acme", id)), "200")
		want(t, "the portal", verdict(portal(w, "acme")), "201")
		w.WantSeats("acme", 50)

		w.Dismiss(w.WantAlerts("api_version_replaced")[0])
		restarted := w.Replica()
		want(t, "a reconciliation after a restart", restarted.Reconcile("").State, "complete")
		restarted.WantAlerts()
	}, apptest.WithToken)
}

func TestAStrayNotFoundDoesNotGiveUpTheVersionForGood(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), apptest.WithToken)
	w.API.FailNext(1, 404)
	mint(w, "acme", fiftyMonthly)
	w.WantAlerts()

	w.Polar.ServeVersions(polar.APIVersion, "2031-04")
	w.API.FailNext(1, 404)
	mint(w, "acme", fiftyMonthly)
	w.WantAlerts("api_version_replaced")
	for range 101 {
		mint(w, "acme", fiftyMonthly)
	}
	w.WantAlerts()
}

func TestOnlyAVersionThatTheOperatorPinnedEndsOrIsWarnedOf(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Polar.Deprecate(apptest.Start, apptest.Start.Add(10*day))
		pinned := w.Replica(pinnedTo(polar.APIVersion))
		mint(pinned, "acme", fiftyMonthly)
		w.WantAlerts("api_version_ending")
		mint(w, "acme", fiftyMonthly)
		w.WantAlerts()

		w.Polar.ServeVersions("2031-04")
		want(t, "a checkout", asApp(pinned, "POST", "/v1/checkouts", `{"subject":"acme",`+fiftyMonthly+`}`).Status, 502)
		wantText(t, "the remedy", w.WantAlerts("api_version_gone")[0].Remedy, "remove", "connections.polar.api_version")
	}, apptest.WithToken)
}
