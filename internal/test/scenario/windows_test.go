package scenario

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAYearlyPlanGivesItsCreditsEachMonth(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		began := time.Date(2026, time.October, 31, 12, 0, 0, 0, time.UTC)
		w.Deliver(buyer("acme").subscribes(apptest.Yearly, began, fields{"current_period_end": began.AddDate(1, 0, 0)}))
		version := w.Entitlements("acme").Version
		for _, reset := range []string{"2026-11-30", "2026-12-31", "2027-01-31", "2027-02-28", "2027-03-31"} {
			wantReset(w, reset+" 12:00")
			want(t, "more than a month's", spend(w, "acme", 101), "false 100")
			want(t, "most of it", spend(w, "acme", 99), "true 1")
			w.Clock.Advance(balanceOf(w, "acme").ResetsAt.Sub(w.Clock.Now()) - time.Microsecond)
			want(t, "at the last instant", spend(w, "acme", 2), "false 1")
			w.Clock.Advance(time.Microsecond)
		}
		want(t, "the version", w.Entitlements("acme").Version, version)
	}, withCredits)
}

func TestNoChangeInMidWindowResetsSpending(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		change := func(product string) {
			w.Pass(day)
			w.Deliver(buyer("acme").subscription("subscription.updated", "s", w.Clock.Now(),
				fields{"product_id": product, "started_at": t0, "current_period_start": w.Clock.Now()}))
		}
		change(apptest.Solo)
		spend(w, "acme", 40)
		change(apptest.Yearly)
		want(t, "after an upgrade", spend(w, "acme", 30), "true 30")
		change(apptest.Solo)
		wantBalance(w, "acme", "70 of 50 used, 0 left, packs []")
		wantReset(w, "2026-12-02 08:00")

		edited := w.Replica(func(w *world) { w.Config.Plans["solo"].Features["credits"] = config.Limit(80) })
		wantBalance(w, "acme", "70 of 80 used, 10 left, packs []")
		edited.Replica(resetting("week"))
		want(t, "in a window of another length", spend(w, "acme", 11), "false 10")
		wantReset(w, "2026-11-09 08:00")
	}, withCredits)
}

func TestWindowsCountFromTheOldestSubscriptionOrTrial(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		acme := buyer("acme")
		want(t, "on the default plan", spend(w, "acme", 4), "true 6")
		wantReset(w, "2026-12-01 00:00")

		w.Pass(day)
		apptest.Call[fields](w, "POST", "/v1/subjects/acme/trials", `{"plan":"team"}`)
		want(t, "on trial", spend(w, "acme", 30), "true 70")
		wantReset(w, "2026-12-03 09:00")

		w.Pass(day)
		began := w.Clock.Now()
		w.Deliver(acme.subscribes(apptest.Monthly, began, nil))
		want(t, "subscribed", spend(w, "acme", 20), "true 80")
		w.Pass(day)
		w.Deliver(acme.subscribes(packMonthly, w.Clock.Now(), fields{"seats": 2}))
		want(t, "with an add-on that renews", spend(w, "acme", 5), "true 125")
		wantReset(w, "2026-12-04 09:00")

		w.Deliver(acme.subscribes(apptest.Monthly, w.Clock.Now(), merged(ended(w.Clock.Now()), fields{"started_at": began})))
		wantBalance(w, "acme", "5 of 60 used, 55 left, packs []")
		wantReset(w, "2026-12-05 09:00")
		w.Pass(day)
		w.Deliver(acme.subscribes(packMonthly, w.Clock.Now(), ended(w.Clock.Now())))
		wantBalance(w, "acme", "59 of 10 used, 0 left, packs []")
	}, withCredits, withPlan("team", func(p *config.Plan) { p.Trial = &config.Trial{Length: 14 * day} }),
		withPlan("free", func(p *config.Plan) { p.Features["credits"] = config.Limit(10) }))
}

func TestAProvidersFastClockGivesOneAllowanceAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		spend(w, "acme", 10, forced)
		w.Deliver(buyer("acme").subscribes(apptest.Solo, apptest.Start.Add(time.Minute), nil))
		want(t, "before its start", spendAs(w, "acme", "job", 50), "true 0")
		w.Pass(time.Hour)
		w.Replica(resetting("week"))
		want(t, "after it", spend(w, "acme", 1), "false 0")
		want(t, "a release", release(w, "acme", `"idempotency_key":"job"`), "50 back, 50 left")
	}, withCredits)
}

func TestASlowClockDoesNotReturnToAnEndedWindow(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil))
		w.Clock.Advance(30*day - time.Hour)
		want(t, "at the reset", spend(w, "acme", 50), "true 0")
		w.Clock.Advance(-time.Second)
		want(t, "just before it", spend(w, "acme", 1), "false 0")
	}, withCredits)
}
