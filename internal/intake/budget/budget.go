// Package budget rations a connection's calls to its provider. The allowance is
// kept in the database, so all replicas and commands share it.
package budget

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

// Priority says how much of the allowance a call may use. What a lower priority
// must leave is there at once for a higher one.
type Priority int

const (
	// Fresh is for reads that follow a webhook or a deadline.
	Fresh Priority = iota
	// Background is for reconciliation.
	Background
	// Buyer is for calls that a person is waiting for. They go first.
	Buyer
)

type priorityKey struct{}

// WithPriority sets the priority of the calls made with a context.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

// ErrSpent reports that a call must wait. It is no failure of the provider's.
var ErrSpent = errors.New("the connection's allowance of provider calls is used up for the moment")

// longestWait is more than any Retry-After that is obeyed.
const longestWait = 2 * time.Hour

// Budget is a token bucket, stored as the time at which it is full again.
type Budget struct {
	db         *store.DB
	connection string
	burst      int
	interval   time.Duration
}

// New returns a budget that admits at most perMinute calls in any minute.
func New(db *store.DB, connection string, perMinute int) *Budget {
	// A full bucket and a minute's refill together must stay within the limit.
	burst := max(1, perMinute/5)
	interval := time.Minute / time.Duration(perMinute-burst+1)
	// Rounded up to the precision that is stored, so that rounding never gains a call.
	interval = (interval + time.Microsecond - 1).Truncate(time.Microsecond)
	return &Budget{db: db, connection: connection, burst: burst, interval: interval}
}

// load forgets a wait that only a clock far ahead can have written.
func (b *Budget) load(ctx context.Context, q store.Queries) (store.Budget, error) {
	state, err := q.Budget(ctx, b.connection)
	if horizon := b.db.Now().Add(longestWait); state.FullAt.After(horizon) || state.BlockedUntil.After(horizon) {
		state = store.Budget{}
	}
	return state, err
}

// opensAt is the earliest time for a call of the context's priority.
func (b *Budget) opensAt(ctx context.Context, state store.Budget) time.Time {
	share := b.burst - b.burst/5
	switch ctx.Value(priorityKey{}) {
	case Buyer:
		share = b.burst
	case Background:
		share = max(1, b.burst/2)
	}
	opens := state.FullAt.Add(-time.Duration(share-1) * b.interval)
	if state.BlockedUntil.After(opens) {
		return state.BlockedUntil
	}
	return opens
}

// OpensAt returns the earliest time at which a call would be admitted.
func (b *Budget) OpensAt(ctx context.Context) (time.Time, error) {
	state, err := b.load(ctx, b.db.Queries)
	return b.opensAt(ctx, state), err
}

// buyerWait is how long a buyer's call waits for its turn before it is refused.
const buyerWait = 2 * time.Second

// Admit spends one call, or returns ErrSpent. Only a buyer's call waits: all
// others are asked for again by their worker.
func (b *Budget) Admit(ctx context.Context) error {
	if paid, ok := ctx.Value(prepaidKey{}).(*atomic.Int64); ok && paid.Add(-1) >= 0 {
		return nil
	}
	err := b.spend(ctx)
	if !errors.Is(err, ErrSpent) || ctx.Value(priorityKey{}) != Buyer {
		return err
	}
	opens, err := b.OpensAt(ctx)
	wait := opens.Sub(b.db.Now())
	if err != nil || wait > buyerWait {
		return cmp.Or(err, ErrSpent)
	}
	select {
	case <-time.After(wait):
		return b.spend(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

type prepaidKey struct{}

// Prepay spends up to n calls in one commit, and returns how many it could. That
// many calls made with the returned context are then admitted without a commit each.
func (b *Budget) Prepay(ctx context.Context, n int) (context.Context, int, error) {
	n, err := b.spendUpTo(ctx, n, func(state store.Budget) time.Time { return b.opensAt(ctx, state) })
	var paid atomic.Int64
	paid.Store(int64(n))
	return context.WithValue(ctx, prepaidKey{}, &paid), n, err
}

// Overdraw spends one call whether or not there is one left, unless the provider
// has asked for a pause. Later calls wait that much longer.
func (b *Budget) Overdraw(ctx context.Context) error {
	return b.spendFrom(ctx, func(state store.Budget) time.Time { return state.BlockedUntil })
}

func (b *Budget) spend(ctx context.Context) error {
	return b.spendFrom(ctx, func(state store.Budget) time.Time { return b.opensAt(ctx, state) })
}

func (b *Budget) spendFrom(ctx context.Context, opensAt func(store.Budget) time.Time) error {
	n, err := b.spendUpTo(ctx, 1, opensAt)
	if err == nil && n == 0 {
		return ErrSpent
	}
	return err
}

func (b *Budget) spendUpTo(ctx context.Context, atMost int, opensAt func(store.Budget) time.Time) (n int, err error) {
	err = b.update(ctx, func(state *store.Budget, now time.Time) bool {
		for n = 0; n < atMost && !opensAt(*state).After(now); n++ {
			if state.FullAt.Before(now) {
				state.FullAt = now
			}
			state.FullAt = state.FullAt.Add(b.interval)
		}
		return n > 0
	})
	return n, err
}

// Block stops all calls for as long as the provider asked.
func (b *Budget) Block(ctx context.Context, wait time.Duration) error {
	return b.update(ctx, func(state *store.Budget, now time.Time) bool {
		until := now.Add(wait)
		longer := until.After(state.BlockedUntil)
		state.BlockedUntil = until
		return longer
	})
}

func (b *Budget) update(ctx context.Context, change func(*store.Budget, time.Time) (save bool)) error {
	return b.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.Lock(ctx, b.connection+" budget"); err != nil {
			return err
		}
		state, err := b.load(ctx, tx.Queries)
		if err != nil || !change(&state, b.db.Now()) {
			return err
		}
		return tx.SaveBudget(ctx, b.connection, state)
	})
}
