package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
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
const roomToWrite = "_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(4000)"

var errClosed = errors.New("the database is closed")

// sqliteEngine has one writing connection and a pool of readers. Writes that
// arrive together commit together, since the sync costs more than the work.
type sqliteEngine struct {
	path           string
	writer, reads  *statements
	writes         chan *pendingWrite
	closing, ended chan struct{}
}

type pendingWrite struct {
	ctx  context.Context
	work func(context.Context, querier) error
	done chan error
	// state moves once from waiting: to started, or to withdrawn by its caller.
	state atomic.Int32
}

const (
	waiting = iota
	started
	withdrawn
)

func (w *pendingWrite) run(tx querier) error {
	if w.state.CompareAndSwap(waiting, started); w.state.Load() == withdrawn {
		return nil
	}
	// A caller that gives up must not interrupt the others' transaction.
	return w.work(context.WithoutCancel(w.ctx), tx)
}

// wait returns early only while the work has not begun, as when another process
// holds the database.
func (w *pendingWrite) wait() error {
	select {
	case err := <-w.done:
		return err
	case <-w.ctx.Done():
		if w.state.CompareAndSwap(waiting, withdrawn) {
			return w.ctx.Err()
		}
		return <-w.done
	}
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
	writer, err := sql.Open("sqlite", sqliteDSN(path,
		"_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(1)&"+roomToWrite))
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	reads, err := sql.Open("sqlite", sqliteDSN(path, "_pragma=query_only(1)"))
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers := min(max(4, runtime.GOMAXPROCS(0)), 16)
	reads.SetMaxOpenConns(readers)
	reads.SetMaxIdleConns(readers)

	e := &sqliteEngine{
		path: path, writer: &statements{db: writer}, reads: &statements{db: reads},
		writes: make(chan *pendingWrite), closing: make(chan struct{}), ended: make(chan struct{}),
	}
	go e.commitLoop()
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

func (e *sqliteEngine) reader() querier { return e.reads.pooled() }
func (e *sqliteEngine) pool() *sql.DB   { return e.writer.db }
func (e *sqliteEngine) now() time.Time  { return time.Now() }

func (e *sqliteEngine) river() riverdriver.Driver[*sql.Tx] { return riversqlite.New(e.writer.db) }

func (e *sqliteEngine) dialect() dialect {
	return dialect{goose: goose.DialectSQLite3, rowID: "INTEGER PRIMARY KEY", keyText: "TEXT", bytes: "BLOB"}
}

// lock has nothing to do: a write transaction already excludes every other.
func (e *sqliteEngine) lock(context.Context, querier, []string) error { return nil }

func (e *sqliteEngine) exclusively(ctx context.Context, work func() error) error {
	file := flock.New(e.path + ".lock")
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	return errors.Join(work(), file.Unlock())
}

// scrub empties the write-ahead log; secure_delete has zeroed the pages themselves.
func (e *sqliteEngine) scrub(ctx context.Context) error {
	return Queries{e.writer.db}.exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
}

func (e *sqliteEngine) close() error {
	select {
	case <-e.closing:
		return nil
	default:
	}
	close(e.closing)
	<-e.ended
	return errors.Join(e.reads.db.Close(), e.writer.db.Close())
}

func (e *sqliteEngine) write(ctx context.Context, work func(context.Context, querier) error) error {
	w := &pendingWrite{ctx: ctx, work: work, done: make(chan error, 1)}
	select {
	case e.writes <- w:
		return w.wait()
	case <-ctx.Done():
		return ctx.Err()
	case <-e.closing:
		return errClosed
	}
}

func (e *sqliteEngine) commitLoop() {
	defer close(e.ended)
	for {
		select {
		case <-e.closing:
			return
		case first := <-e.writes:
			group, err := e.commit(first, maxGroup)
			for _, w := range group {
				if err != nil && len(group) > 1 {
					// Nobody may fail for a neighbour's fault, so each goes again alone.
					_, alone := e.commit(w, 1)
					w.done <- alone
					continue
				}
				w.done <- err
			}
			e.writer.prepareWanted()
		}
	}
}

// commit runs first, and up to limit writes in all, in one transaction.
func (e *sqliteEngine) commit(first *pendingWrite, limit int) ([]*pendingWrite, error) {
	group := []*pendingWrite{first}
	tx, err := e.begin(first.ctx)
	if err != nil {
		return group, err
	}
	for i := 0; i < len(group); i++ {
		if err := group[i].run(e.writer.in(tx)); err != nil {
			// After a full disk SQLite has rolled back already, and says so again here.
			_ = tx.Rollback()
			return group, err
		}
		if len(group) < limit {
			select {
			case next := <-e.writes:
				group = append(group, next)
			default:
			}
		}
	}
	return group, tx.Commit()
}

// begin waits for another process's write for as long as the caller will.
func (e *sqliteEngine) begin(ctx context.Context) (*sql.Tx, error) {
	for ctx.Err() == nil {
		tx, err := e.writer.db.Begin()
		if busy, ok := errors.AsType[*sqlite.Error](err); !ok || busy.Code()&0xff != sqlite3.SQLITE_BUSY {
			return tx, err
		}
	}
	return nil, ctx.Err()
}
