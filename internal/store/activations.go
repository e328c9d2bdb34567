package store

import (
	"context"
	"time"
)

// Activation is all that decides whether a key works on a device.
type Activation struct {
	// KeyID is zero for a key that is not stored.
	KeyID     int64
	RevokedAt time.Time
	// Purchase has no ID for a subject's own key. Only its ID, Connection, Kind and customer are set, and an order's data.
	Purchase Object
	Subject  Subject
	Newest   int64
	// Device has no Row where it is not activated, and Used counts all of the subject's devices.
	Device Holder
	Used   int64
}

// ActivationKey names a key by its hash, and a device.
type ActivationKey struct {
	Hash            []byte
	Feature, Device string
}

// The parts of the statement that finds an activation. "asked" has the place n and the fields of an ActivationKey.
const (
	activationColumns = `(SELECT max(id) FROM revisions), s.subject, version, s.revision, resolved_at, expires_at, entitlements, alert, erased_at, granted_at, ` +
		holderColumns + `, used, k.id, revoked_at, ` + keyOwner + `, o.id, connection, kind, customer_id, CASE kind WHEN 'order' THEN data END, asked.n`
	activationTables = keysWithPurchases + `
		LEFT JOIN subjects AS s ON s.subject = ` + keyOwner + `
		LEFT JOIN holder_counts AS c ON c.subject = ` + keyOwner + ` AND c.feature = asked.feature
		LEFT JOIN holders AS h ON h.subject = ` + keyOwner + ` AND h.feature = asked.feature AND holder = asked.device
		WHERE secret_hash = asked.hash`
)

// Activation is every start of a program, so the calls that wait at the same time share one statement.
func (db *DB) Activation(ctx context.Context, k ActivationKey) (Activation, error) {
	return db.activations.find(ctx, k, func() (Activation, error) { return db.ActivationIn(ctx, db.Queries, k) })
}

// ActivationIn is Activation by itself, for a transaction.
func (db *DB) ActivationIn(ctx context.Context, q Queries, k ActivationKey) (Activation, error) {
	found, err := db.activationsIn(ctx, q, []ActivationKey{k})
	return found[0], err
}

func (db *DB) activationsIn(ctx context.Context, q Queries, asked []ActivationKey) ([]Activation, error) {
	type row struct {
		Activation
		owner string
		n     int64
	}
	query, args := db.engine.activations(asked)
	rows, err := many(ctx, q, func(r *row) []any {
		return append(append(subjectFields(&r.Subject, &r.Newest), holderFields(&r.Device)...), orZero(&r.Used), &r.KeyID, timeOf(&r.RevokedAt), orZero(&r.owner),
			orZero(&r.Purchase.ID), orZero(&r.Purchase.Connection), orZero(&r.Purchase.Kind), orZero(&r.Purchase.Facts.CustomerID), jsonOf(&r.Purchase), &r.n)
	}, query, args...)
	found := make([]Activation, len(asked))
	for i := range rows {
		r := &rows[i]
		r.Subject.Subject, r.Device.ID = r.owner, asked[r.n-1].Device
		found[r.n-1] = r.Activation
	}
	return found, err
}
