package store

import (
	"context"
	"time"
)

// LicenseKey is a licence key as stored, which is without the key. One that anybody may have is never deleted, only revoked.
type LicenseKey struct {
	ID int64
	// ObjectID is set for a purchase's key, and Subject is then that purchase's owner now.
	Subject                 string
	ObjectID                int64
	CreatedAt               time.Time
	CreatedBy, Reason       string
	RevokedAt               time.Time
	RevokedBy, RevokeReason string
}

const (
	keyOwner          = `coalesce(k.subject, o.subject)`
	keysWithPurchases = ` license_keys AS k LEFT JOIN objects AS o ON o.id = k.object_id `
	selectLicenseKeys = `SELECT k.id, ` + keyOwner + `, object_id, created_at, created_by, reason, revoked_at, revoked_by, revoke_reason FROM` + keysWithPurchases
)

func licenseKeyFields(k *LicenseKey) []any {
	return []any{
		&k.ID, orZero(&k.Subject), orZero(&k.ObjectID), timeOf(&k.CreatedAt), &k.CreatedBy, orZero(&k.Reason),
		timeOf(&k.RevokedAt), orZero(&k.RevokedBy), orZero(&k.RevokeReason),
	}
}

// InsertLicenseKey stores a key's hash and sets its ID. It reports false, and stores nothing,
// where that hash is there already.
func (tx *Tx) InsertLicenseKey(ctx context.Context, k *LicenseKey, hash []byte) (added bool, err error) {
	subject := k.Subject
	if k.ObjectID != 0 {
		subject = ""
	}
	k.CreatedAt = tx.Now
	k.ID, err = tx.writer.insert(ctx, `
		INSERT INTO license_keys (secret_hash, subject, object_id, created_at, created_by, reason) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (secret_hash) DO NOTHING`, hash, null(subject), null(k.ObjectID), micros(k.CreatedAt), prose(k.CreatedBy), prose(k.Reason))
	return k.ID != 0, err
}

// RevokeLicenseKey ends a key for good. One that was revoked before stays as it is.
func (tx *Tx) RevokeLicenseKey(ctx context.Context, id int64, by, reason string) error {
	return tx.exec(ctx, `UPDATE license_keys SET revoked_at = $2, revoked_by = $3, revoke_reason = $4 WHERE id = $1 AND revoked_at IS NULL`,
		id, micros(tx.Now), prose(by), prose(reason))
}

// LicenseKey returns a key, or one with no ID.
func (q Queries) LicenseKey(ctx context.Context, id int64) (LicenseKey, error) {
	return optional(ctx, q, licenseKeyFields, selectLicenseKeys+`WHERE k.id = $1`, id)
}

// LicenseKeyByHash returns a key, or one with no ID.
func (q Queries) LicenseKeyByHash(ctx context.Context, hash []byte) (LicenseKey, error) {
	return optional(ctx, q, licenseKeyFields, selectLicenseKeys+`WHERE secret_hash = $1`, hash)
}

// LicenseKeysOfSubject pages through a subject's keys and those of its purchases, oldest first.
func (q Queries) LicenseKeysOfSubject(ctx context.Context, subject string, after int64, atMost int) ([]LicenseKey, error) {
	return many(ctx, q, licenseKeyFields, selectLicenseKeys+`WHERE k.id IN (
			SELECT id FROM license_keys WHERE subject = $1
			UNION ALL SELECT id FROM license_keys WHERE object_id IN (SELECT id FROM objects WHERE subject = $1))
		AND k.id > $2 ORDER BY k.id LIMIT $3`, subject, after, atMost)
}
