package store

import (
	"context"
	"errors"
	"sync"
)

var errClosed = errors.New("the database is closed")

// A queue holds the callers that wait to share a commit, or a query.
type queue[T any] struct {
	waiting chan T
	// open ends when the queue is closed.
	open    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// newQueue starts workers. Each is handed one item, may take more, and must answer them all.
func newQueue[T any](workers int, serve func(q *queue[T], first T)) *queue[T] {
	q := &queue[T]{waiting: make(chan T)}
	q.open, q.stop = context.WithCancel(context.Background())
	for range workers {
		q.workers.Go(func() {
			for {
				select {
				case <-q.open.Done():
					return
				case first := <-q.waiting:
					serve(q, first)
				}
			}
		})
	}
	return q
}

// close waits for the work in progress.
func (q *queue[T]) close() {
	q.stop()
	q.workers.Wait()
}

// hand returns once a worker has the item.
func (q *queue[T]) hand(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case q.waiting <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-q.open.Done():
		return errClosed
	}
}

// fill adds the items that are waiting now to a group, up to a limit.
func (q *queue[T]) fill(group []T, atMost int) []T {
	for len(group) < atMost {
		select {
		case next := <-q.waiting:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}
