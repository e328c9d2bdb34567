package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// maxGroup bounds how many writes share one commit, and so how long the first
// of them waits for the last.
const maxGroup = 128

// roomToWrite is 8 MB of cache, and 16 MB of log between checkpoints. Providers' ids
// are random, so in a large database each row of a commit dirties a page of its own
// in each index. With the defaults, such a commit spills and then checkpoints.
// A long read, such as an export, lets the log grow; it is then cut back to 32 MB.
const roomToWrite = "_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(4000)&_pragma=journal_size_limit(32000000)"

// sqliteEngine has one writing connection and a pool of readers. Writes that
// arrive together commit together, since the sync costs more than the work.
type sqliteEngine struct {
	path          string
	writer, reads *sql.DB
	queue         *writeQueue
}

func openSQLite(_ context.Context, path string) (engine, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The file holds buyers' details, so only its owner may read a new one.
	if _, err := os.Stat(path); err != nil {
		if err := createPrivate(path); err != nil && !errors.Is(err, os.ErrExist) {
			return nil, fmt.Errorf("create the database: %w; make its folder, or set database to another path", err)
		}
	}
	// Pragmas go in the DSN so that every pooled connection has them. With less
	// than synchronous(FULL), a power cut could undo an acknowledged event.
	writer, err := openPrepared(sqliteDSN(path,
		"_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(1)&"+roomToWrite))
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	reads, err := openPrepared(sqliteDSN(path, "_pragma=query_only(1)&_pragma=cache_size(-4000)"))
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers := min(max(4, runtime.GOMAXPROCS(0)), 16)
	reads.SetMaxOpenConns(readers)
	reads.SetMaxIdleConns(readers)

	e := &sqliteEngine{path: path, writer: writer, reads: reads}
	e.queue = newQueue(1, e.commitGroup)
	return e, nil
}

func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

func sqliteDSN(path, options string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(5000)&" + options
}

func (e *sqliteEngine) reader() *sql.DB { return e.reads }
func (e *sqliteEngine) pool() *sql.DB   { return e.writer }
func (e *sqliteEngine) now() time.Time  { return time.Now() }

func (e *sqliteEngine) river() riverdriver.Driver[*sql.Tx] { return riversqlite.New(e.writer) }

func (e *sqliteEngine) dialect() dialect {
	return dialect{goose.DialectSQLite3, strings.NewReplacer(
		"ROW_ID", "INTEGER PRIMARY KEY", "ROW_KEY", "INTEGER PRIMARY KEY", "KEY_TEXT", "TEXT", "BYTES", "BLOB", "-- sqlite: ", "")}
}

func (e *sqliteEngine) subjects(names []string) (string, any) {
	// Strings cannot fail to encode.
	list, _ := json.Marshal(names)
	return selectSubjects + `json_each($1) AS asked LEFT JOIN subjects ON subject = asked.value`, string(list)
}

func (e *sqliteEngine) activations(asked []ActivationKey) (string, []any) {
	rows := make([][3]string, len(asked))
	for i, k := range asked {
		rows[i] = [3]string{hex.EncodeToString(k.Hash), k.Feature, k.Device}
	}
	// Strings cannot fail to encode.
	list, _ := json.Marshal(rows)
	return `SELECT ` + activationColumns + `
		FROM (SELECT key + 1 AS n, unhex(value ->> 0) AS hash, value ->> 1 AS feature, value ->> 2 AS device FROM json_each($1)) AS asked
		CROSS JOIN` + activationTables, []any{string(list)}
}

func (e *sqliteEngine) exclusively(ctx context.Context, work func() error) error {
	file := flock.New(e.path + ".lock")
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	return errors.Join(work(), file.Unlock())
}

// scrub empties the write-ahead log; secure_delete has zeroed the pages themselves.
func (e *sqliteEngine) scrub(ctx context.Context) error {
	return on(e.writer).exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
}

func (e *sqliteEngine) close() error {
	e.queue.close()
	return errors.Join(e.reads.Close(), e.writer.Close())
}

// Every write shares, since they take turns anyway.
func (e *sqliteEngine) write(ctx context.Context, work task) error { return submit(ctx, e.queue, work) }
func (e *sqliteEngine) share(ctx context.Context, work task) error { return submit(ctx, e.queue, work) }

func (e *sqliteEngine) commitGroup(q *writeQueue, first *pendingWrite) {
	group, err := e.commit(q, first, maxGroup)
	for _, w := range group {
		outcome := err
		if err != nil && len(group) > 1 {
			// Nobody may fail for a neighbour's fault, so each goes again alone.
			_, outcome = e.commit(q, w, 1)
		}
		w.done <- outcome
	}
}

// commit runs first, and atMost writes in all, in one transaction. It is not
// a sql.Tx, which would start a goroutine for every query.
func (e *sqliteEngine) commit(q *writeQueue, first *pendingWrite, atMost int) ([]*pendingWrite, error) {
	group, ctx := []*pendingWrite{first}, context.Background()
	conn, err := e.writer.Conn(first.ctx)
	if err != nil {
		return group, err
	}
	defer conn.Close()
	tx := sqliteWriter{sqlQuerier{conn}}
	if err := tx.begin(first.ctx); err != nil {
		return group, err
	}
	for i := 0; i < len(group) && err == nil; i++ {
		err = group[i].run(tx)
		if err == nil && i == len(group)-1 {
			group = q.fill(group, atMost)
		}
	}
	if err == nil {
		err = tx.exec(ctx, `COMMIT`)
	}
	if err != nil {
		// After a full disk SQLite has rolled back already, and says so again here.
		_ = tx.exec(ctx, `ROLLBACK`)
	}
	return group, err
}

type sqliteWriter struct{ sqlQuerier }

// begin waits for another process's write for as long as the caller will.
func (w sqliteWriter) begin(ctx context.Context) error {
	for ctx.Err() == nil {
		err := w.exec(context.WithoutCancel(ctx), `BEGIN IMMEDIATE`)
		if busy, ok := errors.AsType[*sqlite.Error](err); !ok || busy.Code()&0xff != sqlite3.SQLITE_BUSY {
			return err
		}
	}
	return ctx.Err()
}

// lock has nothing to do: a write transaction already excludes every other.
func (sqliteWriter) lock(context.Context, []string) error { return nil }

// insert does without RETURNING, for which SQLite builds a temporary table.
func (w sqliteWriter) insert(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := w.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	if n, err := result.RowsAffected(); n == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

// syncClock has nothing to do, since the database's clock is this host's.
func (*sqliteEngine) syncClock(context.Context) error { return nil }
