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
	if _, err := ours.Up(ctx); err != nil {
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
			return on(tx).exec(ctx, strings.ReplaceAll(d.spelling.Replace(string(text)), "RANDOM_SECRET", rand.Text()+rand.Text()))
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}
