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
}

func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		eachRecord(t, path.Base(t.Name())+".json.gz", func() []byte { return pack(t, recordDatabase(t, newDatabase(t))) }, func(t *testing.T, file string) {
			was := unpack(t, read(t, file))
			opensWhole(t, was.restore(t, newDatabase(t)), was)
			tellsOnlyOfOpenAlerts(t, was.restore(t, newDatabase(t)), was)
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
	slack := apptest.NewChat(t)
	w := start(t, database, slack.AsSlack("ops"), func(w *apptest.World) { w.Clock.Advance(was.At.Sub(w.Clock.Now())) })
	w.Pass(0)
	w.Pass(5 * time.Second)
	if said := slack.WantOne("Opened: ").Text + w.Log(); strings.Contains(said, "long_ago") {
		t.Errorf("what had ended before the upgrade is announced: %s", said)
	}
}

func opensWhole(t *testing.T, database string, was stored) {
	w := start(t, database, func(w *apptest.World) { w.Clock.Advance(was.At.Sub(w.Clock.Now())) })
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

func recordDatabase(t *testing.T, database string) stored {
	w := start(t, database)
	subjects, finished := live(t, w)
	s := stored{At: w.Clock.Now(), Answers: map[string]json.RawMessage{}, Finished: finished}
	for _, question := range paths(subjects) {
		s.Answers[question] = apptest.Get[json.RawMessage](w, question)
	}
	s.Rows = countRows(t, w)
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
