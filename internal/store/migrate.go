package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrationTries is generous, since a try that deadlocks has done no work yet.
const migrationTries = 30

// NewestSchema is the number of this release's newest migration.
func NewestSchema() int64 {
	// The folder is embedded, and migrationsFor refuses a name with no number.
	files, _ := migrationFiles.ReadDir("migrations")
	version, _ := goose.NumericComponent(files[len(files)-1].Name())
	return version
}

// dialect is how one database reads the migrations.
type dialect struct {
	goose goose.Dialect
	// spelling replaces the few words that the databases spell differently.
	spelling *strings.Replacer
}

// migrate applies our migrations and River's. The caller holds one lock around
// both, because neither migrator's own covers the other or exists on SQLite.
func migrate(ctx context.Context, e engine) error {
	migrations, err := migrationsFor(e.dialect())
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(e.dialect().goose, e.pool(), nil, goose.WithGoMigrations(migrations...),
		goose.WithTableName("paidup_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, newest, err := ours.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("open the database: %w; check that the database setting names a Paidup database", err)
	}
	if current > newest {
		return fmt.Errorf("the database has schema version %d, and this release knows only %d; upgrade Paidup", current, newest)
	}
	for range migrationTries {
		if _, err = ours.Up(ctx); !isDeadlock(err) {
			break
		}
	}
	if isDeadlock(err) {
		return fmt.Errorf("migrate the database: %w; stop the processes of the older release, and start this one again", err)
	}
	if err != nil {
		return fmt.Errorf("migrate the database: %w; Paidup needs a database or a schema (search_path) of its own, and the right to create tables there", err)
	}

	rivers, err := rivermigrate.New(e.river(), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return nil
}

func migrationsFor(d dialect) ([]*goose.Migration, error) {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, err
		}
		text, err := migrationFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		up := func(ctx context.Context, tx *sql.Tx) error {
			statements := strings.ReplaceAll(d.spelling.Replace(string(text)), "RANDOM_SECRET", rand.Text()+rand.Text())
			if d.goose == goose.DialectPostgres {
				if err := lockAltered(ctx, on(tx), statements); err != nil {
					return err
				}
			}
			return on(tx).exec(ctx, statements)
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}

// lockAltered locks the tables that a migration alters, before it does any work. An older release
// that still runs takes them in another order. Were they locked one by one, each try could
// deadlock after a long index build, and none would ever finish.
func lockAltered(ctx context.Context, q Queries, statements string) error {
	tables, err := many(ctx, q, value[string], `
		SELECT quote_ident(tablename) FROM pg_tables
		WHERE schemaname = current_schema() AND tablename = ANY (SELECT (regexp_matches($1, '(?:ALTER TABLE| ON) (\w+)', 'g'))[1])
		ORDER BY tablename`, statements)
	if err != nil || len(tables) == 0 {
		return err
	}
	return q.exec(ctx, `LOCK TABLE `+strings.Join(tables, ", "))
}
