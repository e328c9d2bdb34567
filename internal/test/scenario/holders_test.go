package scenario

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func seatPath(subject, holder string) string {
	return "/v1/subjects/" + subject + "/holders/seats/" + url.PathEscape(holder)
}

func takeSeat(w *world, holder string) int {
	return w.Do(w.Request(apptest.AppKey, "PUT", seatPath("acme", holder), "")).Status
}

// roster shows the limit, how much is used, and the holders, with a dash before the inactive.
func roster(w *world, subject string) string {
	w.T.Helper()
	page := apptest.Get[usage.Holders](w, "/v1/subjects/"+subject+"/holders/seats")
	words := []string{fmt.Sprintf("%d of %d:", page.Used, *page.Limit)}
	for _, h := range page.Items {
		want(w.T, h.ID+" by itself", apptest.Get[usage.Holder](w, seatPath(subject, h.ID)), h)
		words = append(words, map[bool]string{false: "-"}[h.Active]+h.ID)
	}
	return strings.Join(words, " ")
}

// race makes calls at once, on two replicas in turn, and counts their results.
func race[T comparable](w *world, calls int, call func(w *world, i int) T) map[T]int {
	replicas, results := []*world{w, w.Replica()}, make([]T, calls)
	var all sync.WaitGroup
	for i := range calls {
		all.Go(func() { results[i] = call(replicas[i%2], i) })
	}
	all.Wait()
	counts := map[T]int{}
	for _, result := range results {
		counts[result]++
	}
	return counts
}

func TestOneOfFiftyAtOnceWinsTheLastSeat(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(buyer("acme").subscription("subscription.active", "s", t1, fields{"seats": 2}))
		same := race(w, 10, func(w *world, _ int) int { return takeSeat(w, "first") })
		want(t, "answers for one holder", fmt.Sprint(same), "map[200:9 201:1]")
		others := race(w, 50, func(w *world, i int) int { return takeSeat(w, fmt.Sprint("m", i)) })
		want(t, "answers for the last seat", fmt.Sprint(others), "map[201:1 409:49]")
		wantText(t, "the roster", roster(w, "acme"), "2 of 2: first m")
	})
}

func TestTheOldestHoldersStayActiveWhileTheLimitIsLow(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		acme := buyer("acme")
		w.Deliver(acme.subscription("subscription.active", "s", t1, nil))
		// The clock stands still, and the ids are not in order.
		for holder := range strings.FieldsSeq("j i h g f e d c b a") {
			want(t, "a new seat", takeSeat(w, holder), 201)
		}
		w.Deliver(acme.subscription("subscription.updated", "s", t2, fields{"seats": 6}))
		want(t, "after the fall", roster(w, "acme"), "10 of 6: j i h g f e -d -c -b -a")
		again := w.Admin("PUT", seatPath("acme", "a"), "")
		want(t, "an inactive holder's repeat", again.Status, 200)
		wantText(t, "its answer", again.Body, `"active":false`)

		for range 2 {
			want(t, "leaving", w.Admin("DELETE", seatPath("acme", "i"), "").Status, 204)
		}
		want(t, "after one left", roster(w, "acme"), "9 of 6: j h g f e d -c -b -a")
		want(t, "a newcomer", w.Admin("PUT", seatPath("acme", "i"), "").Field("code"), "limit_reached")
		want(t, "the one who left", w.Admin("GET", seatPath("acme", "i"), "").Field("code"), "unknown_holder")

		w.Deliver(acme.subscription("subscription.updated", "s", t3, nil))
		want(t, "after the return", roster(w, "acme"), "9 of 10: j h g f e d c b a")
	})
}

func TestNoHolderIsLostBetweenTwoSubscriptions(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		acme := buyer("acme")
		w.Deliver(acme.subscription("subscription.active", "monthly", t1, fields{"cancel_at_period_end": true}))
		takeSeat(w, "a")
		takeSeat(w, "b")
		// No worker has yet recorded the end.
		w.Clock.Advance(20 * day)
		want(t, "in between", roster(w, "acme"), "2 of 0: -a -b")
		want(t, "a newcomer", takeSeat(w, "c"), 409)
		w.Deliver(acme.subscription("subscription.active", "yearly", t2, fields{"product_id": apptest.Yearly}))
		want(t, "afterwards", roster(w, "acme"), "2 of 10: a b")
	})
}

