package store

import "context"

// Emulated returns the state that the emulator last saved for a connection, or nil.
func (db *DB) Emulated(ctx context.Context, connection string) ([]byte, error) {
	return optional(ctx, db.Queries, func(state *[]byte) []any { return []any{state} },
		`SELECT secret_state FROM emulated WHERE connection = $1`, connection)
}

// SaveEmulated replaces that state. An empty one is none.
func (db *DB) SaveEmulated(ctx context.Context, connection string, state []byte) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if len(state) == 0 {
			return tx.exec(ctx, `DELETE FROM emulated WHERE connection = $1`, connection)
		}
		return tx.exec(ctx, `
			INSERT INTO emulated (connection, secret_state) VALUES ($1, $2)
			ON CONFLICT (connection) DO UPDATE SET secret_state = $2`, connection, state)
	})
}
