package scenario

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func addGrant(w *world, what string) ledger.Grant {
	w.T.Helper()
	return apptest.Call[ledger.Grant](w, "POST", "/v1/grants", `{`+what+`,"reason":"a deal"}`)
}

func grants(w *world, subject string) []ledger.Grant {
	return apptest.Get[ids.Page[ledger.Grant]](w, "/v1/grants?limit=500&subject="+subject).Items
}

func TestAGrantCombinesLikeAPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		addGrant(w, `"subject":"raised","feature":"projects","limit":50`)
		addGrant(w, `"subject":"raised","feature":"pro"`)
		e := w.Entitlements("raised")
		want(t, "plans, pro and projects", fmt.Sprint(e.Plans, e.Has("pro"), *e.Features["projects"].Limit), "[free] true 50")

		w.Deliver(seatChanges("acme", 10)...)
		deal := addGrant(w, `"subject":"acme","plan":"team","quantity":40,"until":"2026-11-12T10:00:00+01:00"`)
		addGrant(w, `"subject":"acme","feature":"seats","limit":5`)
		want(t, "next", *w.Subject("acme").Next, ledger.Next{What: "grant_ends", At: apptest.Start.Add(10 * day), Grant: deal.ID})
		w.Replica(func(w *world) { w.Config.Features["seats"] = config.Feature{Type: "limit", Combine: "sum"} }).Pass(0)
		w.Pass(10 * day)
		wantSeatHistory(w, "acme", 10, 40, 55, 15)
		want(t, "state", w.Subject("acme").Grants[0].State, "expired")
	})
}

func TestAGrantThatTheCatalogNoLongerDeclaresHasNoEndToExpect(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w = w.Replica(func(w *world) { w.Config.Features["beta"] = config.Feature{Type: "switch"} })
		addGrant(w, `"subject":"acme","feature":"beta","until":"2026-11-12T09:00:00Z"`)
		want(t, "next", w.Subject("acme").Next.What, "grant_ends")
		w, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true}, func(w *world) {
			delete(w.Config.Features, "beta")
			w.Config.Features["gamma"] = config.Feature{Type: "switch"}
		})
		w.Must(err)
		want(t, "next without the feature", w.Subject("acme").Next, (*ledger.Next)(nil))
	})
}

func TestAGrantSaysWhoMadeAndWhoRevokedIt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := addGrant(w, `"subject":"acme","plan":"team"`).ID
		for _, reason := range []string{"converted", "again"} {
			g := apptest.Call[ledger.Grant](w, "POST", "/v1/grants/"+id+"/revoke", `{"reason":"`+reason+`"}`)
			want(t, "the grant", strings.Join([]string{g.State, g.CreatedBy, g.Reason, g.RevokedBy, g.RevokeReason}, ", "),
				"revoked, key:admin, a deal, key:admin, converted")
		}
		wantSeatHistory(w, "acme", 1, 0)
		want(t, "an unknown grant", w.Admin("POST", "/v1/grants/gr_9/revoke", "").Field("code"), "unknown_grant")

		db := storetest.Connect(t, w.Config.Database)
		defer db.Close()
		var entries int
		w.Must(db.QueryRow(`SELECT count(*) FROM history WHERE data LIKE '%gr_1%key:admin%'`).Scan(&entries))
		want(t, "entries in history", entries, 2)
	})
}

func TestAnIdempotencyKeyMakesOneGrant(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		post := func(subject string) apptest.Answer {
			req := w.Request(apptest.AdminKey, "POST", "/v1/grants", `{"subject":"`+subject+`","plan":"team","until":"2026-11-03T00:00:00Z","reason":"trial"}`)
			req.Header.Set("Idempotency-Key", "signup-1")
			return w.Do(req)
		}
		var all sync.WaitGroup
		for range 10 {
			all.Go(func() {
				a := post("acme")
				want(t, "answer", fmt.Sprint(a.Status, a.Field("id")), "201gr_1")
			})
		}
		all.Wait()
		w.Pass(5 * day)
		want(t, "a repeat after the end", post("acme").Field("id"), "gr_1")
		want(t, "the key with another body", post("other").Field("code"), "idempotency_key_reused")
		want(t, "grants", len(grants(w, "")), 1)
	})
}

