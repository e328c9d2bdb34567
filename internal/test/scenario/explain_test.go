package scenario

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func explained(w *world, who string, at time.Time) explain.Explanation {
	w.T.Helper()
	path := "/v1/subjects/" + url.PathEscape(who) + "/explanation"
	if !at.IsZero() {
		path += "?at=" + at.Format(time.RFC3339Nano)
	}
	return apptest.Get[explain.Explanation](w, path)
}

// features returns an explanation's plans and values on one line.
func features(x explain.Explanation) string {
	text := fmt.Append(nil, x.Plans)
	for _, f := range x.Features {
		text = fmt.Appendf(text, " %s=%s", f.Feature, explain.Value(f.Entitlement))
	}
	return string(text)
}

func TestAPastMomentIsExplainedAsItWasThen(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		then := map[time.Time]string{}
		remember := func(want string) {
			t.Helper()
			w.Pass(time.Minute)
			x := explained(w, "acme", time.Time{})
			if apptest.Want(t, "now", features(x), want); !slices.Equal(x.Plans, w.Entitlements("acme").Plans) {
				t.Errorf("the plans are %v, and are explained as %v", w.Entitlements("acme").Plans, x.Plans)
			}
			then[w.Clock.Now()] = strings.Join(x.Lines(), "\n")
			w.Pass(time.Minute)
		}
		active := acme.subscription("subscription.active", "s", t1, nil)
		w.Deliver(active)
		remember("[team] pro=on projects=unlimited seats=10")

		grant := apptest.Call[ledger.Grant](w, http.MethodPost, "/v1/grants", `{"subject":"acme","feature":"seats","limit":15,"reason":"a pilot"}`)
		remember("[team] pro=on projects=unlimited seats=15")

		w = w.Replica(func(w *world) { w.Config.Features["seats"] = config.Feature{Type: "limit", Combine: "sum"} })
		remember("[team] pro=on projects=unlimited seats=25")
		apptest.WantText(t, explained(w, "acme", time.Time{}).Features[2].Why, "These add up: 10 from plan team", "15 from grant")

		apptest.Call[ledger.Grant](w, http.MethodPost, "/v1/grants/"+grant.ID+"/revoke", "")
		remember("[team] pro=on projects=unlimited seats=10")

		// A later release reads the same event otherwise.
		rewritePayload(w, active, bytes.Replace(active.Body, []byte(`"seats":10`), []byte(`"seats":7`), 1))
		operate(w, "replay", active)
		remember("[team] pro=on projects=unlimited seats=7")

		w.Assign("acme-s", "other")
		remember("[free] pro=off projects=3 seats=0")
		apptest.WantText(t, strings.Join(explained(w, "acme", time.Time{}).Lines(), "\n"), "It moved from acme to other, by assignment.")

		for at, text := range then {
			want(t, "the explanation of "+at.String(), strings.Join(explained(w, "acme", at).Lines(), "\n"), text)
		}
		want(t, "before anything", features(explained(w, "acme", t0)), "[free] pro=off projects=3 seats=0")
		want(t, "the future", verdict(w.Admin(http.MethodGet, "/v1/subjects/acme/explanation?at=2030-01-01T00:00:00Z", "")), "422 invalid_request")
	})
}

func TestAnEmailOrAnyIDFindsTheSubject(t *testing.T) {
	for _, newAccount := range fakes.All {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			apptest.OnBoth(t, newAccount, func(t *testing.T, s apptest.Shop) {
				s.Sold("other", books.Monthly, 1)
				s.Sold("acme", books.Monthly, 10)
				order, _ := s.Sold("acme", books.Lifetime, 3)
				s.Send(s.Act(books.Refund, order)...)
				s.Settle()
				s.Reconcile("")

				var all []string
				for _, p := range s.Subject("acme").Purchases {
					if all = append(all, p.ID, p.ProviderID); s.Account.Setup().IsStore() {
						continue
					}
					customer, err := s.App.DB.Customer(t.Context(), p.Connection, p.CustomerID)
					s.Must(err)
					all = append(all, p.CustomerID, p.CheckoutID, " "+strings.ToUpper(customer.Email)+" ")
				}
				for _, m := range explained(s.World, "acme", time.Time{}).Timeline {
					all = append(all, m.Event, m.EventProviderID)
				}
				// Of the payments, the first is the other subject's. A store tells of none but a purchase.
				if !s.Account.Setup().IsStore() {
					all = append(all, s.Account.Charged()[1:]...)
				}
				apptest.Want(t, "purchases", len(s.Subject("acme").Purchases), 2)
				for _, id := range all {
					if id == "" {
						continue
					}
					found := apptest.Get[ids.Page[explain.Match]](s.World, "/v1/search?q="+url.QueryEscape(id)).Items
					if !slices.ContainsFunc(found, func(m explain.Match) bool { return m.Subject == "acme" }) {
						t.Errorf("%q finds %+v", id, found)
					}
				}
			}, apptest.WithToken)
		})
	}
}

func TestWhatLeadsToSeveralSubjectsNamesThem(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(acme.subscription("subscription.active", "a", t1, nil), acme.subscription("subscription.active", "b", t1, nil))
		w.Assign("acme-b", "acme/2")
		a := w.Admin(http.MethodGet, "/v1/subjects/acme@example.com/explanation", "")
		want(t, "answer", verdict(a), "409 ambiguous_id")
		apptest.WantText(t, a.Field("detail"), `"acme"`, `"acme/2"`)
		want(t, "by the purchase's id", explained(w, "acme-b", time.Time{}).Subject, "acme/2")
		for _, bad := range []string{"a%00b", "%ff", strings.Repeat("x", 400)} {
			want(t, "bad text", verdict(w.Admin(http.MethodGet, "/v1/search?q="+bad, "")), "422 invalid_subject")
		}
		want(t, "with an app key", w.Do(w.Request(apptest.AppKey, http.MethodGet, "/v1/subjects/acme/explanation", "")).Status, http.StatusForbidden)
	})
}

func TestALongTimelineKeepsItsLatestLines(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	for i := range 520 {
		w.Clock.Advance(time.Minute)
		w.Deliver(acme.subscription("subscription.updated", "s", w.Clock.Now(), fields{"seats": i + 1}))
	}
	x := explained(w, "acme", time.Time{})
	want(t, "lines", len(x.Timeline), 500)
	want(t, "omitted", x.Omitted, 540)
	want(t, "the first change", x.Timeline[1].Result, "Now: seats from 270 to 271.")
	want(t, "the last", x.Timeline[499].Result, "Now: seats from 519 to 520.")
}
