package store

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

const (
	// maxLookups bounds how many entitlement checks share one query.
	maxLookups = 128
	// A shared query that takes longer is given up, so that a connection that has gone
	// silent holds up few checks. Each then asks alone, for as long as its caller will wait.
	lookupTimeout = 250 * time.Millisecond
)

// lookupWorkers are few, since it is waiting for one that makes a group.
func lookupWorkers() int { return min(max(2, runtime.GOMAXPROCS(0)), 4) }

type lookup struct {
	name   string
	found  Subject
	newest int64
	done   chan error
}

// Subject outside a transaction is every entitlement check, so the calls that wait at
// the same time share one query. That begins after the call does, and so sees every
// commit that the caller can know of.
func (db *DB) Subject(ctx context.Context, name string) (s Subject, newest int64, err error) {
	l := &lookup{name: name, done: make(chan error, 1)}
	if err := db.lookups.hand(ctx, l); err != nil {
		return s, 0, err
	}
	select {
	case err := <-l.done:
		if err != nil {
			// Nobody may fail for a neighbour's fault.
			return db.Queries.Subject(ctx, name)
		}
		return l.found, l.newest, nil
	case <-ctx.Done():
		return s, 0, ctx.Err()
	}
}

func (db *DB) lookUp(q *queue[*lookup], first *lookup) {
	// Under load, this lets the requests that are ready to run join in.
	runtime.Gosched()
	group := q.fill([]*lookup{first}, maxLookups)
	names := make([]string, len(group))
	for i, l := range group {
		names[i] = l.name
	}
	found, newest, err := db.sharedSubjects(names)
	if err != nil && db.LookupFailed != nil {
		db.LookupFailed(err)
	}
	for i, l := range group {
		if err == nil {
			l.found, l.newest = found[i], newest
		}
		l.done <- err
	}
}

func (db *DB) sharedSubjects(names []string) (found []Subject, newest int64, err error) {
	defer survive(&err)
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	found, newest, err = db.Subjects(ctx, names)
	if err != nil && ctx.Err() != nil {
		// Each driver has its own words for this.
		err = fmt.Errorf("no answer in %s: %w", lookupTimeout, ctx.Err())
	}
	return found, newest, err
}
