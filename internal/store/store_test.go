package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var noon = time.Date(2026, 11, 2, 12, 0, 0, 123456000, time.UTC)

func open(t *testing.T, database string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), database, func() time.Time { return noon })
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// suite runs one test on each database.
func suite(t *testing.T, test func(t *testing.T, db *store.DB, database string)) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		test(t, open(t, database), database)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func insert(ctx context.Context, db *store.DB, e store.Event, then error) (inserted bool, err error) {
	err = db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		inserted, err = tx.InsertEvent(ctx, &e)
		return errors.Join(err, then)
	})
	return inserted, err
}

func event(id string) store.Event {
	return store.Event{Connection: "polar", ProviderID: id, ReceivedAt: noon, Attempts: 1, Progress: store.Done(noon)}
}

func TestAnEventIsKeptByteForByteAndOnlyOnce(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		e := event("a")
		e.Type, e.CustomerID, e.Payload = "order.paid", "cus", []byte("\x00\xff {}")
		other := event("a")
		other.Connection = "second"
		for i, tt := range []struct {
			event store.Event
			isNew bool
		}{{e, true}, {event("a"), false}, {other, true}} {
			if inserted, err := insert(t.Context(), db, tt.event, nil); err != nil || inserted != tt.isNew {
				t.Errorf("insert %d = %t, %v", i, inserted, err)
			}
		}
		got, err := db.EventByKey(t.Context(), "polar", "a")
		must(t, err)
		e.ID = got.ID
		same(t, got, e)
	})
}

func TestNotesAndErrorsAreOpposites(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		for name, p := range map[string]store.Progress{
			"a finished event with an error":  {State: store.Processed, ProcessedAt: noon, Error: "x"},
			"an unfinished event with a note": {State: store.Failed, Note: "x"},
			"a finished event with no time":   {State: store.Ignored},
		} {
			e := event(name)
			e.Progress = p
			if _, err := insert(t.Context(), db, e, nil); err == nil {
				t.Errorf("%s was stored", name)
			}
		}
	})
}

func TestAnObjectComesBackAsItWasSaved(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		o := store.Object{Connection: "polar", Subject: "acme", Attribution: billing.ByMetadata, Revision: 3, ReadAt: noon}
		o.Ref, o.Reads = billing.Ref{Kind: billing.Order, ID: "1"}, billing.Reads{Touched: noon, NeedsSettledRead: true}
		o.Merge(billing.Copy{
			Version: noon.Add(time.Nanosecond), Facts: billing.Facts{CustomerID: "cus"},
			State: &billing.State{Status: billing.Paid, Items: []billing.Item{{Product: "p", Quantity: 1 << 60}}},
		}, billing.Signed)
		save := func(o store.Object) error {
			return db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error { return tx.SaveObject(ctx, &o, &store.Object{}) })
		}
		must(t, save(o))
		if save(o) == nil {
			t.Error("a second row was stored for one purchase")
		}
		sameID := o
		sameID.Kind, sameID.Subject = billing.Subscription, ""
		must(t, save(sameID))

		got, err := db.ObjectsOfSubject(t.Context(), "acme")
		must(t, err)
		o.ID = got[0].ID
		same(t, got, []store.Object{o})
	})
}

func TestAWriteThatFailsOrPanicsTakesNoOtherWithIt(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, _ string) {
		refused := errors.New("refused")
		var all sync.WaitGroup
		for i := range 90 {
			all.Go(func() {
				if i%3 == 2 {
					err := db.Write(t.Context(), func(context.Context, *store.Tx) error { panic("a bug") })
					if err == nil || !strings.Contains(err.Error(), "a bug") {
						t.Errorf("a panic gave %v", err)
					}
					return
				}
				outcome := []error{nil, refused}[i%3]
				inserted, err := insert(t.Context(), db, event(strconv.Itoa(i)), outcome)
				_, lookup := db.EventByKey(t.Context(), "polar", strconv.Itoa(i))
				if !inserted || !errors.Is(err, outcome) || (lookup == nil) != (outcome == nil) {
					t.Errorf("write %d: inserted %t, error %v, look-up %v", i, inserted, err, lookup)
				}
			})
		}
		all.Wait()
	})
}

