package archive_test

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// seller has been in business: it has an import behind it, customers, an alert, a
// failed event, and events that wait for a read. It returns the first delivery.
func seller(t *testing.T, database string) (*apptest.World, books.Event) {
	w := apptest.New(t, database, apptest.WithToken)
	w.Buy("imported", apptest.Monthly, 2)
	w.Polar.Take()
	w.Reconcile(`{}`)

	w.Buy("acme", apptest.Lifetime, 10)
	w.Buy("unmapped", apptest.Unmapped, 0)
	events := w.Polar.Take()
	w.Deliver(events...)
	w.Settle()

	w.Deliver(books.Event{ID: "broken", Body: []byte("<html>")})
	waiting := w.Buy("waiting", apptest.Monthly, 3)
	w.Flush()
	// This change's webhook is lost, so only the read can tell of it.
	w.Must(w.Polar.ChangeSeats(waiting, 4, books.BillLater))
	w.Polar.Take()
	return w, events[0]
}

// movedTo starts Paidup on another database.
func movedTo(w *apptest.World, database string) *apptest.World {
	return w.Replica(func(w *apptest.World) { w.Config.Database = database })
}

// keepSelling delivers one order after another until stop is called. Each gives
// one event, one customer, one object, one subject and one change.
func keepSelling(w *apptest.World) (stop func()) {
	done := make(chan struct{})
	var selling sync.WaitGroup
	selling.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-done:
				return
			default:
				sell(w, "buyer_"+strconv.Itoa(i))
			}
		}
	})
	return func() { close(done); selling.Wait() }
}

func sell(w *apptest.World, subject string) {
	w.Buy(subject, apptest.Lifetime, 1)
	for _, e := range w.Polar.Take() {
		if e.Type == "order.paid" {
			w.Deliver(e)
		}
	}
}

type row map[string]json.RawMessage

// export is an export that has been checked against its header.
type export struct {
	text string
	rows map[string][]row
	archive.Header
}

func exportOf(t *testing.T, database string) export {
	t.Helper()
	var text strings.Builder
	must(t, archive.Export(t.Context(), database, app.Masker(), &text))
	return parse(t, text.String())
}

func parse(t *testing.T, text string) export {
	t.Helper()
	e := export{text: text, rows: map[string][]row{}}
	header, rest, _ := strings.Cut(text, "\n")
	must(t, json.Unmarshal([]byte(header), &e.Header))
	for text := range strings.Lines(rest) {
		var line struct {
			Table string
			Row   row
		}
		must(t, json.Unmarshal([]byte(text), &line))
		e.rows[line.Table] = append(e.rows[line.Table], line.Row)
	}
	for table, count := range e.Rows {
		if len(e.rows[table]) != int(count) {
			t.Errorf("the header promises %d rows of %s, and there are %d", count, table, len(e.rows[table]))
		}
	}
	return e
}

// wantWholeSales checks that a copy has all of each sale or none, and returns how many.
func (e export) wantWholeSales(t *testing.T) int64 {
	t.Helper()
	for _, table := range []string{"customers", "objects", "subjects", "changes"} {
		if e.Rows[table] != e.Rows["events"] {
			t.Errorf("the copy is not of one moment: %v", e.Rows)
		}
	}
	return e.Rows["events"]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got error %v, want one with %q", err, phrase)
	}
}

func wantFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	same(t, "files", names, want)
}
