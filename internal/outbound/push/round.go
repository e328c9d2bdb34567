package push

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/outbound/circuit"
	"github.com/paidup-dev/paidup/internal/store"
)

// A round is the attempts of one step, as a target's circuit counts them.
type round struct {
	breaker circuit.Breaker
	before  store.Circuit
	result  circuit.Result
	gone    bool
}

// add counts an attempt that follows so many failed ones. If it failed too, wait is
// the time until the next.
func (r *round) add(earlier int64, failed *failure) (wait time.Duration) {
	if failed == nil {
		r.result.Succeeded = true
		return 0
	}
	if earlier == 0 || r.breaker.Down(r.before) {
		r.result.Failures++
	}
	r.result.RetryAfter = max(r.result.RetryAfter, failed.pause)
	if failed.gone {
		r.gone = true
		return gonePause
	}
	return billing.Backoff(int(earlier) + 1)
}

// recovered reports whether the target is back, so that nothing needs to sit out its own back-off.
func (r *round) recovered() bool { return r.result.Succeeded && r.before.Failures > 0 }

// record stores the circuit, and reports whether one failure is now enough for an alert.
func (r *round) record(ctx context.Context, tx *store.Tx) (urgent bool, err error) {
	after, err := r.breaker.Record(ctx, tx, r.before, r.result)
	return r.gone || r.breaker.Down(after), err
}
