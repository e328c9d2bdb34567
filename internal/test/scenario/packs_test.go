package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAPackOutlastsResets(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		inEveryOrder(t, w, "", func(b buyer) events { return events{b.packs(1, nil), b.subscribes(apptest.Solo, t0, nil)} },
			func(w *world, subject string) { wantBalance(w, subject, "0 of 50 used, 75 left, packs [25]") })

		w.Deliver(buyer("acme").packs(1, nil))
		credits := w.Entitlements("acme").Features["credits"]
		want(t, "granted, and the limit", fmt.Sprint(credits.Granted, *credits.Limit), "true 0")
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil))
		spend(w, "acme", 60)
		wantBalance(w, "acme", "50 of 50 used, 15 left, packs [15]")
		w.Pass(30 * day)
		w.Deliver(buyer("acme").packs(1, fields{"id": "again", "created_at": t2}))
		wantBalance(w, "acme", "0 of 50 used, 90 left, packs [15 25]")
		w.WantAlerts()
	}, withCredits)
}

func TestARefundTakesWhatIsLeftOfAPack(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		acme := buyer("acme")
		w.Deliver(acme.packs(20, nil))
		want(t, "from the pack", spend(w, "acme", 200), "true 300")
		w.Deliver(acme.refund("r", t2, "succeeded", 1000))
		want(t, "after the refund", spend(w, "acme", 1), "false 0")
		addGrant(w, `"subject":"acme","feature":"credits","limit":10`)
		wantBalance(w, "acme", "0 of 10 used, 10 left, packs []")
		w.Deliver(acme.refund("r", t3, "failed", 1000))
		wantBalance(w, "acme", "0 of 10 used, 310 left, packs [300]")
	}, withCredits)
}

func TestWhatWasSpentOfAPackGoesWithIt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").packs(1, nil))
		spendAs(w, "acme", "job", 10)
		w.Assign(w.Subject("acme").Purchases[0].ID, "heir")
		wantBalance(w, "acme", "0 of 0 used, 0 left, packs []")
		want(t, "the new owner", spend(w, "heir", 5), "true 10")
		want(t, "the old owner's release", release(w, "acme", `"idempotency_key":"job"`), "10 back, 0 left")
		wantBalance(w, "heir", "0 of 0 used, 20 left, packs [20]")
	}, withCredits)
}

func TestPacksAreSpentByTheirEndAndThenByAge(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		acme := buyer("acme")
		addGrant(w, `"subject":"acme","feature":"credits","amount":7`)
		w.Pass(time.Second)
		revoked := addGrant(w, `"subject":"acme","plan":"pack","quantity":2`)
		w.Deliver(acme.packs(4, fields{"id": "newer", "created_at": t2, "modified_at": t2}), acme.packs(3, nil))
		addGrant(w, `"subject":"acme","feature":"credits","amount":9,"until":"2026-11-05T00:00:00Z"`)
		wantBalance(w, "acme", "0 of 0 used, 241 left, packs [9 75 100 7 50]")
		spend(w, "acme", 20)
		wantBalance(w, "acme", "0 of 0 used, 221 left, packs [64 100 7 50]")

		// Each ends ten days after its own payment.
		w.Clock.Advance(10*day - 59*time.Minute)
		wantBalance(w, "acme", "0 of 0 used, 157 left, packs [100 7 50]")
		w.Pass(time.Minute)
		apptest.Call[fields](w, "POST", "/v1/grants/"+revoked.ID+"/revoke", "")
		wantBalance(w, "acme", "0 of 0 used, 7 left, packs [7]")
	}, withCredits, withPlan("pack", func(p *config.Plan) { p.Lasts = 10 * day }))
}

func TestAPackThatTheCatalogShrinksLeavesAnAlertAndNoDebt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").packs(1, nil), buyer("acme").packs(1, fields{"id": "again", "created_at": t1}))
		spend(w, "acme", 20)
		w.Deliver(buyer("spent").packs(1, nil))
		spend(w, "spent", 25)
		w.Replica(func(w *world) {
			renamed := w.Config.Plans["pack"]
			renamed.Features["credits"] = config.Limit(10)
			w.Config.Plans["top_up"] = renamed
			delete(w.Config.Plans, "pack")
		})
		wantBalance(w, "acme", "0 of 0 used, 10 left, packs [10]")
		wantText(t, "the alert", w.WantAlerts("features_lost")[0].Message, "from 1 of", `"acme" (credits (left in packs) from 30 to 10)`)
	}, withCredits)
}

func TestOnlyAMeterIsGrantedAsAnAmount(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for _, what := range []string{
			`"feature":"seats","amount":5`, `"plan":"pack","amount":5`, `"feature":"credits","amount":5,"limit":5`, `"feature":"credits","amount":0`, `"feature":"credits"`,
		} {
			want(t, what, w.Admin("POST", "/v1/grants", `{"subject":"acme","reason":"r",`+what+`}`).Field("code"), "invalid_grant")
		}
	}, withCredits)
}

func TestSpendingWaitsWhileAMeterIsALimit(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil), buyer("acme").packs(1, nil))
		spend(w, "acme", 60)
		retyped := w.Replica(func(w *world) { w.Config.Features["credits"] = config.Feature{Type: "limit"} })
		want(t, "as a limit", spend(w, "acme", 1), "422 wrong_feature_type")
		retyped.Stop()
		w.Replica()
		wantBalance(w, "acme", "50 of 50 used, 15 left, packs [15]")
	}, withCredits)
}
