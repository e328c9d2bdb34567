package store

import "context"

// secretsTable is the one table that has rows in a new database.
const secretsTable = "secrets"

// ReferenceSecret returns the key that seals the references of checkouts.
func (q Queries) ReferenceSecret(ctx context.Context) (string, error) {
	return one(ctx, q, value[string], `SELECT secret_value FROM secrets WHERE name = 'reference'`)
}
