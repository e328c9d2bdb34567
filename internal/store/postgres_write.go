package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// writeTries covers deadlocks, and pooled connections that a restart closed.
	writeTries = 4
	// With two committers, one group does its work while the other waits for the server.
	postgresCommitters = 2
	// maxPostgresGroup keeps a group's locks within the server's default allowance.
	maxPostgresGroup = 32
	// A group that waits for a lock, or for the server, soon breaks up, so that
	// only the write that has to goes on waiting.
	groupLockTimeout = `SET LOCAL lock_timeout = '200ms'`
	groupTimeout     = 3 * time.Second
)

// errAlone sends the writes of a group that failed back to their callers.
var errAlone = errors.New("the write must run alone")

func (e *postgresEngine) share(ctx context.Context, work task) error {
	if err := submit(ctx, e.queue, work); !errors.Is(err, errAlone) {
		return err
	}
	return e.write(ctx, work)
}

func (e *postgresEngine) commitGroup(q *writeQueue, first *pendingWrite) {
	group := q.fill([]*pendingWrite{first}, maxPostgresGroup)
	runs := make([]func(writer) error, len(group))
	for i, w := range group {
		runs[i] = w.run
	}
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	var outcome error
	if _, err := e.transact(ctx, runs, groupLockTimeout); err != nil {
		// Nobody may fail for a neighbour's fault.
		outcome = errAlone
	}
	for _, w := range group {
		w.done <- outcome
	}
}

func (e *postgresEngine) write(ctx context.Context, work task) (err error) {
	run := func(w writer) error { return work(ctx, w) }
	for range writeTries {
		var again bool
		again, err = e.transact(ctx, []func(writer) error{run})
		if !again || ctx.Err() != nil {
			break
		}
	}
	return err
}

// transact commits the runs together. again reports a failure that left nothing
// behind, and that another try may not meet.
func (e *postgresEngine) transact(ctx context.Context, runs []func(writer) error, settings ...string) (again bool, err error) {
	if time.Since(e.clock.Load().local) > clockSyncPeriod {
		// The last reading serves until this succeeds.
		_ = e.syncClock(ctx)
	}
	conn, err := e.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		p := &pipeline{conn: pgxConn(raw), lockID: e.lockID, held: map[string]*member{}}
		// Each statement must see what the last holder of a lock committed, whatever
		// isolation the server has as its default.
		for _, statement := range append([]string{`BEGIN ISOLATION LEVEL READ COMMITTED`}, settings...) {
			p.batch.Queue(statement)
		}
		if e.pooled {
			p.batch.Queue(e.settings)
		}
		err := p.commit(ctx, runs)
		again = isDeadlock(err) || err != nil && !p.begun && p.conn.IsClosed()
		if p.conn.PgConn().TxStatus() != 'I' {
			if _, failed := p.conn.Exec(ctx, `ROLLBACK`); failed != nil {
				// Closing rolls back too.
				_ = p.conn.Close(ctx)
			}
		}
		return err
	})
	return again, err
}

func isDeadlock(err error) bool {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return refused && refusal.Code == "40P01"
}
