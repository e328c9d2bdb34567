package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// After a failover, a connection can stay open and never answer again. Only a
// deadline ends a call on it, and the driver then closes it.

// pingTimeout is short, since to give up on a connection that is only slow costs
// no more than a new one.
const pingTimeout = time.Second

type callTimeoutKey struct{}

// WithCallTimeout gives a deadline to each call to PostgreSQL under the context. It is
// for work that has no end of its own, and it reaches River's calls too, which drop a
// context's deadline but keep its values.
func WithCallTimeout(ctx context.Context, timeout time.Duration) context.Context {
	return context.WithValue(ctx, callTimeoutKey{}, timeout)
}

func boundCall(ctx context.Context) (context.Context, context.CancelFunc) {
	if timeout, set := ctx.Value(callTimeoutKey{}).(time.Duration); set {
		return context.WithTimeout(ctx, timeout)
	}
	return ctx, func() {}
}

// callBounder is a tracer, because that is how the driver lets each statement have
// another context, BEGIN and COMMIT included.
type callBounder struct{}

type call struct {
	context.Context
	end context.CancelFunc
}

func (callBounder) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	ctx, end := boundCall(ctx)
	return call{ctx, end}
}

func (callBounder) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if c, ok := ctx.(call); ok {
		c.end()
	}
}

// pingIfIdle tries a connection that has been idle before it is used again. The driver
// would too, but for as long as the caller waits, which leaves no time for another.
func pingIfIdle(ctx context.Context, p stdlib.ShouldPingParams) (byDriver bool) {
	if p.IdleDuration > time.Second {
		ctx, cancel := context.WithTimeout(ctx, pingTimeout)
		defer cancel()
		if p.Conn.Ping(ctx) != nil {
			_ = p.Conn.Close(ctx)
		}
	}
	// The driver's own ping of a closed connection fails at once, and discards it.
	return p.Conn.IsClosed()
}
