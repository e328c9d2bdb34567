// Package storetest gives tests a new database of each kind.
package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver for Exec on SQLite

	"github.com/paidup-dev/paidup/internal/store"
)

// PostgresVariable names the environment variable with a PostgreSQL URL to test on.
const PostgresVariable = "PAIDUP_TEST_POSTGRES"

// Kind makes an empty database, and returns its setting.
type Kind func(testing.TB) string

// Each runs a test on SQLite and on PostgreSQL, in parallel with other tests.
func Each(t *testing.T, test func(t *testing.T, newDatabase Kind)) {
	collectLessOften()
	// This comes before the wait for its turn, so that spares outlast the tests ahead of it.
	keepSpares(t)
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, SQLite) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); PostgresURL(t); test(t, Postgres) })
}

// A test keeps little and discards much, so the default would collect without pause.
var collectLessOften = sync.OnceFunc(func() { debug.SetGCPercent(400) })

// SQLite returns the path of a new SQLite database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "paidup.db") }

// Premigrate spares a new database its migration, which costs more than most
// tests do. It leaves any other database alone.
func Premigrate(t testing.TB, database string) string {
	t.Helper()
	if store.IsPostgres(database) {
		premigratePostgres(t, database)
	} else if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		ResetSQLite(t, database)
	}
	return database
}

// ResetSQLite puts an empty, migrated database in place of a closed one.
func ResetSQLite(t testing.TB, path string) {
	t.Helper()
	empty, err := emptySQLite()
	if err == nil {
		err = os.WriteFile(path, empty, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

var emptySQLite = sync.OnceValues(func() ([]byte, error) {
	folder, err := os.MkdirTemp("", "paidup")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "empty.db")
	db, err := store.Open(context.Background(), path, nil)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// PostgresURL returns the server to test on, or skips the test.
func PostgresURL(t testing.TB) string {
	server := os.Getenv(PostgresVariable)
	if server == "" {
		t.Skipf("set %s to a PostgreSQL URL to run this test", PostgresVariable)
	}
	return server
}

// Connect opens a database beside Paidup, as an administrator would.
func Connect(t testing.TB, database string) *sql.DB {
	t.Helper()
	if !store.IsPostgres(database) {
		db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(30000)")
		must(t, err)
		return db
	}
	neverReuse(database)
	config, err := pgx.ParseConfig(database)
	must(t, err)
	return stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// Without this, it would be taken for the first release, and could not write.
		_, err := conn.Exec(ctx, fmt.Sprint("SET paidup.schema = ", store.NewestSchema()))
		return err
	}))
}

// Exec runs SQL beside Paidup.
func Exec(t testing.TB, database, statement string) {
	t.Helper()
	db := Connect(t, database)
	defer db.Close()
	if _, err := db.ExecContext(context.Background(), statement); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

// Break makes the database itself refuse every new row in a table for which a
// SQL condition on NEW holds, until mend is called.
func Break(t testing.TB, database, table, condition string) (mend func()) {
	t.Helper()
	return BreakAt(t, database, "INSERT", table, condition)
}

// BreakAt is Break for an "INSERT" or an "UPDATE".
func BreakAt(t testing.TB, database, statement, table, condition string) (mend func()) {
	t.Helper()
	name := "broken_" + table + "_" + statement
	if store.IsPostgres(database) {
		Exec(t, database, `CREATE FUNCTION `+name+`() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'injected fault'; END $$;
			CREATE TRIGGER `+name+` BEFORE `+statement+` ON `+table+` FOR EACH ROW WHEN (`+condition+`) EXECUTE FUNCTION `+name+`()`)
		return func() { Exec(t, database, `DROP FUNCTION `+name+` CASCADE`) }
	}
	Exec(t, database, `CREATE TRIGGER `+name+` BEFORE `+statement+` ON `+table+` WHEN `+condition+`
		BEGIN SELECT RAISE(ABORT, 'injected fault'); END`)
	return func() { Exec(t, database, `DROP TRIGGER `+name) }
}
