package scenario

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// withExtraPlan sells the product that no other plan names.
func withExtraPlan(w *world) {
	w.Config.Plans["extra"] = config.Plan{
		Features: map[string]config.Value{"pro": config.On(), "seats": config.Quantity()},
		Products: map[string]config.Offers{"polar": {"monthly": {apptest.Unmapped}}},
	}
}

func buysExtra(b buyer) event {
	return b.subscription("subscription.active", "s", t1, fields{"product_id": apptest.Unmapped})
}

func wantFreeProjects(w *world, when string, n int64) {
	w.T.Helper()
	want(w.T, "the default plan's projects "+when, projects(w, "stranger"), n)
}

func TestARestartWithAnOlderFileUndoesNoDeploy(t *testing.T) {
	onBoth(t, func(t *testing.T, old *world) {
		tg := newTarget(t)
		tg.fail(http.StatusGone)
		newer := old.Replica(withFreeProjects(5), withExtraPlan, tg.as("added"), apptest.WithToken, func(w *world) {
			w.Config.Keys["support"] = config.Key{Secret: "support-key-0123456789-0123456789", Scope: "admin"}
		})
		link, err := newer.App.Sessions.Link(t.Context(), "support")
		old.Must(err)
		old.API.FailAll(http.StatusUnauthorized)
		newer.Deliver(buysExtra("acme"))
		newer.Pass(2 * time.Second)

		old.Stop()
		old = old.Replica()
		apptest.Outlive(old, newer)
		wantFreeProjects(old, "after the restart", 5)
		old.WantSeats("acme", 10)
		old.WantAlerts("target_failing", "token_refused")
		_, err = newer.App.Sessions.Redeem(t.Context(), link)
		old.Must(err)
		tg.answer = nil
		newer.Pass(time.Hour)
		want(t, "pushed", tg.seats("acme"), "[10]")
		wantText(t, "the log", old.Log(), `revision=1 changed="it is the first"`, `revision=2 changed="plans.extra: none -> plan;`,
			"plans.free.features.projects: 3 -> 5; products.polar.add-on: none -> extra monthly; pushes.added: none -> target", "revision=2 file_revision=1")
		newer.Replica()
		wantText(t, "the log", old.Log(), "revision=2 changed=nothing")
	})
}

func TestARollbackTakesEffect(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Stop()
		one, two := w.Replica(withFreeProjects(5)), w.Replica(withFreeProjects(5))
		one.Stop()
		one = w.Replica()
		wantFreeProjects(one, "halfway through the restarts", 5)
		two.Stop()
		two = w.Replica()
		wantFreeProjects(two, "at the last restart", 3)

		newer := w.Replica(withFreeProjects(5))
		wantFreeProjects(newer, "deployed again", 5)
		apptest.Outlive(one, two, newer)
		newer.Stop()
		w.Must(one.App.Process.Beat(w.T.Context()))
		wantFreeProjects(one, "while the newer may be restarting", 5)
		apptest.Outlive(one, two)
		wantFreeProjects(one, "once it stays away", 3)
		one.WantAlerts()
	})
}

func TestFallingBackTakesNoAccessAway(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		// What this start accepts is no licence for a later day.
		w.Stop()
		old, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true})
		w.Must(err)
		crashed := old.Replica(withExtraPlan)
		crashed.Deliver(buysExtra("acme"))
		apptest.Outlive(old)
		old.WantSeats("acme", 10)
		wantText(t, "the alert", old.WantAlerts("catalog_kept")[0].Message, "Revision 2", `1 purchase: subject "acme" has plan extra`)
		_, err = old.TryReplica(app.Options{Publish: true})
		want(t, "a start is refused as well", errors.Is(err, ledger.ErrAccessLoss), true)

		newer := old.Replica(withExtraPlan)
		old.WantAlerts()

		accepting, err := old.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true})
		w.Must(err)
		old.WantSeats("acme", 10)
		newer.Stop()
		apptest.Outlive(old, accepting)
		old.WantSeats("acme", 0)
		old.WantAlerts("features_lost")
	})
}

