package store

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

const (
	// maxLookups bounds how many calls share one query.
	maxLookups = 128
	// A shared query that takes longer is given up, so that a connection that has gone
	// silent holds up few checks. Each then asks alone, for as long as its caller will wait.
	lookupTimeout = 250 * time.Millisecond
)

// lookupWorkers are few, since it is waiting for one that makes a group.
func lookupWorkers() int { return min(max(2, runtime.GOMAXPROCS(0)), 4) }

// lookups lets the calls that wait at the same time share one query. That begins after
// the call does, and so sees every commit that the caller can know of.
type lookups[K, V any] struct {
	*queue[*lookup[K, V]]
	db *DB
	// all answers in the order asked.
	all func(context.Context, []K) ([]V, error)
}

type lookup[K, V any] struct {
	asked K
	found V
	done  chan error
}

func newLookups[K, V any](db *DB, all func(context.Context, []K) ([]V, error)) *lookups[K, V] {
	l := &lookups[K, V]{db: db, all: all}
	l.queue = newQueue(lookupWorkers(), l.serve)
	return l
}

// find calls alone where the shared query fails, since nobody may fail for a neighbour's fault.
func (l *lookups[K, V]) find(ctx context.Context, asked K, alone func() (V, error)) (found V, err error) {
	one := &lookup[K, V]{asked: asked, done: make(chan error, 1)}
	if err := l.hand(ctx, one); err != nil {
		return found, err
	}
	select {
	case err := <-one.done:
		if err != nil {
			return alone()
		}
		return one.found, nil
	case <-ctx.Done():
		return found, ctx.Err()
	}
}

func (l *lookups[K, V]) serve(q *queue[*lookup[K, V]], first *lookup[K, V]) {
	// Under load, this lets the requests that are ready to run join in.
	runtime.Gosched()
	group := q.fill([]*lookup[K, V]{first}, maxLookups)
	asked := make([]K, len(group))
	for i, one := range group {
		asked[i] = one.asked
	}
	found, err := l.query(asked)
	if err != nil && l.db.LookupFailed != nil {
		l.db.LookupFailed(err)
	}
	for i, one := range group {
		if err == nil {
			one.found = found[i]
		}
		one.done <- err
	}
}

func (l *lookups[K, V]) query(asked []K) (found []V, err error) {
	defer survive(&err)
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	found, err = l.all(ctx, asked)
	if err != nil && ctx.Err() != nil {
		// Each driver has its own words for this.
		err = fmt.Errorf("no answer in %s: %w", lookupTimeout, ctx.Err())
	}
	return found, err
}

// check is what an entitlement check reads.
type check struct {
	Subject
	newest int64
}

// Subject outside a transaction is every entitlement check, so those share a query.
func (db *DB) Subject(ctx context.Context, name string) (Subject, int64, error) {
	c, err := db.checks.find(ctx, name, func() (c check, err error) {
		c.Subject, c.newest, err = db.Queries.Subject(ctx, name)
		return c, err
	})
	return c.Subject, c.newest, err
}

func (db *DB) checkAll(ctx context.Context, names []string) ([]check, error) {
	subjects, newest, err := db.Subjects(ctx, names)
	checks := make([]check, len(subjects))
	for i, s := range subjects {
		checks[i] = check{s, newest}
	}
	return checks, err
}
