package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func changes(w *world, query string) push.Changes {
	w.T.Helper()
	return apptest.Get[push.Changes](w, "/v1/changes?"+query)
}

func TestTheFeedHasNoGapOrReorderingUnderConcurrentWriters(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const subjects, each = 12, 15
		replicas := []*world{w, w.Replica()}
		var writers, readers sync.WaitGroup
		var written atomic.Bool
		for i := range subjects {
			writers.Go(func() {
				for n, e := range seatChanges(buyer(strconv.Itoa(i)), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, each) {
					replicas[(i+n)%2].Deliver(e)
				}
			})
		}
		var orders [2]strings.Builder
		for i, replica := range replicas {
			readers.Go(func() {
				seats := map[string]int64{}
				for cursor, more := "", true; more; {
					last := written.Load()
					var page push.Changes
					if a := replica.Admin("GET", "/v1/changes?limit=7&after="+cursor, ""); json.Unmarshal([]byte(a.Body), &page) != nil || a.Status != 200 {
						t.Errorf("the feed answered %d %s", a.Status, a.Body)
						return
					}
					for _, c := range page.Items {
						seats[c.Subject]++
						want(t, "seats of the next change of "+c.Subject, *c.Features["seats"].Limit, seats[c.Subject])
						fmt.Fprintln(&orders[i], c.Subject, c.Version)
					}
					cursor, more = page.NextCursor, !last || len(page.Items) > 0
				}
			})
		}
		writers.Wait()
		written.Store(true)
		readers.Wait()
		want(t, "changes read", strings.Count(orders[0].String(), "\n"), subjects*each)
		want(t, "both readers saw one order", orders[0].String() == orders[1].String(), true)
	})
}

func TestAChangeThatCommitsLateIsNotSkipped(t *testing.T) {
	t.Parallel()
	w := apptest.New(t, storetest.Postgres(t))
	var cursor string
	w.Must(w.App.DB.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		// This change has the lower id, and commits after the other has been read.
		err := tx.InsertChange(ctx, store.Change{Subject: "slow", Version: 1, At: tx.Now, Entitlements: "{}"})
		w.Deliver(seatChanges("quick", 1)...)
		page := changes(w, "")
		want(t, "changes before the commit", len(page.Items), 1)
		cursor = page.NextCursor
		return err
	}))
	want(t, "the next change", changes(w, "after="+cursor).Items[0].Subject, "slow")
}

func TestALongPollEndsWithAChangeFromAnyReplica(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		empty := changes(w, "wait=10ms")
		want(t, "changes", len(empty.Items), 0)
		cursor := empty.NextCursor
		for _, writer := range []*world{w, w.Replica()} {
			b := buyer("after-" + cursor)
			var polled sync.WaitGroup
			polled.Go(func() { writer.Deliver(seatChanges(b, 1)...) })
			page := changes(w, "wait=60&after="+cursor)
			polled.Wait()
			want(t, "subject", page.Items[0].Subject, string(b))
			cursor = page.NextCursor
		}
		want(t, "the cursor of an empty page", changes(w, "after="+cursor).NextCursor, cursor)
		for query, code := range map[string]string{"wait=61": "invalid_request", "wait=soon": "invalid_request", "after=7": "invalid_cursor", "limit=-1": "invalid_limit"} {
			want(t, query, w.Admin("GET", "/v1/changes?"+query, "").Field("code"), code)
		}
	})
}

func TestACursorFromBeforeARestoreGets410(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(seatChanges("kept", 1)...)
		atBackup := changes(w, "").NextCursor
		w.Deliver(seatChanges("lost", 1)...)
		cursor := changes(w, "").NextCursor
		storetest.Exec(t, w.Config.Database, `DELETE FROM changes WHERE subject = 'lost'`)

		want(t, "status", w.Admin("GET", "/v1/changes?after="+cursor, "").Status, 410)
		w.Deliver(seatChanges("new", 1, 2)...)
		want(t, "changes after a cursor that the backup has", len(changes(w, "after="+atBackup).Items), 2)
		want(t, "code once its place is taken", w.Admin("GET", "/v1/changes?after="+cursor, "").Field("code"), "cursor_expired")
	})
}

func TestAnETagHoldsUntilTheEntitlementsChange(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		get := func(path, tag string) apptest.Answer {
			req := w.Request(apptest.ReadKey, "GET", "/v1/subjects/"+path, "")
			req.Header.Set("If-None-Match", tag)
			return w.Do(req)
		}
		w.Deliver(buyer("acme").subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true}))
		tags := map[string]string{"acme/entitlements": "", "acme/entitlements/seats": "", "stranger/entitlements": ""}
		for path := range tags {
			tags[path] = get(path, "").Header.Get("ETag")
			a := get(path, `"other", W/`+tags[path])
			want(t, path, fmt.Sprint(a.Status, a.Body, a.Header.Get("ETag")), "304"+tags[path])
		}
		want(t, "an undeclared feature", get("acme/entitlements/nope", tags["acme/entitlements"]).Status, 404)

		w.Clock.Advance(20 * day)
		want(t, "after an end by the clock", get("acme/entitlements", tags["acme/entitlements"]).Status, 200)
		w.Replica(withFreeProjects(4))
		want(t, "a stranger after a catalog edit", get("stranger/entitlements", tags["stranger/entitlements"]).Status, 200)
	})
}

func TestABatchReadsManySubjectsInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(seatChanges("acme", 5)...)
		batch := func(subjects string) apptest.Answer {
			return w.Do(w.Request(apptest.ReadKey, "POST", "/v1/entitlements/batch", `{"subjects":[`+subjects+`]}`))
		}
		var page ids.Page[entitlement.Entitlements]
		w.Must(json.Unmarshal([]byte(batch(`"a/b","acme"`).Body), &page))
		want(t, "answers", fmt.Sprint(page.Items[0].Subject, page.Items[0].Plans, page.Items[1].Subject, page.Items[1].Plans), "a/b[free]acme[team]")
		wantText(t, "a bad subject", batch(`"acme",".."`).Field("detail"), "subjects[1]")
		wantText(t, "too many", batch(strings.Repeat(`"a",`, 500)+`"a"`).Field("detail"), "at most 500")
	})
}
