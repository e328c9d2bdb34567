package store

import (
	"context"
	"time"
)

// Circuit is how a target or the mail service has been answering. The zero
// Circuit is a healthy one.
type Circuit struct {
	Failures    int
	PausedUntil time.Time
}

// Circuit returns a named circuit.
func (q Queries) Circuit(ctx context.Context, name string) (Circuit, error) {
	return optional(ctx, q, func(c *Circuit) []any { return []any{&c.Failures, timeOf(&c.PausedUntil)} },
		`SELECT failures, paused_until FROM circuits WHERE name = $1`, name)
}

// SaveCircuit stores a named circuit.
func (tx *Tx) SaveCircuit(ctx context.Context, name string, c Circuit) error {
	return tx.exec(ctx, `
		INSERT INTO circuits (name, failures, paused_until) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET failures = $2, paused_until = $3`, name, c.Failures, micros(c.PausedUntil))
}
