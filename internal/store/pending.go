package store

import (
	"context"
	"sync/atomic"
)

// A pendingWrite waits to share a commit.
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

type writeQueue = queue[*pendingWrite]

// submit returns early only while the work has not begun, as when another process
// holds the database.
func submit(ctx context.Context, q *writeQueue, work task) error {
	w := &pendingWrite{ctx: ctx, work: work, done: make(chan error, 1)}
	if err := q.hand(ctx, w); err != nil {
		return err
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

func (w *pendingWrite) run(tx writer) error {
	if w.state.CompareAndSwap(waiting, started); w.state.Load() == withdrawn {
		return nil
	}
	// A caller that gives up must not interrupt the others' transaction.
	return w.work(context.WithoutCancel(w.ctx), tx)
}
