// Package circuit leaves a service alone while it is down: a push target, or the mail
// service. Its state is in the database, so that all replicas hold back together.
package circuit

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// A service that is down is tried at most this long apart, unless it asks for longer.
const maxProbeGap = time.Minute

// Breaker is the circuit breaker of one service.
type Breaker struct {
	// Name is the key of its stored state.
	Name string
	// DownAfter failures in a row mean that the service is down.
	DownAfter int
}

// Result is how one call went, or several that were made together.
type Result struct {
	Failures int
	// Succeeded says that one call did, which outweighs any failures beside it.
	Succeeded bool
	// MessageAtFault says that the service may be well. The failures count, but other
	// messages wait only if the service asks.
	MessageAtFault bool
	// RetryAfter is the pause that the service asked for.
	RetryAfter time.Duration
}

// State returns the stored state, and whether calls must wait.
func (b Breaker) State(ctx context.Context, db *store.DB) (c store.Circuit, paused bool, err error) {
	c, err = db.Circuit(ctx, b.Name)
	return c, c.PausedUntil.After(db.Now()), err
}

// Down reports whether the service is down, so that calls should only probe it.
func (b Breaker) Down(c store.Circuit) bool { return c.Failures >= b.DownAfter }

// Record stores and returns the state after a result.
func (b Breaker) Record(ctx context.Context, tx *store.Tx, before store.Circuit, r Result) (store.Circuit, error) {
	var c store.Circuit
	if !r.Succeeded {
		// However many failed together, the first probe comes soon.
		c.Failures = min(before.Failures+r.Failures, max(before.Failures+1, b.DownAfter))
	}
	pause := r.RetryAfter
	if b.Down(c) && !r.MessageAtFault {
		pause = max(pause, min(billing.Backoff(c.Failures-b.DownAfter+1), maxProbeGap))
	}
	if pause > 0 {
		c.PausedUntil = tx.Now.Add(pause)
	}
	return c, tx.SaveCircuit(ctx, b.Name, c)
}

// Reopen ends any pause, but remembers that the service has been failing, so that its
// next success counts as a recovery.
func (b Breaker) Reopen(ctx context.Context, tx *store.Tx) error {
	return tx.SaveCircuit(ctx, b.Name, store.Circuit{Failures: 1})
}

// Reset forgets the failures, and ends any pause.
func (b Breaker) Reset(ctx context.Context, tx *store.Tx) error {
	return tx.SaveCircuit(ctx, b.Name, store.Circuit{})
}