func TestANewerProcessThatWasTakenForDeadGetsItsCatalogBack(t *testing.T) {
	onBoth(t, func(t *testing.T, old *world) {
		tg := newTarget(t)
		newer := old.Replica(withExtraPlan, tg.as("added"), apptest.WithToken)
		apptest.Outlive(old)
		old.Deliver(buyer("missed").order("order.paid", t1, nil))
		id := subscribed(newer, "acme")
		want(t, "a checkout", verdict(asApp(newer, "POST", "/v1/checkouts", `{"subject":"a","plan":"extra"}`)), "409 product_unavailable")
		want(t, "a change", verdict(asApp(newer, "PATCH", "/v1/subjects/acme/subscription", `{"plan":"extra","purchase":"`+id+`"}`)), "409 product_unavailable")

		apptest.Outlive(old, newer)
		mint(newer, "a", `"plan":"extra"`)
		newer.Pass(0)
		want(t, "pushed to the target that was left out", tg.seats("missed")+tg.seats("acme"), "[25][10]")
	})
}

func TestMoreOfAnUnmappedProductIsNotSold(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buysExtra("acme"))
		want(t, "more seats", verdict(asApp(w, "PATCH", "/v1/subjects/acme/subscription", `{"quantity":11}`)), "409 product_unavailable")
		want(t, "calls", w.API.Count("/"), 0)
	}, apptest.WithToken)
}

func TestAnOutageMakesNoProcessLookDead(t *testing.T) {
	onBoth(t, func(t *testing.T, old *world) {
		old.Replica(withFreeProjects(5))
		mend := storetest.Break(t, old.Config.Database, "processes", "true")
		old = old.Replica()
		for range 10 {
			want(t, "the beat fails", old.App.Process.Beat(t.Context()) != nil, true)
		}
		mend()
		old.Clock.Advance(year)
		old.Must(old.App.Process.Beat(t.Context()))
		wantFreeProjects(old, "after the outage", 5)
	})
}

func TestAnEditThatTakesFeaturesFromPayersStartsAndSaysSo(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(
			buyer("payer").subscription("subscription.active", "s", t1, nil),
			buyer("leaver").subscription("subscription.revoked", "s", t1, ended(t1)),
		)
		w.Replica(withFreeProjects(1)).Stop()
		w.WantAlerts()

		emptied := w.Replica(func(w *world) { clear(w.Config.Plans["team"].Features) })
		emptied.WantSeats("payer", 0)
		const lost = "pro from on to off, projects from unlimited to 3, seats from 10 to 0"
		wantText(t, "the log", w.Log(), fmt.Sprintf("subject=payer loses=%q", lost))
		wantText(t, "the alert", w.WantAlerts("features_lost")[0].Message, "Revision 3", "from 1 of", `"payer" (`+lost+")")
		emptied.Stop()
		w.Replica().WantAlerts()

		moved := w.Replica(func(w *world) {
			free := w.Config.Plans["free"]
			free.Products = map[string]config.Offers{"polar": {"monthly": {apptest.Monthly}}}
			w.Config.Plans["free"] = free
			delete(w.Config.Plans["team"].Products["polar"], "monthly")
		})
		w.Dismiss(w.WantAlerts("features_lost")[0])
		moved.Replica().WantAlerts()
	})
}

func TestAStartNeedsNoRoomOnTheDisk(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		subscribed(w, "acme")
		for _, table := range []string{"processes", "reconciliations"} {
			storetest.Break(w.T, w.Config.Database, table, "true")
		}
		w.Replica(apptest.Connection(func(c *config.Connection) { c.ReconcileEvery = new(time.Hour) })).WantSeats("acme", 10)
	}, apptest.WithToken)
}
