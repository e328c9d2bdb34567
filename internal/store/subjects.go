package store

import (
	"context"
	"time"
)

// Subject is a subject's last change, and how long it holds.
type Subject struct {
	Subject string
	// Version is zero for a subject never seen.
	Version    int64
	Revision   int64
	ResolvedAt time.Time
	// ExpiresAt is when the clock may change the entitlements, or zero.
	ExpiresAt time.Time
	// Entitlements is the JSON of the plans and features.
	Entitlements string
	// Alert is a digest of the subject's alert, or empty.
	Alert string
	// ErasedAt is set once the details of the subject's customers were erased.
	ErasedAt time.Time
	// GrantedAt is zero for a subject who never had a grant.
	GrantedAt time.Time
}

// Subject returns a subject together with the number of the newest revision.
// It is one statement because every entitlement check runs it.
func (q Queries) Subject(ctx context.Context, subject string) (s Subject, newest int64, err error) {
	s.Subject = subject
	err = q.each(ctx, func() []any {
		return []any{
			orZero(&newest), orZero(&s.Version), orZero(&s.Revision), timeOf(&s.ResolvedAt), timeOf(&s.ExpiresAt),
			orZero(&s.Entitlements), orZero(&s.Alert), timeOf(&s.ErasedAt), timeOf(&s.GrantedAt),
		}
	}, `
		SELECT newest.id, s.version, s.revision, s.resolved_at, s.expires_at, s.entitlements, s.alert, s.erased_at, s.granted_at
		FROM (SELECT max(id) AS id FROM revisions) AS newest LEFT JOIN subjects AS s ON s.subject = $1`, subject)
	return s, newest, err
}

// Subject outside a transaction is every entitlement check. On SQLite it is over in
// microseconds, and being ready to cancel it would cost two goroutines.
func (db *DB) Subject(ctx context.Context, subject string) (s Subject, newest int64, err error) {
	if _, local := db.engine.(*sqliteEngine); local && ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx)
	}
	return db.Queries.Subject(ctx, subject)
}

// SaveSubject stores a subject.
func (tx *Tx) SaveSubject(ctx context.Context, s Subject) error {
	return tx.exec(ctx, `
		INSERT INTO subjects (subject, version, revision, resolved_at, expires_at, entitlements, alert, erased_at, granted_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (subject) DO UPDATE
		SET version = $2, revision = $3, resolved_at = $4, expires_at = $5, entitlements = $6, alert = $7, erased_at = $8, granted_at = $9`,
		s.Subject, s.Version, s.Revision, micros(s.ResolvedAt), micros(s.ExpiresAt), s.Entitlements, null(s.Alert), micros(s.ErasedAt), micros(s.GrantedAt))
}

// SubjectsExpired returns subjects whose deadline has passed, earliest first.
func (q Queries) SubjectsExpired(ctx context.Context, now time.Time, limit int) ([]string, error) {
	return many(ctx, q, value[string],
		`SELECT subject FROM subjects WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2`, micros(now), limit)
}

// SubjectsBehind returns subjects last resolved by an older revision than the newest.
func (q Queries) SubjectsBehind(ctx context.Context, limit int) ([]string, error) {
	return many(ctx, q, value[string],
		`SELECT subject FROM subjects WHERE revision < (SELECT max(id) FROM revisions) ORDER BY revision LIMIT $1`, limit)
}
