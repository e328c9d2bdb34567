//go:build unix

package e2e

import (
	"database/sql"
	"maps"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/releasetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

const fenceMessage = "a newer release of Paidup has upgraded this database; stop this process"

func TestTheFirstReleaseLeftRunningLosesNothingAndWritesNothingWrong(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	first := releasetest.Build(t, releasetest.First, t.TempDir())
	if first == "" {
		t.Skip("git does not find the first release here; " + releasetest.Remedy)
	}
	site, shop, db := newSite(t, database), newShop(t), storetest.Connect(t, database)
	defer db.Close()
	old := site.listening(startProgram(t, first, site.folder, site.env, "serve"))
	old.deliver(shop.polar, []books.Event{subscriptionEvent(t, shop.polar, "org_42")})
	var grown string
	old.deliver(shop.polar, []books.Event{shop.act("subscription.created", func() error { grown = subscribe(t, shop.polar, "grower").ID; return nil })})
	grow := func(seats int64) books.Event {
		return shop.act("subscription.updated", func() error { return shop.polar.ChangeSeats(grown, seats, books.BillLater) })
	}

	l, stopReading := shop.load(nil, old), old.keepReading("org_42", `"limit":5`, http.StatusServiceUnavailable)
	l.awaitAccepted(old, 10*senders)
	current := site.serve()
	l.awaitAccepted(old, 5*senders)
	lives := l.stop()
	stopReading()
	wantAnswers(old, lives, http.StatusOK, http.StatusServiceUnavailable)

	// Once a subject has totals, a write by the first release would leave them stale. And what it
	// takes for an unknown type may mean something now.
	current.deliver(shop.polar, []books.Event{grow(6)})
	for _, event := range []books.Event{grow(7), {ID: "unknown", Body: []byte(`{"type":"benefit.created"}`)}} {
		if d := shop.post(old, event); d.status != http.StatusOK || d.outcome != inbox.Pending {
			t.Errorf("the first release answered %+v, and should have left the event for this one", d)
		}
	}
	old.post("/v1/grants", `{"subject":"grower","plan":"team","quantity":9,"reason":"a pilot"}`, http.StatusServiceUnavailable)
	wantText(t, old.stderr.String(), fenceMessage)

	// All of this is done while the first release still competes for the background work.
	sum := shop.wantNothingLost(current, lives)
	if sum.pending == 0 || sum.pending == sum.accepted {
		t.Errorf("the load did not span the migration: %+v", sum)
	}
	current.deliver(shop.polar, []books.Event{grow(8)})
	if seats, seen, state := current.seats("grower"), old.seats("grower"), current.eventState("unknown"); seats != 8 || seen != 8 || state != store.Ignored {
		t.Errorf("grower has %d seats, and %d by the first release, want 8; the unknown event is %s", seats, seen, state)
	}
	old.client.CloseIdleConnections()
	old.signal(syscall.SIGTERM)
	old.wantExit(0)

	// A new revision has every subject counted anew.
	kept := current.awaitTotals(db)
	storetest.Exec(t, database, `INSERT INTO revisions (id, created_at, catalog) SELECT id + 1, created_at, catalog FROM revisions ORDER BY id DESC LIMIT 1`)
	counted := current.awaitTotals(db)
	for _, subject := range slices.Sorted(maps.Keys(counted)) {
		if kept[subject] != counted[subject] {
			t.Errorf("%s had %s, and a new count gives %s", subject, kept[subject], counted[subject])
		}
	}
	wantText(t, counted["grower"], "team")
	t.Logf("%d subjects: %+v", len(counted), sum)
}

// awaitTotals waits for the sweep, and returns each subject's totals, status and entitlements.
func (s *server) awaitTotals(db *sql.DB) map[string]string {
	s.t.Helper()
	var behind int
	var text string
	s.until("the sweep", func() bool {
		err := db.QueryRow(`SELECT count(*) FILTER (WHERE revision < (SELECT max(id) FROM revisions)),
			json_object_agg(subject, concat_ws(' ', totals, status, entitlements)) FROM subjects`).Scan(&behind, &text)
		if err != nil {
			s.t.Fatal(err)
		}
		return behind == 0
	})
	return decode[map[string]string](s.t, text)
}
