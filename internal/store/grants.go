package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Grant is an operator's grant, or a trial, as stored. It is never deleted, only revoked.
type Grant struct {
	Subject string
	entitlement.Grant
	// Moves are those of its end, oldest first.
	Moves                   []Move
	CreatedBy, Reason       string
	RevokedAt               time.Time
	RevokedBy, RevokeReason string
	// RequestKey, where set, is unique.
	RequestKey string
}

// Move is an operator's change of a grant's end. From is zero for no end.
type Move struct {
	At   time.Time `json:"at"`
	From time.Time `json:"from,omitzero"`
}

// UntilAt returns the end that a grant had at a moment.
func (g Grant) UntilAt(at time.Time) time.Time {
	for _, m := range g.Moves {
		if m.At.After(at) {
			return m.From
		}
	}
	return g.Until
}

// grantData is the column "data".
type grantData struct {
	*entitlement.Grant
	Moves *[]Move `json:"moves,omitempty"`
}

const selectGrants = `SELECT id, subject, data, created_at, created_by, reason, revoked_at, revoked_by, revoke_reason, request_key
	FROM grants `

func grantFields(g *Grant) []any {
	return []any{
		&g.ID, &g.Subject, jsonOf(&grantData{&g.Grant, &g.Moves}), timeOf(&g.CreatedAt), &g.CreatedBy, &g.Reason,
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

// MoveGrantEnd gives a grant another end, in place too.
func (tx *Tx) MoveGrantEnd(ctx context.Context, g *Grant, until time.Time) error {
	g.Moves, g.Until = append(g.Moves, Move{tx.Now, g.Until}), until
	data, err := json.Marshal(grantData{&g.Grant, &g.Moves})
	if err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE grants SET data = $2 WHERE id = $1`, g.ID, string(data))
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