func TestLocksLoseNoUpdateAcrossProcesses(t *testing.T) {
	suite(t, func(t *testing.T, db *store.DB, database string) {
		processes := []*store.DB{db, open(t, database)}
		var all sync.WaitGroup
		for i := range 40 {
			all.Go(func() {
				err := processes[i%2].Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
					if err := tx.Lock(ctx, "counter"); err != nil {
						return err
					}
					s, _, err := tx.Subject(ctx, "counter")
					s.Version, s.ResolvedAt = s.Version+1, noon
					return errors.Join(err, tx.SaveSubject(ctx, s))
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		s, _, err := db.Subject(t.Context(), "counter")
		must(t, err)
		same(t, s.Version, 40)
	})
}

func TestADeadlockIsRunAgain(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Postgres(t))
	var holding, all sync.WaitGroup
	holding.Add(2)
	for _, keys := range [][]string{{"a", "b"}, {"b", "a"}} {
		held := sync.OnceFunc(holding.Done)
		all.Go(func() {
			err := db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
				err := lockNow(ctx, tx, keys[0])
				held()
				holding.Wait()
				return errors.Join(err, tx.Lock(ctx, keys[1]))
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestAServerSetToCommitAsynchronouslyIsOverridden(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	db := open(t, database+"&synchronous_commit=off")
	storetest.Break(t, database, "events", "current_setting('synchronous_commit') = 'off'")
	_, err := insert(t.Context(), db, event("a"), nil)
	must(t, err)
}

func TestAWriteGivesUpWithItsCallerWhileAnotherProcessHoldsSQLite(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	db, other := open(t, database), open(t, database)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	must(t, other.Write(t.Context(), func(context.Context, *store.Tx) error {
		if _, err := insert(ctx, db, event("late"), nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the write gave %v", err)
		}
		return nil
	}))
	_, err := insert(t.Context(), db, event("next"), nil)
	must(t, err)
	if _, err := db.EventByKey(t.Context(), "polar", "late"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the write that was given up: %v", err)
	}
}

func TestProcessesCanStartTogether(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				db, err := store.Open(t.Context(), database, nil)
				if err != nil {
					t.Error(err)
					return
				}
				if skew := time.Since(db.Now()).Abs(); skew > time.Minute {
					t.Errorf("the database's clock is off by %s", skew)
				}
				if err := db.Close(); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	})
}

func TestANewerSchemaIsRefused(t *testing.T) {
	suite(t, func(t *testing.T, _ *store.DB, database string) {
		storetest.Exec(t, database, `INSERT INTO paidup_migrations (version_id, is_applied) VALUES (999, true)`)
		wantOpenError(t, database, "upgrade Paidup")
	})
}

func wantOpenError(t *testing.T, database, remedy string) {
	t.Helper()
	_, err := store.Open(t.Context(), database, nil)
	if text := fmt.Sprint(err); !strings.Contains(text, remedy) || strings.Contains(text, "hunter2") {
		t.Errorf("Open = %v, want the remedy %q and no password", err, remedy)
	}
}

func TestADatabaseThatCannotBeOpenedNamesTheRemedy(t *testing.T) {
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes.txt")
	must(t, os.WriteFile(notes, []byte(strings.Repeat("not a database\n", 100)), 0o600))
	wantOpenError(t, notes, "names a Paidup database")
	wantOpenError(t, filepath.Join(dir, "missing", "paidup.db"), "make its folder")
	wantOpenError(t, "postgres://paidup:hunter2@[", "percent-encode")
	wantOpenError(t, "postgres://paidup:hunter2@/paidup?host="+dir, "check that it runs")
}

func TestASQLitePathIsOnlyAPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "100% a#b&mode=ro.db")
	_, err := insert(t.Context(), open(t, path), event("a"), nil)
	must(t, err)
	if _, err := os.Stat(path + "-wal"); err != nil {
		t.Errorf("the write went elsewhere: %v", err)
	}
}
