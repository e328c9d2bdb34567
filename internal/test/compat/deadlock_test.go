package compat

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAMigrationOutlastsADeadlockWithTheFirstRelease(t *testing.T) {
	t.Parallel()
	database := unpack(t, read(t, "testdata/first/postgres.json.gz")).restore(t, storetest.Postgres(t))
	db := storetest.Connect(t, database)
	defer db.Close()
	write, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	defer func() { _ = write.Rollback() }()
	// PostgreSQL ends whichever side looks for the deadlock first.
	_, err = write.ExecContext(t.Context(), `SET LOCAL deadlock_timeout = '1min'; UPDATE subjects SET version = version`)
	must(t, err)

	migrated := make(chan error, 1)
	go func() {
		opened, err := store.Open(t.Context(), database, nil)
		if err == nil {
			err = opened.Close()
		}
		migrated <- err
	}()
	for poll, waits := time.Tick(5*time.Millisecond), false; !waits; <-poll {
		if len(migrated) > 0 {
			t.Fatalf("the migration did not wait for the write: %v", <-migrated)
		}
		must(t, db.QueryRowContext(t.Context(), `SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'subjects'::regclass AND NOT granted)`).Scan(&waits))
	}
	_, err = write.ExecContext(t.Context(), `SELECT FROM customers, events LIMIT 1`)
	must(t, err)
	must(t, write.Commit())
	must(t, <-migrated)
}
