package store

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// StoreTokenSubject returns whom a store token was handed out for, or "".
func (q Queries) StoreTokenSubject(ctx context.Context, token string) (string, error) {
	return optional(ctx, q, value[string], `SELECT subject FROM store_tokens WHERE token = $1`, token)
}

// SaveStoreToken notes whose a token is. It puts the purchases that have it already behind every
// revision, so that the sweep gives them their owner if the caller does not get that far.
func (tx *Tx) SaveStoreToken(ctx context.Context, token, subject string) error {
	if err := tx.exec(ctx, `INSERT INTO store_tokens (token, subject) VALUES ($1, $2) ON CONFLICT (token) DO NOTHING`, token, subject); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE objects SET revision = 0 WHERE unknown_token = $1`, token)
}

// ObjectsAwaiting returns those that have a store token, and do not know yet whose it is.
func (q Queries) ObjectsAwaiting(ctx context.Context, token string) ([]Object, error) {
	return many(ctx, q, objectFields, selectObjects+`WHERE unknown_token = $1 ORDER BY id`, token)
}

// SaveHandle stores a new object's handle.
func (tx *Tx) SaveHandle(ctx context.Context, objectID int64, handle string) error {
	return tx.exec(ctx, `INSERT INTO handles (object_id, secret_handle) VALUES ($1, $2)`, objectID, handle)
}

// Handle returns an object's handle, or "".
func (q Queries) Handle(ctx context.Context, connection string, ref billing.Ref) (string, error) {
	return optional(ctx, q, value[string], `
		SELECT secret_handle FROM objects JOIN handles ON object_id = id WHERE provider_id = $1 AND connection = $2 AND kind = $3`,
		ref.ID, connection, string(ref.Kind))
}
