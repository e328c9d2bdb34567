package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"
)

// Load copies a snapshot into this database, which must be PostgreSQL and hold no
// data. It is one transaction, so a failure leaves the tables empty. River's are
// not copied: what is due is in our own, and gets a new job.
func (db *DB) Load(ctx context.Context, s *Snapshot, progress func(Table)) error {
	if _, ok := db.engine.(*postgresEngine); !ok {
		return errors.New("only PostgreSQL can take a clone")
	}
	// This comes before any lock, so that a database in use is refused undisturbed.
	if err := checkEmpty(ctx, db.Queries, s.Tables); err != nil {
		return err
	}
	conn, err := db.engine.pool().Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	// A failed rollback closes the connection, which rolls back too.
	defer func() { _ = tx.Rollback() }()

	for _, t := range s.Tables {
		if _, err := tx.ExecContext(ctx, `LOCK TABLE `+t.Name+` IN EXCLUSIVE MODE`); err != nil {
			return err
		}
	}
	if err := checkEmpty(ctx, on(tx), s.Tables); err != nil {
		return err
	}
	// The target's own have sealed nothing yet.
	if _, err := tx.ExecContext(ctx, `DELETE FROM `+secretsTable); err != nil {
		return err
	}
	for _, t := range s.Tables {
		progress(t)
		err := copyRows(ctx, conn, t, s.Rows(ctx, t))
		if err == nil {
			err = finishTable(ctx, on(tx), t, s.Counts[t.Name])
		}
		if err != nil {
			return fmt.Errorf("copy %s: %w; nothing was kept, so the clone can be run again", t.Name, err)
		}
	}
	return tx.Commit()
}

func checkEmpty(ctx context.Context, q Queries, tables []Table) error {
	for _, t := range tables {
		used, err := one(ctx, q, value[bool], `SELECT EXISTS (SELECT FROM `+t.Name+`)`)
		if err != nil {
			return err
		}
		if used && t.Name != secretsTable {
			return fmt.Errorf("the target already holds data, in %s; clone into a new database or schema, before any other command uses it", t.Name)
		}
	}
	return nil
}

// copyRows streams rows with COPY, in the transaction that conn has open. The
// driver sends them in batches.
func copyRows(ctx context.Context, conn *sql.Conn, t Table, rows iter.Seq2[[]any, error]) error {
	next, stop := iter.Pull2(rows)
	defer stop()
	return conn.Raw(func(driver any) error {
		_, err := pgxConn(driver).CopyFrom(ctx, pgx.Identifier{t.Name}, t.columnNames(),
			pgx.CopyFromFunc(func() ([]any, error) {
				row, err, _ := next()
				return row, err
			}))
		return err
	})
}

// finishTable verifies a table, and readies it for new rows and for the planner.
func finishTable(ctx context.Context, q Queries, t Table, want int64) error {
	got, err := countRows(ctx, q, t)
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("%d of its %d rows arrived", got, want)
	}
	for _, c := range t.Columns {
		if c.Type != RowIDColumn {
			continue
		}
		err := q.exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), coalesce(max(`+c.Name+`), 0) + 1, false) FROM `+t.Name, t.Name, c.Name)
		if err != nil {
			return err
		}
	}
	return q.exec(ctx, `ANALYZE `+t.Name)
}
