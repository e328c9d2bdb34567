package appstore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// sandboxGate stands before a live connection's calls to the sandbox. They use its allowance, but
// their answers say nothing of production: they must not pause its calls, nor raise or clear its alerts.
type sandboxGate struct {
	provider.Gate
	now func() time.Time
	// pausedUntil is in Unix milliseconds.
	pausedUntil atomic.Int64
}

func (g *sandboxGate) Admit(ctx context.Context, r provider.Request) error {
	if g.now().UnixMilli() < g.pausedUntil.Load() {
		return &provider.CallError{Cause: provider.RateLimited, Message: "Apple's sandbox has asked for a pause; real purchases are not affected"}
	}
	return g.Gate.Admit(ctx, r)
}

func (g *sandboxGate) Observe(_ context.Context, call provider.Call) {
	if call.Err != nil && call.Err.RetryAfter > 0 {
		g.pausedUntil.Store(g.now().Add(call.Err.RetryAfter).UnixMilli())
	}
}
