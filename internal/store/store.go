// Package store holds Paidup's SQL and migrations. One code path serves SQLite
// and PostgreSQL; what differs between them is behind the interface engine.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// ErrNotFound reports that no row has the key asked for.
var ErrNotFound = errors.New("not found")

// engine is what differs between the databases.
type engine interface {
	// reader runs statements outside a transaction.
	reader() *sql.DB
	// pool takes writes that go around Write: migrations, and River's own.
	pool() *sql.DB
	// write runs work in a transaction, and share in one that others may have too.
	write(ctx context.Context, work task) error
	share(ctx context.Context, work task) error
	// exclusively runs work while no other process does.
	exclusively(ctx context.Context, work func() error) error
	// scrub overwrites what deleted data it can.
	scrub(ctx context.Context) error
	// subjects returns the statement that looks up many subjects, and its argument.
	subjects(names []string) (query string, arg any)
	// activations does the same for many activations.
	activations(asked []ActivationKey) (query string, args []any)
	now() time.Time
	syncClock(ctx context.Context) error
	dialect() dialect
	river() riverdriver.Driver[*sql.Tx]
	close() error
}

// DB is an open database. Its queries see everything that has been committed.
type DB struct {
	Queries
	// LookupFailed, if it is set before the first check, is told of each shared query that fails.
	LookupFailed func(error)

	engine      engine
	now         func() time.Time
	ahead       atomic.Int64
	news        news
	checks      *lookups[string, check]
	activations *lookups[ActivationKey, Activation]
}

// IsPostgres reports whether a database setting is a PostgreSQL URL, and not
// the path of a SQLite file.
func IsPostgres(database string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(database), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// Open opens a SQLite file or a PostgreSQL URL and brings its schema up to
// date. A nil now means the database's own clock.
func Open(ctx context.Context, database string, now func() time.Time) (*DB, error) {
	open := openSQLite
	if IsPostgres(database) {
		open = openPostgres
	}
	e, err := open(ctx, database)
	if err != nil {
		return nil, err
	}
	if err := e.exclusively(ctx, func() error { return migrate(ctx, e) }); err != nil {
		return nil, errors.Join(err, e.close())
	}
	if now == nil {
		now = e.now
	}
	db := &DB{Queries: on(e.reader()), engine: e, now: now}
	if _, err := db.ReadClock(ctx); err != nil {
		return nil, errors.Join(err, e.close())
	}
	db.checks = newLookups(db, db.checkAll)
	db.activations = newLookups(db, func(ctx context.Context, asked []ActivationKey) ([]Activation, error) {
		return db.activationsIn(ctx, db.Queries, asked)
	})
	return db, nil
}

// Close waits for the write in progress and closes the database.
func (db *DB) Close() error {
	db.checks.close()
	db.activations.close()
	return db.engine.close()
}

// Now is the database's clock, which all replicas share, at the precision that
// is stored. The emulator may have moved it on.
func (db *DB) Now() time.Time { return db.RealNow().Add(db.Ahead()) }

// RealNow is Now as if time had never been moved.
func (db *DB) RealNow() time.Time { return db.now().UTC().Truncate(time.Microsecond) }

// SyncClock asks the database for its time, which Now otherwise follows up to a minute late.
func (db *DB) SyncClock(ctx context.Context) error {
	if _, err := db.ReadClock(ctx); err != nil {
		return err
	}
	return db.engine.syncClock(ctx)
}

// River returns the driver for the job queue in this database.
func (db *DB) River() riverdriver.Driver[*sql.Tx] { return db.engine.river() }

// DropJob deletes a job unless its state has changed. River's client will not delete a running one.
func (db *DB) DropJob(ctx context.Context, id int64, state rivertype.JobState) error {
	return on(db.engine.pool()).exec(ctx, `DELETE FROM river_job WHERE id = $1 AND state = $2`, id, string(state))
}

// Scrub removes the traces of deleted data from the database's files, as far as
// the database allows.
func (db *DB) Scrub(ctx context.Context) error { return db.engine.scrub(ctx) }

// DryRun is Write with a rollback in place of the commit.
func (db *DB) DryRun(ctx context.Context, work func(context.Context, *Tx) error) error {
	err := db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := work(ctx, tx); err != nil {
			return err
		}
		// This sends the statements that were held back, which may yet fail.
		_, err := tx.count(ctx, `SELECT 1`)
		return cmp.Or(err, errDryRun)
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

var errDryRun = errors.New("dry run")

// Tx is a write transaction.
type Tx struct {
	Queries
	// Now and RealNow are read once, so that everything in the transaction agrees on them.
	Now, RealNow time.Time
	writer       writer
	// news is set by the statements that somebody may be waiting for.
	news bool
}

// Write runs work in a transaction, and returns nil only after a durable commit.
//
// Work may run more than once, after a deadlock or when it shared a commit with
// work that failed, so it must start from nothing each time and have no effect
// outside the transaction. It must use the context that it is given.
func (db *DB) Write(ctx context.Context, work func(context.Context, *Tx) error) error {
	return db.transact(ctx, db.engine.write, work)
}

// Share is Write for short work that comes in floods, which it commits together with
// its like. Such work may see what its neighbours have half done, so it must lock all
// that it reads in order to write. It must also be harmless to commit twice, since a
// group whose commit gets no answer runs again.
func (db *DB) Share(ctx context.Context, work func(context.Context, *Tx) error) error {
	return db.transact(ctx, db.engine.share, work)
}

// A task is the work of one write.
type task func(context.Context, writer) error

func (db *DB) transact(ctx context.Context, run func(context.Context, task) error, work func(context.Context, *Tx) error) error {
	var tx *Tx
	err := run(ctx, func(ctx context.Context, w writer) (err error) {
		defer survive(&err)
		now := db.RealNow()
		tx = &Tx{Queries: Queries{w}, Now: now.Add(db.Ahead()), RealNow: now, writer: w}
		return work(ctx, tx)
	})
	if err == nil && tx.news {
		db.news.announce()
	}
	return err
}

// survive, when deferred, turns a panic into an error. One bad event must not take down
// the process, or its neighbours in a shared commit.
func survive(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("a bug in Paidup, please report it: panic in a transaction: %v", p)
	}
}

// Lock takes the named locks, in order of name, until the transaction ends. A name
// needs no row, so an object can be locked before it exists. The locks are held
// by the time that the next statement runs, and perhaps no sooner.
func (tx *Tx) Lock(ctx context.Context, keys ...string) error {
	if len(keys) == 0 {
		return nil
	}
	return tx.writer.lock(ctx, slices.Sorted(slices.Values(keys)))
}
