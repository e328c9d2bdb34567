package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func TestTwoHundredAtOnceSpendExactlyWhatThereIs(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil), buyer("packed").subscribes(apptest.Solo, t0, nil), buyer("packed").packs(1, nil))
		for subject, credits := range map[string]int{"acme": 50, "packed": 75} {
			answers := race(w, 200, func(w *world, _ int) string { return spend(w, subject, 1) })
			want(t, "refused", answers["false 0"], 200-credits)
			for left := range credits {
				want(t, fmt.Sprint("allowed with ", left, " left"), answers[fmt.Sprint("true ", left)], 1)
			}
			wantBalance(w, subject, "50 of 50 used, 0 left, packs []")
		}
	}, withCredits)
}

func TestARepeatedSpendingGetsItsFirstAnswer(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil), buyer("other").subscribes(apptest.Monthly, t0, nil))
		want(t, "twenty at once", fmt.Sprint(race(w, 20, func(w *world, _ int) string { return spendAs(w, "acme", "job", 10) })), "map[true 40:20]")
		first := postUsage(w, "acme", "job", `{"feature":"credits","amount":10}`).Body
		want(t, "the answer", first, `{"allowed":true,"remaining":40,"resets_at":"2026-12-02T08:00:00Z"}`+"\n")
		want(t, "with another amount", spendAs(w, "acme", "job", 11), "422 idempotency_key_reused")
		want(t, "with another feature", postUsage(w, "acme", "job", `{"feature":"seats","amount":10}`).Field("code"), "idempotency_key_reused")
		want(t, "for another subject", spendAs(w, "other", "job", 10), "true 90")

		want(t, "too much", spendAs(w, "acme", "big", 41), "false 40")
		w.Deliver(buyer("acme").packs(1, nil))
		want(t, "the same after a top-up", spendAs(w, "acme", "big", 41), "true 24")

		w.Pass(usage.KeysLast)
		want(t, "in the next window", postUsage(w.Replica(), "acme", "job", `{"feature":"credits","amount":10}`).Body, first)
		wantBalance(w, "acme", "0 of 50 used, 74 left, packs [24]")
	}, withCredits)
}

func TestASpendingIsReleasedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Monthly, t0, nil))
		spendAs(w, "acme", "job", 100)
		want(t, "more than was spent", release(w, "acme", `"idempotency_key":"job","amount":101`), "422 invalid_amount")
		want(t, "nothing", release(w, "acme", `"idempotency_key":"job","amount":0`), "422 invalid_amount")
		want(t, "another's", release(w, "other", `"idempotency_key":"job"`), "404 unknown_spending")
		releases := race(w, 10, func(w *world, _ int) string { return release(w, "acme", `"idempotency_key":"job","amount":40`) })
		want(t, "ten at once", fmt.Sprint(releases), "map[40 back, 40 left:10]")
		want(t, "the rest", release(w, "acme", `"idempotency_key":"job"`), "422 idempotency_key_reused")
		want(t, "the spending again", spendAs(w, "acme", "job", 100), "true 0")
		wantBalance(w, "acme", "60 of 100 used, 40 left, packs []")
	}, withCredits)
}

func TestReleasedCreditsGoBackWhereTheyCameFrom(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for _, b := range []buyer{"part", "late"} {
			w.Deliver(b.subscribes(apptest.Solo, t0, nil), b.packs(1, nil))
			want(t, "forced", spendAs(w, string(b), "job", 100, forced), "true 0")
			wantBalance(w, string(b), "75 of 50 used, 0 left, packs []")
		}
		release(w, "part", `"idempotency_key":"job","amount":35`)
		wantBalance(w, "part", "50 of 50 used, 10 left, packs [10]")
		spendAs(w, "part", "old", 1)

		w.Pass(31 * day)
		want(t, "the next window, with no debt", spend(w, "late", 20), "true 30")
		want(t, "a release from the last", release(w, "late", `"idempotency_key":"job"`), "100 back, 55 left")
		wantBalance(w, "late", "20 of 50 used, 55 left, packs [25]")
		w.Pass(4*day + 1000)
		want(t, "a release after its time", release(w, "part", `"idempotency_key":"old"`), "404 unknown_spending")
	}, withCredits)
}

func TestAnUnlimitedMeterCountsAndSparesPacks(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").packs(1, nil))
		addGrant(w, `"subject":"acme","feature":"credits","unlimited":true`)
		for range 2 {
			want(t, "nearly the most", spendAs(w, "acme", "job", usage.MaxAmount-1), "true null")
		}
		want(t, "a sum that overflows", spend(w, "acme", 2), "422 invalid_amount")
		wantBalance(w, "acme", "9007199254740990 of null used, null left, packs [25]")
	}, withCredits)
}

