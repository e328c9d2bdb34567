package store

import (
	"context"
	"time"
)

// KeyHistory is the end of the story of some licence keys.
type KeyHistory struct {
	// Keys are the latest to be issued and the latest to be revoked, oldest first.
	Keys []LicenseKey
	// Issued and Revoked count them all.
	Issued, Revoked int
}

// KeyHistoryOfSubject covers a subject's own keys up to a moment, with at most so many of each kind.
func (q Queries) KeyHistoryOfSubject(ctx context.Context, subject string, until time.Time, atMost int) (KeyHistory, error) {
	return q.keyHistory(ctx, "subject", subject, until, atMost)
}

// KeyHistoryOfPurchase is KeyHistoryOfSubject for the keys that follow a purchase.
func (q Queries) KeyHistoryOfPurchase(ctx context.Context, id int64, until time.Time, atMost int) (KeyHistory, error) {
	return q.keyHistory(ctx, "object_id", id, until, atMost)
}

func (q Queries) keyHistory(ctx context.Context, column string, owner any, until time.Time, atMost int) (KeyHistory, error) {
	theirs := ` FROM license_keys WHERE ` + column + ` = $1 AND created_at <= $2 `
	h, err := one(ctx, q, func(h *KeyHistory) []any { return []any{&h.Issued, &h.Revoked} },
		`SELECT count(*), count(CASE WHEN revoked_at <= $2 THEN 1 END)`+theirs, owner, micros(until))
	if err != nil || h.Issued == 0 {
		return h, err
	}
	h.Keys, err = many(ctx, q, licenseKeyFields, selectLicenseKeys+`WHERE k.id IN (
			SELECT id FROM (SELECT id`+theirs+`ORDER BY id DESC LIMIT $3) AS issued
			UNION SELECT id FROM (SELECT id`+theirs+`AND revoked_at <= $2 ORDER BY revoked_at DESC, id DESC LIMIT $3) AS revoked)
		ORDER BY k.id`, owner, micros(until), atMost)
	return h, err
}
