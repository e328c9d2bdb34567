package store

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A pipeline runs one or several writes in one PostgreSQL transaction, in few round
// trips. A statement is only queued, and the queue is sent when every write needs a
// result to go on. So a group takes about as many round trips as one of its writes.
//
// The writes are coroutines: one runs at a time. The server cannot keep them apart,
// since they share a session, so their locks are also kept here.
type pipeline struct {
	conn   *pgx.Conn
	lockID func(key string) int64
	batch  pgx.Batch
	// begun is set once the server has answered.
	begun bool
	// held has the locks that the transaction holds, with the last member to want each.
	held map[string]*member
}

// A member is one write of a pipeline.
type member struct {
	*pipeline
	yield  func(struct{}) bool
	resume func() (struct{}, bool)
	// wants holds the locks that it waits for.
	wants []string
	done  bool
	err   error
}

var (
	errAborted = errors.New("the transaction has failed")
	errStuck   = errors.New("the writes of a group wait for each other")
)

func (p *pipeline) commit(ctx context.Context, runs []func(writer) error) error {
	live := make([]*member, len(runs))
	for i, run := range runs {
		m := &member{pipeline: p}
		var stop func()
		m.resume, stop = iter.Pull(func(yield func(struct{}) bool) {
			m.yield = yield
			m.err, m.done = run(m), true
		})
		defer stop()
		live[i] = m
	}
	for len(live) > 0 {
		asking := false
		for _, m := range live {
			if m.wants == nil {
				if m.resume(); m.err != nil {
					return m.err
				}
				asking = asking || !m.done && m.wants == nil
			}
		}
		live = slices.DeleteFunc(live, func(m *member) bool { return m.done })
		var err error
		if asking {
			err = p.send(ctx)
		} else if len(live) > 0 {
			err = p.grant(live)
		}
		if err != nil {
			return err
		}
	}
	// A connection that has died unnoticed must not leave it in doubt whether it committed.
	if !p.begun {
		if err := p.send(ctx); err != nil {
			return err
		}
	}
	p.batch.Queue(`COMMIT`)
	return p.send(ctx)
}

func (p *pipeline) send(ctx context.Context) error {
	ctx, end := boundCall(ctx)
	defer end()
	batch := p.batch
	p.batch = pgx.Batch{}
	err := p.conn.SendBatch(ctx, &batch).Close()
	p.begun = p.begun || err == nil
	return err
}

// grant is called when every member waits for locks. They are taken from the server
// together and in order, as one large write would take them, so that groups wait for
// each other instead of deadlocking.
func (p *pipeline) grant(waiting []*member) error {
	var keys []string
	granted := false
	for _, m := range waiting {
		if slices.ContainsFunc(m.wants, func(key string) bool { h := p.held[key]; return h != nil && h != m && !h.done }) {
			continue
		}
		for _, key := range m.wants {
			if p.held[key] == nil {
				keys = append(keys, key)
			}
			p.held[key] = m
		}
		m.wants, granted = nil, true
	}
	if !granted {
		return errStuck
	}
	slices.Sort(keys)
	ids := make([]int64, len(keys))
	for i, key := range keys {
		ids[i] = p.lockID(key)
	}
	if len(ids) > 0 {
		p.batch.Queue(`SELECT count(pg_advisory_xact_lock(id)) FROM unnest($1::bigint[]) AS id`, ids)
	}
	return nil
}

func (m *member) wait() error {
	if !m.yield(struct{}{}) {
		return errAborted
	}
	return nil
}

func (m *member) lock(_ context.Context, keys []string) error {
	m.wants = keys
	return m.wait()
}

func (m *member) exec(_ context.Context, query string, args ...any) error {
	m.batch.Queue(query, args...)
	return nil
}

func (m *member) count(_ context.Context, query string, args ...any) (n int64, err error) {
	m.batch.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error {
		n = tag.RowsAffected()
		return nil
	})
	err = m.wait()
	return n, err
}

func (m *member) each(_ context.Context, next func() []any, query string, args ...any) error {
	m.batch.Queue(query, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := rows.Scan(next()...); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	return m.wait()
}

func (m *member) insert(ctx context.Context, query string, args ...any) (int64, error) {
	return optional(ctx, Queries{m}, func(id *int64) []any { return []any{id} }, query+" RETURNING id", args...)
}