func TestABadGrantNamesItsField(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for what, cause := range map[string]string{
			`"plan":"gold"`:                                     "it has free, solo, team",
			`"feature":"speed"`:                                 "it has pro, projects, seats",
			`"plan":"team","feature":"pro"`:                     "either a plan or a feature",
			`"feature":"seats"`:                                 "either a number or unlimited",
			`"feature":"pro","limit":2`:                         "takes no value",
			`"feature":"seats","limit":0`:                       "1 or more",
			`"feature":"seats","quantity":2`:                    "only a plan",
			`"plan":"team","until":"2020-01-01T00:00:00Z"`:      "has passed",
			`"plan":"team","until":"9999-12-31T23:59:59-05:00"`: "too far ahead",
			`"plan":"team","until":"tomorrow"`:                  "until",
			`"plan":"team","until":"0001-01-01T00:00:01Z"`:      "has passed",
		} {
			a := w.Admin("POST", "/v1/grants", `{"subject":"acme","reason":"x",`+what+`}`)
			want(t, what, a.Status, 422)
			wantText(t, what, a.Field("detail"), cause)
		}
		want(t, "with an app key", w.Do(w.Request(apptest.AppKey, "POST", "/v1/grants", `{}`)).Status, 403)
		want(t, "version", w.Entitlements("acme").Version, 0)
	})
}

func TestAStartThatWouldDropAGrantedPlanStops(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		addGrant(w, `"subject":"friend","plan":"solo"`)
		_, err := w.TryReplica(app.Options{Publish: true}, func(w *world) { delete(w.Config.Plans, "solo") })
		want(t, "a flag would accept it", errors.Is(err, ledger.ErrAccessLoss), true)
		wantText(t, "the refusal", fmt.Sprint(err), `subject "friend" has solo through gr_1`)
	})
}

func TestAnImportIsAllOrNothingAndOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const file = "subject,plan,until,reason\nb,team,2026-11-30,beta\na,Solo,,friend\nb,team,2026-11-30,beta\nc,team,2020-01-31,old\n"
		run := func(text string, dryRun bool) (grant.Imported, error) {
			return w.App.Grants.Import(t.Context(), strings.NewReader(text), "cli:test", dryRun)
		}
		_, err := run(file+"d,gold,,x\ne,team,01/02/2027,x\n", false)
		wantText(t, "the refusal", fmt.Sprint(err), "nothing was imported", "line 6", "gold", "line 7", "01/02/2027")
		mend := storetest.Break(t, w.Config.Database, "grants", "NEW.subject = 'c'")
		_, err = run(file, false)
		wantText(t, "the failure", fmt.Sprint(err), "injected fault")
		mend()

		for _, dryRun := range []bool{true, false} {
			want(t, "grants before", len(grants(w, "")), 0)
			done, err := run(file, dryRun)
			w.Must(err)
			want(t, "the import", done, grant.Imported{DryRun: dryRun, Rows: 4, Added: 3, Known: 1, Expired: 1})
		}
		want(t, "the end of the last day", grants(w, "b")[0].Until.Format("2006-01-02 15:04"), "2026-12-01 00:00")
		w.WantSeats("b", 1)
		w.WantSeats("c", 0)

		w.Admin("POST", "/v1/grants/"+grants(w, "b")[0].ID+"/revoke", "")
		done, err := run(strings.ReplaceAll(file, "beta", "early bird"), false)
		w.Must(err)
		want(t, "added the second time", done.Added, 0)
		w.WantSeats("b", 0)
	})
}
