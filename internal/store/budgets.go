package store

import (
	"context"
	"time"
)

// Budget is a connection's allowance of provider calls.
type Budget struct {
	// FullAt is when all the calls made so far will have been paid off.
	FullAt time.Time
	// BlockedUntil is the end of the wait that the provider last asked for.
	BlockedUntil time.Time
}

// Budget returns a connection's budget; the zero Budget is a full one.
func (q Queries) Budget(ctx context.Context, connection string) (Budget, error) {
	return optional(ctx, q, func(b *Budget) []any { return []any{timeOf(&b.FullAt), timeOf(&b.BlockedUntil)} },
		`SELECT full_at, blocked_until FROM budgets WHERE connection = $1`, connection)
}

// SaveBudget stores a connection's budget.
func (tx *Tx) SaveBudget(ctx context.Context, connection string, b Budget) error {
	return tx.exec(ctx, `
		INSERT INTO budgets (connection, full_at, blocked_until) VALUES ($1, $2, $3)
		ON CONFLICT (connection) DO UPDATE SET full_at = $2, blocked_until = $3`,
		connection, micros(b.FullAt), micros(b.BlockedUntil))
}
