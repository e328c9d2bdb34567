package scenario

import (
	"fmt"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestReadsAnswerWhileNothingCanBeRecorded(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(
			buyer("leaver").subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true}),
			buyer("payer").subscription("subscription.active", "s", t1, nil),
		)
		addGrant(w, `"subject":"leaver","feature":"projects","limit":7`)
		const path = "/v1/subjects/leaver/entitlements"
		paid, payer, tag := w.Entitlements("leaver"), w.Entitlements("payer"), w.Admin("GET", path, "").Header.Get("ETag")
		// The edit changes nothing for either, but both are now behind it.
		w.Replica(withFreeProjects(4))
		mend := storetest.Break(t, w.Config.Database, "subjects", "true")
		w.Clock.Advance(20 * day)

		w.WantSeats("leaver", 0)
		want(t, "the granted limit", projects(w, "leaver"), 7)
		want(t, "the version of what is not recorded", w.Entitlements("leaver").Version, 0)
		want(t, "the version of what is", w.Entitlements("payer").Version, payer.Version)
		cached := w.Request(apptest.ReadKey, "GET", path, "")
		cached.Header.Set("If-None-Match", tag)
		want(t, "with the old tag", w.Do(cached).Status, 200)
		want(t, "the subject's plans", fmt.Sprint(w.Subject("leaver").Entitlements.Plans), "[free]")
		wantText(t, "the batch", w.Admin("POST", "/v1/entitlements/batch", `{"subjects":["payer","leaver","stranger","leaver"]}`).Body,
			fmt.Sprintf(`"subject":"payer","version":%d,"plans":["team"]`, payer.Version), `"subject":"leaver","version":0,"plans":["free"]`)
		wantText(t, "the flag", w.Admin("POST", "/ofrep/v1/evaluate/flags/pro", `{"context":{"targetingKey":"leaver"}}`).Body, `"value":false`)

		mend()
		want(t, "a later version once it is recorded", w.Entitlements("leaver").Version > paid.Version, true)
		wantSeatHistory(w, "leaver", 10, 0)
	})
}

func TestTheFeedGivesWhatHasItsPlaceWhileNoMoreCanGetOne(t *testing.T) {
	t.Parallel()
	w := apptest.New(t, storetest.SQLite(t))
	w.Deliver(seatChanges("placed", 1)...)
	changes(w, "")
	w.Deliver(seatChanges("unplaced", 1)...)
	storetest.Exec(t, w.Config.Database, `CREATE TRIGGER full_disk BEFORE UPDATE ON changes BEGIN SELECT RAISE(ABORT, 'full'); END`)
	page := changes(w, "")
	want(t, "changes", len(page.Items), 1)
	want(t, "the next page", w.Admin("GET", "/v1/changes?after="+page.NextCursor, "").Status, 503)
}
