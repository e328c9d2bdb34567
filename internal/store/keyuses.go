package store

import (
	"context"
	"time"
)

// SaveKeyUse records a use of a key, unless a later one is known.
func (tx *Tx) SaveKeyUse(ctx context.Context, name string, at time.Time) error {
	return tx.exec(ctx, `
		INSERT INTO key_uses (name, used_at) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET used_at = $2 WHERE key_uses.used_at < $2`, name, micros(at))
}

// LastKeyUse returns when a key was last used, or the zero time.
func (q Queries) LastKeyUse(ctx context.Context, name string) (time.Time, error) {
	return optional(ctx, q, func(t *time.Time) []any { return []any{timeOf(t)} }, `SELECT used_at FROM key_uses WHERE name = $1`, name)
}
