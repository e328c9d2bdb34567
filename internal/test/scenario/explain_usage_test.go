package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// wantBalanceExplained checks that acme's figures add up to the application's answer, and returns the text.
func wantBalanceExplained(w *world, remaining int64) string {
	w.T.Helper()
	x := explained(w, "acme", time.Time{})
	m := x.Meters[0]
	apptest.Want(w.T, "the application's balance", *apptest.Get[usage.Balance](w, "/v1/subjects/acme/usage/credits").Remaining, remaining)
	apptest.Want(w.T, "the explained balance", *m.Remaining, remaining)
	apptest.Want(w.T, "the sum of its parts", max(*m.Limit-*m.Used, 0)+*m.InPacks, remaining)
	var listed int64
	for _, p := range m.Packs {
		listed += *p.Remaining
	}
	if m.OtherPacks == "" {
		apptest.Want(w.T, "the sum of the packs", listed, *m.InPacks)
	}
	return strings.Join(x.Lines(), "\n")
}

func grantCredits(w *world, what string) string {
	w.T.Helper()
	return apptest.Call[ledger.Grant](w, http.MethodPost, "/v1/grants", `{"subject":"acme","reason":"goodwill",`+what+`}`).ID
}

func TestABalanceIsAccountedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		subscription := w.Buy("acme", apptest.Monthly, 2)
		w.Flush()
		refunded := w.Buy("acme", apptest.Lifetime, 1)
		w.Flush()
		w.Pass(time.Minute)
		w.Buy("acme", apptest.Lifetime, 1)
		w.Flush()
		gift := grantCredits(w, `"feature":"credits","amount":40`)
		w.ForceCredits("acme", "job 1", 1200)
		apptest.Call[usage.Release](w, http.MethodPost, "/v1/subjects/acme/usage/release", `{"idempotency_key":"job 1","amount":50}`)
		text := wantBalanceExplained(w, 890)
		apptest.WantText(t, text, "credits: 890 left", "The allowance is 1000. From plan team, through subscription "+subscription+".\n",
			"from 2 November 2026 at 09:00 UTC until 2 December 2026 at 09:00 UTC", "counting from the start of subscription "+subscription,
			"through order "+refunded+": 150 spent, 350 left. It ends on 31 January 2027", "from grant "+gift+": 0 spent, 40 left. It has no end.",
			"The allowance of 1000, less 1000 spent in this window, leaves 0. Packs add 890, which makes 890.",
			`with key "job 1": 1000 from the window and 200 from pack`, "Released: 50 to pack",
			"A pack of 40 credits was granted", "made grant "+gift+", of a pack of 40 credits", "Packs are no part of this allowance")
		wantNoText(t, text, "On top of that", "a later purchase goes on")
		apptest.Want(t, "what gives the limit", len(explained(w, "acme", time.Time{}).Features[0].From), 1)

		then := w.Clock.Now()
		w.Pass(time.Minute)
		w.Must(w.Polar.Act(books.Refund, refunded))
		w.Flush()
		apptest.WantText(t, wantBalanceExplained(w, 540), "150 spent, 0 left. It is gone, since it was refunded in full")

		w.ForceCredits("acme", "job 2", 600)
		apptest.WantText(t, wantBalanceExplained(w, 0), "40 spent, 0 left. It is used up.", "less 1060 spent in this window, leaves 0. The excess of 60 was forced")

		w.Admin(http.MethodPost, "/v1/grants/"+gift+"/revoke", `{}`)
		grantCredits(w, `"plan":"pack","until":"2026-12-01T00:00:00Z"`)
		w.Pass(91 * day)
		apptest.WantText(t, wantBalanceExplained(w, 1000), "500 spent, 0 left. It is gone, since it ended on 31 January 2027",
			"since it was revoked on 2 November", "since it ended on 1 December 2026")

		past := explained(w, "acme", then)
		text = strings.Join(past.Lines(), "\n")
		apptest.WantText(t, text, "until 2 December 2026", "through order "+refunded+". It ends on", "no balance is shown")
		wantNoText(t, text, " left", "gone", "job 1", "used up")
		if m := past.Meters[0]; m.Used != nil || m.Remaining != nil || m.Packs[0].Spent != nil {
			t.Errorf("the past has today's spending: %+v", m)
		}
	}, apptest.SellingPacks)
}

func TestAWindowAndAnAllowanceNameTheirSource(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), apptest.SellingPacks)
	w.ForceCredits("acme", "early", 4)
	apptest.WantText(t, wantBalanceExplained(w, 6), "From the default plan", "from 1 November 2026 at 00:00 UTC", "by the calendar")
	w.Pass(time.Hour)
	w.Admin(http.MethodPost, "/v1/subjects/acme/trials", `{"plan":"team"}`)
	grantCredits(w, `"feature":"credits","limit":2000`)
	apptest.WantText(t, wantBalanceExplained(w, 2000), "counting from the start of trial ", `"early", before this window`, "An allowance of 2000 credits was granted")
	grantCredits(w, `"feature":"credits","unlimited":true`)
	apptest.WantText(t, explanation(w, "acme", time.Time{}), "The allowance is unlimited.", "Unlimited, with 0 spent")
}

func TestManyPacksAndSpendingsAreSummedUp(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), apptest.SellingPacks)
	for range 60 {
		grantCredits(w, `"feature":"credits","amount":2`)
	}
	for i := range 10 {
		w.ForceCredits("acme", fmt.Sprint("small ", i), 1)
	}
	w.ForceCredits("acme", "large", 10)
	text := wantBalanceExplained(w, 110)
	apptest.WantText(t, text, "Not listed: 10 more packs, with 10 left.", "and 4 from 2 more packs", `"small 1"`)
	wantNoText(t, text, `"small 0"`)
}

func TestHoldersAreCountedAndTheirFreeingIsTold(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		grant := grantCredits(w, `"feature":"projects","limit":6`)
		for i := range 6 {
			w.AddHolder("acme", "projects", fmt.Sprint("site ", i), "")
		}
		apptest.WantText(t, explanation(w, "acme", time.Time{}), "projects: 6 holders. The limit is 6, so all are active, and a newcomer is refused.")
		then := w.Clock.Now()
		w.Pass(time.Minute)
		w.Admin(http.MethodPost, "/v1/grants/"+grant+"/revoke", `{}`)
		w.Must(w.App.Usage.FreeFor(t.Context(), store.Limit{Subject: "acme", Feature: "projects"}, "site 1", "jo", "it was closed"))
		apptest.WantText(t, explanation(w, "acme", time.Time{}), "5 holders. The limit is 3: 3 active, oldest first, and 2 inactive.",
			`Operator jo freed holder "site 1" of projects, because: it was closed.`)
		wantNoText(t, explanation(w, "acme", then), "holder", "Balances")
	})
}

func TestASubjectWithOnlyUsageIsFound(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.AddHolder("holds", "projects", "site", "")
		w.ForceCredits("spends", "job", 1)
		for _, subject := range []string{"holds", "spends"} {
			found := apptest.Get[ids.Page[explain.Match]](w, "/v1/search?q="+subject).Items
			apptest.Want(t, "the matches of "+subject, len(found) == 1 && found[0].Subject == subject, true)
			wantNoText(t, explanation(w, subject, time.Time{}), "heard nothing")
		}
		apptest.WantText(t, explanation(w, "nobody", time.Time{}), "heard nothing")
	}, apptest.SellingPacks)
}
