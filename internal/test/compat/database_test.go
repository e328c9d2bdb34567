package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// stored is the record of a database: its content, and what the release said of it.
type stored struct {
	// Content is the SQLite file, or pg_dump's SQL.
	Content []byte
	At      time.Time
	Rows    map[string]int64
	Answers map[string]json.RawMessage
	// Finished is an event of Polar's that it had taken.
	Finished books.Event
	// Usage is absent from the first release's record.
	Usage *used
}

// start opens the database with the catalog and the time of the record.
func (s stored) start(t *testing.T, database string, options ...apptest.Option) *apptest.World {
	if s.Usage != nil {
		options = append(options, withUsage)
	}
	return start(t, database, append(options, func(w *apptest.World) { w.Clock.Advance(s.At.Sub(w.Clock.Now())) })...)
}

// Otherwise, a record that cannot be made or passed would show only on the day of a release.
func TestWhatThisReleaseStoresCanBeRecorded(t *testing.T) {
	t.Parallel()
	unpack(t, pack(t, recordDatabase(t, storetest.SQLite(t)))).check(t, storetest.SQLite)
}

func (s stored) check(t *testing.T, newDatabase storetest.Kind) {
	opensWhole(t, s.restore(t, newDatabase(t)), s)
	tellsOnlyOfOpenAlerts(t, s.restore(t, newDatabase(t)), s)
}

func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		eachRecord(t, path.Base(t.Name())+".json.gz", func() []byte { return pack(t, recordDatabase(t, newDatabase(t))) }, func(t *testing.T, file string) {
			unpack(t, read(t, file)).check(t, newDatabase)
		})
	})
}

func (s stored) restore(t *testing.T, database string) string {
	if store.IsPostgres(database) {
		storetest.Exec(t, database, string(s.Content))
	} else {
		write(t, database, s.Content)
	}
	return database
}

func tellsOnlyOfOpenAlerts(t *testing.T, database string, was stored) {
	storetest.Exec(t, database, `
		INSERT INTO alerts (connection, code, about, message, mark, opened_at, expires_at, closed_at)
		VALUES ('polar', 'closed_long_ago', '', 'Old.', 0, 1, NULL, 2), ('polar', 'expired_long_ago', '', 'Old.', 0, 1, 2, NULL)`)
	if _, logs := was.Rows["notifications"]; logs {
		// A release that tells of alerts would have told of their end.
		storetest.Exec(t, database, `UPDATE alerts SET logged = 'closed' WHERE code LIKE '%long_ago'`)
	}
	slack := apptest.NewChat(t)
	w := was.start(t, database, slack.AsSlack("ops"))
	w.Pass(0)
	w.Pass(5 * time.Second)
	if said := slack.WantOne("Opened: ").Text + w.Log(); strings.Contains(said, "long_ago") {
		t.Errorf("what had ended before the upgrade is announced: %s", said)
	}
}

func opensWhole(t *testing.T, database string, was stored) {
	w := was.start(t, database)
	rows := countRows(t, w)
	for table, n := range was.Rows {
		if rows[table] < n {
			t.Errorf("%s had %d rows, and has %d", table, n, rows[table])
		}
	}
	for question, answer := range was.Answers {
		lost := missing(leaves(t, answer), leaves(t, apptest.Get[json.RawMessage](w, question)))
		if len(lost) > 0 {
			t.Errorf("GET %s no longer says %q", question, lost[:min(len(lost), 5)])
		}
	}

	stats := apptest.Get[overview.Stats](w, "/v1/stats")
	if stats.Behind > 0 || stats.Paying == 0 || stats.Canceling == 0 || len(stats.History) != 1 {
		t.Errorf("its subjects are not counted: %+v", stats)
	}

	// It also goes on from where it was.
	apptest.Want(t, "a redelivery", w.Shop(0).Send(was.Finished), "duplicate")
	if was.Usage != nil {
		was.Usage.goesOn(t, w)
	}
	w.WantSeats("unapplied", 0)
	w.Pass(time.Hour)
	w.WantSeats("unapplied", 9)
	w.WantSeats("stripe/leaver", 10)
	w.Pass(31 * apptest.Day)
	w.WantSeats("stripe/leaver", 0)
	past := apptest.Get[explain.Explanation](w, "/v1/subjects/stripe%2Fleaver/explanation?at="+was.At.Format(time.RFC3339))
	apptest.Want(t, "the plans back then", fmt.Sprint(past.Plans), "[team]")
}

// unpromised are the fields that are for people, that a start resets, or that have no order.
var unpromised = []string{"message", "remedy", "retry_at", "paused_until", "failures"}

// leaves lists every value of an answer with its place, so that fields may be added.
func leaves(t *testing.T, answer json.RawMessage) (all []string) {
	var walk func(at string, value any)
	walk = func(at string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, inner := range v {
				if !slices.Contains(unpromised, key) {
					walk(at+"."+key, inner)
				}
			}
		case []any:
			all = append(all, fmt.Sprintf("%s has %d", at, len(v)))
			for i, inner := range v {
				walk(fmt.Sprintf("%s[%d]", at, i), inner)
			}
		default:
			all = append(all, fmt.Sprint(at, " = ", v))
		}
	}
	var value any
	must(t, json.Unmarshal(answer, &value))
	walk("", value)
	return all
}

func countRows(t *testing.T, w *apptest.World) (rows map[string]int64) {
	must(t, w.App.DB.Snapshot(t.Context(), func(s *store.Snapshot) error {
		rows = s.Counts
		return nil
	}))
	return rows
}

// mayBeEmpty are the tables that the record's life does not reach. A new table belongs in that life.
var mayBeEmpty = []string{"reconciliation_rows", "reconciliation_losses", "sessions", "key_uses", "channels", "notifications", "emulated"}

func recordDatabase(t *testing.T, database string) stored {
	w := start(t, database, withUsage)
	usage := use(w)
	subjects, finished := live(t, w)
	s := stored{At: w.Clock.Now(), Answers: map[string]json.RawMessage{}, Finished: finished, Usage: &usage}
	for _, question := range append(paths(subjects), usagePaths...) {
		s.Answers[question] = apptest.Get[json.RawMessage](w, question)
	}
	s.Rows = countRows(t, w)
	for table, n := range s.Rows {
		if n == 0 && !slices.Contains(mayBeEmpty, table) {
			t.Errorf("the record would hold no row of %s; add one to its life", table)
		}
	}
	must(t, w.App.Close())
	if store.IsPostgres(database) {
		s.Content = dump(t, database)
	} else {
		s.Content = read(t, database)
	}
	return s
}

// dump returns SQL that makes a schema's content again in any other.
func dump(t *testing.T, database string) []byte {
	u, err := url.Parse(database)
	must(t, err)
	schema := u.Query().Get("search_path")
	text, err := exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", "--schema", schema, storetest.PostgresURL(t)).Output()
	must(t, err)
	preamble := regexp.MustCompile(`(?m)^(--|\\|SET |CREATE SCHEMA |SELECT pg_catalog.set_config).*\n`)
	return bytes.ReplaceAll(preamble.ReplaceAll(text, nil), []byte(schema+"."), nil)
}

func pack(t *testing.T, s stored) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(t, errors.Join(json.NewEncoder(w).Encode(s), w.Close()))
	return packed.Bytes()
}

func unpack(t *testing.T, packed []byte) (s stored) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	must(t, json.NewDecoder(r).Decode(&s))
	return s
}
