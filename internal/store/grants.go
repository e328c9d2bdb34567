package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Grant is an operator's grant as stored. It is never deleted, only revoked.
type Grant struct {
	ID      int64
	Subject string
	entitlement.Grant
	CreatedAt               time.Time
	CreatedBy, Reason       string
	RevokedAt               time.Time
	RevokedBy, RevokeReason string
	// RequestKey, where set, is unique.
	RequestKey string
}

const selectGrants = `SELECT id, subject, data, created_at, created_by, reason, revoked_at, revoked_by, revoke_reason, request_key
	FROM grants `

func grantFields(g *Grant) []any {
	return []any{
		&g.ID, &g.Subject, jsonOf(&g.Grant), timeOf(&g.CreatedAt), &g.CreatedBy, &g.Reason,
		timeOf(&g.RevokedAt), orZero(&g.RevokedBy), orZero(&g.RevokeReason), orZero(&g.RequestKey),
	}
}

// InsertGrant stores a grant and sets its ID. It reports false, and stores
// nothing, where another has its request key.
func (tx *Tx) InsertGrant(ctx context.Context, g *Grant) (bool, error) {
	data, err := json.Marshal(g.Grant)
	if err != nil {
		return false, err
	}
	g.CreatedAt = tx.Now
	g.ID, err = tx.writer.insert(ctx, `
		INSERT INTO grants (subject, data, created_at, created_by, reason, request_key) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (request_key) DO NOTHING`,
		g.Subject, string(data), micros(g.CreatedAt), prose(g.CreatedBy), prose(g.Reason), null(g.RequestKey))
	return g.ID != 0, err
}

// RevokeGrant ends a grant now, and reports false if it was revoked before.
func (tx *Tx) RevokeGrant(ctx context.Context, id int64, by, reason string) (bool, error) {
	n, err := tx.count(ctx, `UPDATE grants SET revoked_at = $2, revoked_by = $3, revoke_reason = $4 WHERE id = $1 AND revoked_at IS NULL`,
		id, micros(tx.Now), prose(by), prose(reason))
	return n == 1, err
}

// Grant returns one grant.
func (q Queries) Grant(ctx context.Context, id int64) (Grant, error) {
	return one(ctx, q, grantFields, selectGrants+`WHERE id = $1`, id)
}

// GrantByKey returns the grant with a request key, or one with no ID.
func (q Queries) GrantByKey(ctx context.Context, key string) (Grant, error) {
	return optional(ctx, q, grantFields, selectGrants+`WHERE request_key = $1`, key)
}

// GrantsOfSubject pages through a subject's grants, oldest first.
func (q Queries) GrantsOfSubject(ctx context.Context, subject string, after int64, atMost int) ([]Grant, error) {
	return many(ctx, q, grantFields, selectGrants+`WHERE subject = $1 AND id > $2 ORDER BY id LIMIT $3`, subject, after, atMost)
}

// Grants pages through all grants, oldest first.
func (q Queries) Grants(ctx context.Context, after int64, atMost int) ([]Grant, error) {
	return many(ctx, q, grantFields, selectGrants+`WHERE id > $1 ORDER BY id LIMIT $2`, after, atMost)
}
