package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/paidup-dev/paidup/internal/store"
)

// schema is one test's part of the PostgreSQL server. To migrate and drop it costs more
// than most tests do, so one that was premigrated is reset and goes to the next test.
type schema struct {
	name string
	// reset is the SQL that brings back the rows and sequences of a new database.
	// It is empty where the schema must not be used again.
	reset string
}

var schemas = struct {
	sync.Mutex
	byURL map[string]*schema
	spare []schema
	// users counts the tests that have a schema or may yet want one.
	users int
}{byURL: map[string]*schema{}}

// admin stays connected, since a new connection must first load the server's catalog.
var admin = sync.OnceValues(func() (*sql.DB, error) { return sql.Open("pgx", os.Getenv(PostgresVariable)) })

func administer(statements string) error {
	db, err := admin()
	if err == nil {
		_, err = db.ExecContext(context.Background(), statements)
	}
	return err
}

// Postgres returns the URL of a new, empty schema, which is gone after the test.
func Postgres(t testing.TB) string {
	t.Helper()
	u, s := parseURL(t, PostgresURL(t)), &schema{name: newSchemaName()}
	query := u.Query()
	query.Set("search_path", s.name)
	u.RawQuery = query.Encode()
	must(t, administer("CREATE SCHEMA "+s.name))

	keepSpares(t)
	schemas.Lock()
	defer schemas.Unlock()
	schemas.byURL[u.String()] = s
	t.Cleanup(func() { release(t, u.String()) })
	return u.String()
}

func newSchemaName() string { return "test_" + strings.ToLower(rand.Text()) }

// keepSpares keeps the spare schemas while a test lasts. The last such test drops them.
func keepSpares(t testing.TB) {
	schemas.Lock()
	defer schemas.Unlock()
	schemas.users++
	t.Cleanup(func() {
		schemas.Lock()
		defer schemas.Unlock()
		schemas.users--
		for schemas.users == 0 && len(schemas.spare) > 0 {
			must(t, administer("DROP SCHEMA "+takeSpare().name+" CASCADE"))
		}
	})
}

// takeSpare needs the lock. It returns the zero schema if there is none.
func takeSpare() (s schema) {
	if len(schemas.spare) > 0 {
		s, schemas.spare = schemas.spare[0], schemas.spare[1:]
	}
	return s
}

func release(t testing.TB, database string) {
	schemas.Lock()
	s := *schemas.byURL[database]
	delete(schemas.byURL, database)
	schemas.Unlock()
	if s.reset == "" || t.Failed() {
		must(t, administer("DROP SCHEMA "+s.name+" CASCADE"))
		return
	}
	// Under a new name, it is out of reach of anything that the test left running.
	spare := schema{newSchemaName(), s.reset}
	must(t, administer("ALTER SCHEMA "+s.name+" RENAME TO "+spare.name))
	must(t, administer("SET LOCAL search_path = "+spare.name+"; "+s.reset))
	schemas.Lock()
	defer schemas.Unlock()
	schemas.spare = append(schemas.spare, spare)
}

// neverReuse is for a database whose tables a test may change.
func neverReuse(database string) {
	schemas.Lock()
	defer schemas.Unlock()
	if s := schemas.byURL[database]; s != nil {
		s.reset = ""
	}
}

// premigratePostgres puts a spare in place of a schema that is empty.
func premigratePostgres(t testing.TB, database string) {
	t.Helper()
	schemas.Lock()
	s := schemas.byURL[database]
	schemas.Unlock()
	// A benchmark must not meet another's dead rows and statistics.
	if _, isTest := t.(*testing.T); !isTest || s == nil {
		return
	}
	const notEmpty = "2BP01"
	err := administer("DROP SCHEMA " + s.name)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == notEmpty {
		return
	}
	must(t, err)

	schemas.Lock()
	spare := takeSpare()
	schemas.Unlock()
	if spare.name == "" {
		must(t, administer("CREATE SCHEMA "+s.name))
		spare.reset = migrateForReuse(t, database)
	} else {
		must(t, administer("ALTER SCHEMA "+spare.name+" RENAME TO "+s.name))
	}
	schemas.Lock()
	defer schemas.Unlock()
	s.reset = spare.reset
}

// migrateForReuse returns the SQL that resets the database to what the migrations left.
func migrateForReuse(t testing.TB, database string) string {
	t.Helper()
	migrated, err := store.Open(t.Context(), database, nil)
	must(t, err)
	must(t, migrated.Close())

	db := Connect(t, database)
	defer db.Close()
	text := func(query string) (result string) {
		must(t, db.QueryRowContext(t.Context(), query).Scan(&result))
		return result
	}
	reset := []string{text(`
		SELECT string_agg(format('SELECT setval(%L, %s, %L)', sequencename, coalesce(last_value, start_value), last_value IS NOT NULL), ';')
		FROM pg_sequences WHERE schemaname = current_schema()`)}
	for table := range strings.FieldsSeq(text(`SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = current_schema()`)) {
		// Statistics from an earlier test's few rows would have a large import scan whole tables.
		_, err := db.ExecContext(t.Context(), "ALTER TABLE "+table+" SET (autovacuum_enabled = false)")
		must(t, err)
		// The lock waits for a commit whose client has gone.
		reset = append(reset, "LOCK "+table+" IN SHARE MODE", "DELETE FROM "+table)
		if rows := text(`SELECT quote_nullable(json_agg(t)::text) FROM ` + table + ` t`); rows != "NULL" {
			reset = append(reset, "INSERT INTO "+table+" SELECT * FROM json_populate_recordset(NULL::"+table+", "+rows+")")
		}
	}
	return strings.Join(reset, ";")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
