package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
)

// OpenExisting is Open for those who copy a database. A mistyped setting must
// not give them a new, empty one.
func OpenExisting(ctx context.Context, database string) (*DB, error) {
	if err := checkExists(ctx, database); err != nil {
		return nil, err
	}
	return Open(ctx, database, nil)
}

func checkExists(ctx context.Context, database string) error {
	e, err := openUnmigrated(ctx, database)
	if err != nil {
		return err
	}
	return e.close()
}

// openUnmigrated opens a database that already has Paidup's tables, as it is.
func openUnmigrated(ctx context.Context, database string) (engine, error) {
	const remedy = "check the database setting"
	open := openPostgres
	if !IsPostgres(database) {
		if _, err := os.Stat(database); err != nil {
			return nil, fmt.Errorf("find the database: %w; %s", err, remedy)
		}
		open = openSQLite
	}
	e, err := open(ctx, database)
	if err != nil {
		return nil, err
	}
	_, err = schemaVersion(ctx, on(e.reader()))
	if err != nil {
		err = fmt.Errorf("find Paidup's tables in the database: %w; %s", err, remedy)
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

func schemaVersion(ctx context.Context, q Queries) (int64, error) {
	return one(ctx, q, value[int64], `SELECT max(version_id) FROM paidup_migrations`)
}

// Snapshot is all of Paidup's data at one moment.
type Snapshot struct {
	// Schema is the number of the last migration.
	Schema int64
	Tables []Table
	// Counts has the number of rows in each table.
	Counts map[string]int64

	tx *sql.Tx
}

// Snapshot runs work on a snapshot, which holds up no writer.
func (db *DB) Snapshot(ctx context.Context, work func(*Snapshot) error) error {
	tables, err := ownTables(ctx)
	if err != nil {
		return err
	}
	tx, err := db.beginSnapshot(ctx)
	if err != nil {
		return err
	}
	// Nothing was written, so nothing can fail to be undone.
	defer func() { _ = tx.Rollback() }()

	s := &Snapshot{Tables: tables, Counts: map[string]int64{}, tx: tx}
	s.Schema, err = schemaVersion(ctx, on(tx))
	for i := 0; i < len(tables) && err == nil; i++ {
		s.Counts[tables[i].Name], err = countRows(ctx, on(tx), tables[i])
	}
	if err != nil {
		return err
	}
	return work(s)
}

func (db *DB) beginSnapshot(ctx context.Context) (*sql.Tx, error) {
	postgres, ok := db.engine.(*postgresEngine)
	if !ok {
		return db.engine.(*sqliteEngine).reads.BeginTx(ctx, nil)
	}
	// Whoever takes the rows may be slow, as a pager or an upload is.
	return postgres.beginIdle(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func countRows(ctx context.Context, q Queries, t Table) (int64, error) {
	return one(ctx, q, value[int64], `SELECT count(*) FROM `+t.Name)
}

// Rows streams a table in the order of its key. A row has a value for each
// column, which is nil for NULL.
func (s *Snapshot) Rows(ctx context.Context, t Table) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		rows, err := s.tx.QueryContext(ctx, `SELECT `+strings.Join(t.columnNames(), ", ")+` FROM `+t.Name+` ORDER BY `+t.key)
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			row, into := make([]any, len(t.Columns)), make([]any, len(t.Columns))
			for i, c := range t.Columns {
				into[i] = c.scanInto(&row[i])
			}
			if err := rows.Scan(into...); !yield(row, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// scanInto gives a value its column's Go type, whichever the driver chose.
func (c Column) scanInto(value *any) sql.Scanner {
	return scanner(func(src any) (err error) {
		switch {
		case src == nil:
		case c.Type == BytesColumn:
			var bytes []byte
			// An empty payload is not a missing one.
			bytes, err = convert[[]byte](src)
			if bytes == nil {
				bytes = []byte{}
			}
			*value = bytes
		case c.Type == TextColumn || c.Type == JSONColumn:
			*value, err = convert[string](src)
		default:
			*value, err = convert[int64](src)
		}
		return err
	})
}

func convert[T any](src any) (v T, err error) {
	err = orZero(&v).Scan(src)
	return v, err
}