func TestHoldersKeepTheirIDsAndLabelsAsGiven(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		addGrant(w, `"subject":"acme","feature":"seats","unlimited":true`)
		const id = "team/ü 7?'"
		label := func(body string) string {
			return apptest.Call[usage.Holder](w, "PUT", seatPath("acme", id), body).Label
		}
		want(t, "the first label", label(`{"label":"<b>Ops</b>"}`), "<b>Ops</b>")
		w.Clock.Advance(day)
		want(t, "with none given", label(""), "<b>Ops</b>")
		want(t, "with another", label(`{"label":"Sales"}`), "Sales")
		takeSeat(w, "second")

		first := apptest.Get[usage.Holders](w, "/v1/subjects/acme/holders/seats?limit=1")
		want(t, "the first page", fmt.Sprint(first.Limit, first.Unlimited, first.Used, first.Items),
			fmt.Sprint((*int64)(nil), true, 2, []usage.Holder{{ID: id, Label: "Sales", Since: apptest.Start, Active: true}}))
		second := apptest.Get[usage.Holders](w, "/v1/subjects/acme/holders/seats?cursor="+*first.NextCursor)
		want(t, "the second page", fmt.Sprint(len(second.Items), second.Items[0].ID, second.NextCursor), "1second<nil>")
		want(t, "a holder's own rights", fmt.Sprint(w.Entitlements("second").Plans), "[free]")
	})
}

func TestTheDefaultPlansLimitNeedsNoPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for i, status := range []int{201, 201, 201, 409} {
			want(t, "a project", w.Admin("PUT", fmt.Sprint("/v1/subjects/stranger/holders/projects/p", i), "").Status, status)
		}
		want(t, "the version", w.Entitlements("stranger").Version, 0)
	})
}

func TestAnUnlimitedLimitHasItsMostHolders(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		addGrant(w, `"subject":"acme","feature":"seats","unlimited":true`)
		takeSeat(w, "a")
		storetest.Exec(t, w.Config.Database, fmt.Sprint("UPDATE holder_counts SET used = ", usage.MaxHolders-1))
		want(t, "the last", takeSeat(w, "b"), 201)
		wantText(t, "one more", w.Admin("PUT", seatPath("acme", "c"), "").Field("detail"), "at most 1000000 holders")
	})
}

func TestABadHolderIsRefusedWithItsCause(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		addGrant(w, `"subject":"acme","feature":"seats","limit":5`)
		const holders = "/v1/subjects/acme/holders/"
		for _, tt := range []struct{ method, path, body, want string }{
			{"PUT", holders + "pro/a", "", "422 wrong_feature_type"},
			{"PUT", holders + "credits/a", "", "422 wrong_feature_type"},
			{"GET", holders + "credits", "", "422 wrong_feature_type"},
			{"DELETE", holders + "pro/a", "", "422 wrong_feature_type"},
			{"PUT", holders + "se%00ats/a", "", "404 unknown_feature"},
			{"PUT", holders + "seats/..", "", "422 invalid_holder"},
			{"GET", holders + "seats/a%00", "", "422 invalid_holder"},
			{"DELETE", holders + "seats/%ff", "", "422 invalid_holder"},
			{"PUT", holders + "seats/" + strings.Repeat("a", 256), "", "422 invalid_holder"},
			{"PUT", "/v1/subjects/%00/holders/seats/a", "", "422 invalid_subject"},
			{"PUT", holders + "seats/a", `{"label":"a\u0000"}`, "422 invalid_label"},
			{"PUT", holders + "seats/a", `{"label":"` + strings.Repeat("é", usage.MaxLabel+1) + `"}`, "422 invalid_label"},
			{"PUT", holders + "seats/a", `{"lable":"a"}`, "422 invalid_request"},
			{"GET", holders + "seats?limit=501", "", "422 invalid_limit"},
			{"POST", holders + "seats/a", "", "405 method_not_allowed"},
		} {
			a := w.Admin(tt.method, tt.path, tt.body)
			want(t, tt.method+" "+tt.path, fmt.Sprint(a.Status, " ", a.Field("code")), tt.want)
		}
		want(t, "with a key that only reads", w.Do(w.Request(apptest.ReadKey, "GET", holders+"seats", "")).Status, 403)

		mend := storetest.Break(t, w.Config.Database, "holder_counts", "true")
		want(t, "while the database fails", takeSeat(w, "a"), 503)
		mend()
		want(t, "the roster", roster(w, "acme"), "0 of 5:")
	}, withCredits)
}
