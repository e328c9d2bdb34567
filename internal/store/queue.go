package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

var errClosed = errors.New("the database is closed")

// A queue holds the writes that wait to share a commit.
type queue struct {
	writes  chan *pendingWrite
	closing chan struct{}
	// committers are the goroutines that take from it.
	committers sync.WaitGroup
	once       sync.Once
}

type pendingWrite struct {
	ctx  context.Context
	work task
	done chan error
	// state moves once from waiting: to started, or to withdrawn by its caller.
	state atomic.Int32
}

const (
	waiting = iota
	started
	withdrawn
)

// newQueue starts committers. Each is handed a write, may take more, and must
// tell each of them its outcome.
func newQueue(committers int, commit func(q *queue, first *pendingWrite)) *queue {
	q := &queue{writes: make(chan *pendingWrite), closing: make(chan struct{})}
	for range committers {
		q.committers.Go(func() {
			for {
				select {
				case <-q.closing:
					return
				case first := <-q.writes:
					commit(q, first)
				}
			}
		})
	}
	return q
}

// close waits for the commits in progress.
func (q *queue) close() {
	q.once.Do(func() { close(q.closing) })
	q.committers.Wait()
}

// submit returns early only while the work has not begun, as when another process
// holds the database.
func (q *queue) submit(ctx context.Context, work task) error {
	w := &pendingWrite{ctx: ctx, work: work, done: make(chan error, 1)}
	select {
	case q.writes <- w:
	case <-ctx.Done():
		return ctx.Err()
	case <-q.closing:
		return errClosed
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		if w.state.CompareAndSwap(waiting, withdrawn) {
			return ctx.Err()
		}
		return <-w.done
	}
}

// fill adds the writes that are waiting now to a group, up to a limit.
func (q *queue) fill(group []*pendingWrite, limit int) []*pendingWrite {
	for len(group) < limit {
		select {
		case next := <-q.writes:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

func (w *pendingWrite) run(tx writer) error {
	if w.state.CompareAndSwap(waiting, started); w.state.Load() == withdrawn {
		return nil
	}
	// A caller that gives up must not interrupt the others' transaction.
	return w.work(context.WithoutCancel(w.ctx), tx)
}
