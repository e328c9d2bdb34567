package store

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
)

// CopySQLite writes a SQLite database, as it is at one moment, into an empty
// file, which it does not sync. It holds up no writer. It does not migrate, so
// a new release can take the backup that comes before its upgrade.
func CopySQLite(ctx context.Context, path, into string) error {
	if err := checkExists(ctx, path); err != nil {
		return err
	}
	// SQLite would read a relative name that starts with "file:" as a URL.
	into, err := filepath.Abs(into)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", sqliteDSN(path, "mode=rw"))
	if err != nil {
		return err
	}
	// Unlike a copy of pages, this never starts again when somebody writes, and it
	// leaves out free pages.
	return errors.Join(on(db).exec(ctx, `VACUUM INTO $1`, into), db.Close())
}
