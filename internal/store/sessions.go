package store

import (
	"context"
	"time"
)

// InsertSession stores a session, and drops those that have expired.
func (tx *Tx) InsertSession(ctx context.Context, digest, keyName string, expires time.Time) error {
	if err := tx.exec(ctx, `DELETE FROM sessions WHERE expires_at <= $1`, micros(tx.RealNow)); err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO sessions (digest, key_name, expires_at) VALUES ($1, $2, $3)`, digest, keyName, micros(expires))
}

// HasSession reports whether a session stands.
func (q Queries) HasSession(ctx context.Context, digest string, now time.Time) (bool, error) {
	n, err := one(ctx, q, value[int64], `SELECT count(*) FROM sessions WHERE digest = $1 AND expires_at > $2`, digest, micros(now))
	return n > 0, err
}

// DeleteSession ends a session, and reports whether it stood until now.
func (tx *Tx) DeleteSession(ctx context.Context, digest string) (bool, error) {
	n, err := tx.count(ctx, `DELETE FROM sessions WHERE digest = $1 AND expires_at > $2`, digest, micros(tx.RealNow))
	return n > 0, err
}

// SessionKeys returns the names of the keys that have sessions.
func (q Queries) SessionKeys(ctx context.Context) ([]string, error) {
	return many(ctx, q, value[string], `SELECT DISTINCT key_name FROM sessions`)
}

// DeleteSessionsOf ends all of a key's sessions.
func (tx *Tx) DeleteSessionsOf(ctx context.Context, keyName string) error {
	return tx.exec(ctx, `DELETE FROM sessions WHERE key_name = $1`, keyName)
}
