package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Revision is a numbered catalog. It never changes once stored.
type Revision struct {
	ID int64 `json:"-"`
	entitlement.Catalog
	// Returned has the targets that were left out for a while, each with the revision that
	// brought it back. They have missed changes, so each subject is pushed to them again.
	Returned map[string]int64 `json:"returned_targets,omitempty"`
}

func revisionFields(r *Revision) []any { return []any{&r.ID, jsonOf(r)} }

// NewestRevision returns the newest revision's number, or zero in a new database.
func (q Queries) NewestRevision(ctx context.Context) (int64, error) {
	return one(ctx, q, value[int64], `SELECT max(id) FROM revisions`)
}

// RevisionAt returns the revision that was the newest at a moment, or else the first.
func (q Queries) RevisionAt(ctx context.Context, t time.Time) (Revision, error) {
	return one(ctx, q, revisionFields, `SELECT id, catalog FROM revisions WHERE created_at <= $1 OR id = 1 ORDER BY id DESC LIMIT 1`, micros(t))
}

// Revision returns one revision.
func (q Queries) Revision(ctx context.Context, id int64) (Revision, error) {
	return one(ctx, q, revisionFields, `SELECT id, catalog FROM revisions WHERE id = $1`, id)
}

// Revisions returns every revision, oldest first.
func (q Queries) Revisions(ctx context.Context) ([]Revision, error) {
	return many(ctx, q, revisionFields, `SELECT id, catalog FROM revisions ORDER BY id`)
}

// LockRevisions keeps others from storing a revision until the transaction ends.
func (tx *Tx) LockRevisions(ctx context.Context) error { return tx.Lock(ctx, ":revisions") }

// InsertRevision stores a revision, and reports false if its number is taken.
func (tx *Tx) InsertRevision(ctx context.Context, r Revision) (bool, error) {
	catalog, err := json.Marshal(r)
	if err == nil {
		err = tx.LockRevisions(ctx)
	}
	if err != nil {
		return false, err
	}
	n, err := tx.count(ctx, `INSERT INTO revisions (id, created_at, catalog) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		r.ID, micros(tx.Now), string(catalog))
	return n == 1, err
}
