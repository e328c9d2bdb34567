// Package archive takes the seller's data out of Paidup: as a backup, as an
// export, or into another database. None of them holds up a running server.
package archive

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/paidup-dev/paidup/internal/store"
)

// Backup copies a SQLite database into a new file, as CreateFile makes it.
func Backup(ctx context.Context, database, path string) error {
	if store.IsPostgres(database) {
		return errors.New("backup copies a SQLite file, and this database is PostgreSQL; use pg_dump, as docs/operations/data.md shows")
	}
	return CreateFile(path, func(f *os.File) error { return store.CopySQLite(ctx, database, f.Name()) })
}

// Clone copies a SQLite database into a PostgreSQL one that holds no data, and
// returns the number of rows in each table. It reports each table as it begins.
func Clone(ctx context.Context, from, to string, progress func(table string, rows int64)) (counts map[string]int64, err error) {
	if store.IsPostgres(from) {
		return nil, errors.New("clone moves a SQLite database, and this one is PostgreSQL already; use pg_dump and pg_restore, as docs/operations/data.md shows")
	}
	if !store.IsPostgres(to) {
		return nil, errors.New("the target is not PostgreSQL; write postgres://user:password@host:5432/name")
	}
	err = withSnapshot(ctx, from, func(s *store.Snapshot) error {
		target, err := store.Open(ctx, to, nil)
		if err != nil {
			return fmt.Errorf("open the target: %w", err)
		}
		defer target.Close()
		counts = s.Counts
		return target.Load(ctx, s, func(t store.Table) { progress(t.Name, counts[t.Name]) })
	})
	return counts, err
}

func withSnapshot(ctx context.Context, database string, work func(*store.Snapshot) error) error {
	db, err := store.OpenExisting(ctx, database)
	if err != nil {
		return err
	}
	return errors.Join(db.Snapshot(ctx, work), db.Close())
}