func TestABadSpendingIsRefusedWithItsCause(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil))
		for _, tt := range []struct{ key, body, want, says string }{
			{"k", `"feature":"credits","amount":0`, "422 invalid_amount", "whole number from 1"},
			{"k", `"feature":"credits","amount":-5`, "422 invalid_amount", "release"},
			{"k", `"feature":"credits","amount":9223372036854775807,"force":true`, "422 invalid_amount", "9007199254740991"},
			{"k", `"feature":"credits","amount":1.5`, "422 invalid_request", "amount"},
			{"k", `"feature":"credits","amount":99999999999999999999`, "422 invalid_request", "body.amount: is too large"},
			{"k", `"feature":"credits","amount":2.0`, "422 invalid_request", "plain digits"},
			{"k", `"feature":"credits","amount":"5"`, "422 invalid_request", "amount"},
			{"k", `"feature":"credits"`, "422 invalid_request", "amount"},
			{"k", `"feature":"seats","amount":1`, "422 wrong_feature_type", "is a limit"},
			{"k", `"feature":"pro","amount":1`, "422 wrong_feature_type", "is a switch"},
			{"k", `"feature":"credit\u0000","amount":1`, "404 unknown_feature", "[features]"},
			{"", `"feature":"credits","amount":1`, "422 invalid_idempotency_key", "Idempotency-Key"},
			{"\xff", `"feature":"credits","amount":1`, "422 invalid_idempotency_key", "UTF-8"},
			{strings.Repeat("k", 256), `"feature":"credits","amount":1`, "422 invalid_idempotency_key", "255"},
		} {
			a := postUsage(w, "acme", tt.key, "{"+tt.body+"}")
			want(t, tt.body, fmt.Sprint(a.Status, " ", a.Field("code")), tt.want)
			wantText(t, tt.body, a.Field("detail"), tt.says)
		}
		want(t, "spending with a key that only reads", w.Do(w.Request(apptest.ReadKey, "POST", "/v1/subjects/acme/usage", "{}")).Status, 403)
		want(t, "reading with it", w.Do(w.Request(apptest.ReadKey, "GET", "/v1/subjects/acme/usage/credits", "")).Status, 200)
		wantBalance(w, "acme", "0 of 50 used, 50 left, packs []")
	}, withCredits)
}

func TestASpendingThatCannotBeStoredIsNeitherAllowedNorRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscribes(apptest.Solo, t0, nil), buyer("acme").packs(1, nil), buyer("other").subscribes(apptest.Solo, t0, nil))
		mend := storetest.Break(t, w.Config.Database, "windows", "NEW.subject = 'acme'")
		answers := race(w, 40, func(w *world, i int) string {
			return strings.Fields(spendAs(w, []string{"acme", "other"}[i/20], fmt.Sprint(i), []int64{60, 1}[i/20]))[0]
		})
		want(t, "the answers", fmt.Sprint(answers), "map[503:20 true:20]")
		mend()
		wantBalance(w, "other", "20 of 50 used, 30 left, packs []")
		want(t, "the retry", spendAs(w, "acme", "0", 60), "true 15")
	}, withCredits)
}

func TestOldSpendingIsSummedAndStillCounts(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		spend(w, "acme", 7, forced)
		w.Pass(day / 8)
		w.Deliver(buyer("acme").subscribes(apptest.Monthly, w.Clock.Now(), nil), buyer("acme").packs(1, nil))
		for i := range 20 {
			spendAs(w, "acme", fmt.Sprint(i), 2)
		}
		release(w, "acme", `"idempotency_key":"0"`)
		w.Pass(day)
		spend(w, "acme", 67)
		w.Pass(usage.KeysLast + 2*day)

		db := storetest.Connect(t, w.Config.Database)
		defer db.Close()
		var spendings, days int
		w.Must(db.QueryRow(`SELECT (SELECT count(*) FROM spendings), (SELECT count(*) FROM spent_days)`).Scan(&spendings, &days))
		want(t, "rows of spendings and of days", fmt.Sprint(spendings, days), "0 3")

		// Each edit moves the window, so that it is added up anew.
		w.Replica(resetting("never"))
		want(t, "a forgotten key", spendAs(w, "acme", "1", 3), "true 17")
		wantBalance(w, "acme", "107 of 100 used, 17 left, packs [17]")
		w.Replica(resetting("year"), withFreeProjects(4))
		wantBalance(w, "acme", "100 of 100 used, 17 left, packs [17]")
	}, withCredits, resetting("year"))
}
