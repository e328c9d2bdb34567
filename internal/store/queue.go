package store

import (
	"context"
	"errors"
	"sync"
)

var errClosed = errors.New("the database is closed")

// A queue holds the callers that wait to share a commit, or a query. It has no goroutine
// of its own, since waking one takes longer than a statement: whoever gets a turn serves the others.
type queue[T any] struct {
	waiting chan T
	turns   chan struct{}
	// serve is given one item, may take more, and must answer them all.
	serve  func(q *queue[T], first T)
	closed chan struct{}
	// close waits for the work in progress.
	close func()
}

// newQueue returns a queue that serves so many groups at once.
func newQueue[T any](atOnce int, serve func(q *queue[T], first T)) *queue[T] {
	q := &queue[T]{waiting: make(chan T), turns: make(chan struct{}, atOnce), serve: serve, closed: make(chan struct{})}
	q.close = sync.OnceFunc(func() {
		close(q.closed)
		for range atOnce {
			q.turns <- struct{}{}
		}
	})
	return q
}

// hand returns once the item has been served, or another caller has taken it.
func (q *queue[T]) hand(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case q.turns <- struct{}{}:
		defer func() { <-q.turns }()
		q.serve(q, item)
		return nil
	case q.waiting <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-q.closed:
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
