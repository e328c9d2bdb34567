package archive_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func clone(ctx context.Context, from, to string) error {
	_, err := archive.Clone(ctx, from, to, func(string, int64) {})
	return err
}

func TestPaidupCarriesOnFromAClone(t *testing.T) {
	t.Parallel()
	target := storetest.Postgres(t)
	old, delivered := seller(t, storetest.SQLite(t))
	must(t, clone(t.Context(), old.Config.Database, target))
	w := movedTo(old, target)

	for _, subject := range []string{"imported", "acme", "unmapped", "waiting"} {
		same(t, subject, w.Entitlements(subject), old.Entitlements(subject))
	}
	same(t, "events", w.Events(""), old.Events(""))
	same(t, "alerts", w.WantAlerts("unmapped_product", "failing_events"), old.WantAlerts("unmapped_product", "failing_events"))
	same(t, "a repeat", w.Deliver(delivered), "duplicate")

	w.WantSeats("waiting", 3)
	w.Settle()
	w.WantSeats("waiting", 4)
	if left := w.Events("unfinished"); len(left) != 1 || left[0].ProviderID != "broken" || left[0].Attempts < 2 {
		t.Errorf("want only the broken event unfinished, and retried: %+v", left)
	}

	// Each of these needs a new id in a table that had rows.
	w.Clock.Advance(time.Hour)
	w.Buy("acme", apptest.Lifetime, 25)
	w.Buy("newcomer", apptest.Unmapped, 0)
	w.Flush()
	w.Settle()
	same(t, "acme's changes", w.SeatHistory("acme"), []int64{10, 25})
	same(t, "a reconciliation", w.Reconcile(`{}`).State, store.Complete)
	if open := w.Admin("GET", "/v1/alerts", "").Body; !strings.Contains(open, "newcomer") {
		t.Errorf("no new alert in %s", open)
	}
}

// fillEmptyTables gives each table that has no row one with no NULL, so that the
// tables of later releases are tested too.
func fillEmptyTables(w *apptest.World) {
	samples := map[store.ColumnType]string{
		store.IntegerColumn: "-9007199254740993", store.RowIDColumn: "7", store.TimeColumn: "1798225200123456",
		store.TextColumn: "'é\t\\N'", store.JSONColumn: `'{"a":[1]}'`, store.BytesColumn: "x'00ff'",
	}
	w.Must(w.App.DB.Snapshot(w.T.Context(), func(s *store.Snapshot) error {
		for _, table := range s.Tables {
			var values []string
			for _, c := range table.Columns {
				values = append(values, samples[c.Type])
			}
			if s.Counts[table.Name] == 0 {
				storetest.Exec(w.T, w.Config.Database, fmt.Sprintf("INSERT INTO %s VALUES (%s)", table.Name, strings.Join(values, ", ")))
			}
		}
		return nil
	}))
}

func TestACloneExportsTheSameBytesAsItsSource(t *testing.T) {
	t.Parallel()
	target := storetest.Postgres(t)
	w, _ := seller(t, storetest.SQLite(t))
	for _, subject := range []string{"Zed", "_a", "ä", "a b"} {
		sell(w, subject)
	}
	deliverOddPayloads(w)
	// This one spans many of the driver's batches.
	w.Deliver(books.Event{ID: "large", Body: []byte(strings.Repeat("large ", 100_000))})
	fillEmptyTables(w)

	counts, err := archive.Clone(t.Context(), w.Config.Database, target, func(string, int64) {})
	must(t, err)
	source := exportOf(t, w.Config.Database)
	same(t, "counts", counts, source.Rows)
	same(t, "the export", exportOf(t, target).text, source.text)
}

func TestACloneIsOfOneMomentAndKeepsSecretsInPayloads(t *testing.T) {
	t.Parallel()
	target, w := storetest.Postgres(t), apptest.New(t, storetest.SQLite(t))
	sell(w, "early")
	storetest.Exec(t, w.Config.Database, `UPDATE payloads SET payload = CAST('{"secret":"kept"}' AS BLOB), size = NULL`)
	_, err := archive.Clone(t.Context(), w.Config.Database, target, func(table string, _ int64) { sell(w, table) })
	must(t, err)
	same(t, "sales", exportOf(t, target).wantWholeSales(t), 1)
	event, err := movedTo(w, target).App.DB.Event(t.Context(), 1)
	must(t, err)
	same(t, "the payload", string(event.Payload), `{"secret":"kept"}`)
}

func TestACloneRefusesATargetWithData(t *testing.T) {
	t.Parallel()
	target, w := apptest.New(t, storetest.Postgres(t)), apptest.New(t, storetest.SQLite(t))
	sell(w, "acme")
	before := exportOf(t, target.Config.Database).text
	wantError(t, clone(t.Context(), w.Config.Database, target.Config.Database), "already holds data")
	same(t, "the target", exportOf(t, target.Config.Database).text, before)
	wantError(t, clone(t.Context(), target.Config.Database, target.Config.Database), "use pg_dump")
}

func TestAFailedCloneCanBeRunAgain(t *testing.T) {
	t.Parallel()
	target := storetest.Postgres(t)
	w, _ := seller(t, storetest.SQLite(t))
	source := w.Config.Database

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := archive.Clone(ctx, source, target, func(table string, _ int64) {
		if table == "changes" {
			interrupt()
		}
	})
	wantError(t, err, "copy changes")

	mend := storetest.Break(t, target, "alerts", "true")
	wantError(t, clone(t.Context(), source, target), "injected fault")
	mend()

	storetest.Exec(t, target, `CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER swallow BEFORE INSERT ON subjects FOR EACH ROW WHEN (NEW.subject = 'acme') EXECUTE FUNCTION swallow()`)
	wantError(t, clone(t.Context(), source, target), "rows arrived")
	storetest.Exec(t, target, `DROP FUNCTION swallow CASCADE`)

	must(t, clone(t.Context(), source, target))
	same(t, "the export", exportOf(t, target).text, exportOf(t, source).text)
}
