package store

import (
	"cmp"
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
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
	// Totals is the JSON of all that it holds, or empty where that must be counted. Only
	// SubjectWithTotals loads it.
	Totals string
	// Payer is loaded with Totals. Plans are stored for the list to search, and never loaded.
	Payer entitlement.Payer
	Plans []string
}

const (
	subjectColumns = `SELECT (SELECT max(id) FROM revisions),
		subject, version, revision, resolved_at, expires_at, entitlements, alert, erased_at, granted_at`
	selectSubjects = subjectColumns + ` FROM `
	oneSubject     = `(SELECT 1) AS always LEFT JOIN subjects ON subject = $1`
)

func subjectFields(s *Subject, newest *int64) []any {
	return []any{
		orZero(newest), orZero(&s.Subject), orZero(&s.Version), orZero(&s.Revision), timeOf(&s.ResolvedAt), timeOf(&s.ExpiresAt),
		orZero(&s.Entitlements), orZero(&s.Alert), timeOf(&s.ErasedAt), timeOf(&s.GrantedAt),
	}
}

// Subject returns a subject, blank where it was never seen, together with the
// number of the newest revision.
func (q Queries) Subject(ctx context.Context, name string) (s Subject, newest int64, err error) {
	err = q.each(ctx, func() []any { return subjectFields(&s, &newest) }, selectSubjects+oneSubject, name)
	s.Subject = name
	return s, newest, err
}

// SubjectWithTotals is Subject with what only a write needs.
func (q Queries) SubjectWithTotals(ctx context.Context, name string) (s Subject, newest int64, err error) {
	err = q.each(ctx, func() []any {
		return append(append(subjectFields(&s, &newest), orZero(&s.Totals)), payerFields(&s.Payer)...)
	}, subjectColumns+`, totals, `+payerColumns+` FROM `+oneSubject, name)
	s.Subject = name
	return s, newest, err
}

// Subjects is Subject for many, in the order asked and as of one moment.
func (db *DB) Subjects(ctx context.Context, names []string) (all []Subject, newest int64, err error) {
	query, asked := db.engine.subjects(names)
	rows, err := many(ctx, db.Queries, func(s *Subject) []any { return subjectFields(s, &newest) }, query, asked)
	if err != nil {
		return nil, 0, err
	}
	// SQL promises no order.
	found := make(map[string]*Subject, len(rows))
	for i := range rows {
		found[rows[i].Subject] = &rows[i]
	}
	all = make([]Subject, len(names))
	for i, name := range names {
		if s := found[name]; s != nil {
			all[i] = *s
		}
		all[i].Subject = name
	}
	return all, newest, nil
}

// SaveSubject stores a subject.
func (tx *Tx) SaveSubject(ctx context.Context, s Subject) error {
	plans, errPlans := jsonList(s.Plans)
	charges, errCharges := jsonList(s.Payer.Charges)
	if err := cmp.Or(errPlans, errCharges); err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO subjects (subject, version, revision, resolved_at, expires_at, entitlements, alert, erased_at, granted_at, totals,
			plans, `+payerColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
		ON CONFLICT (subject) DO UPDATE
		SET version = $2, revision = $3, resolved_at = $4, expires_at = $5, entitlements = $6, alert = $7, erased_at = $8, granted_at = $9, totals = $10,
			plans = $11, status = $12, charges = $13, first_paying_at = $14, churned_at = $15`,
		s.Subject, s.Version, s.Revision, micros(s.ResolvedAt), micros(s.ExpiresAt), s.Entitlements, null(s.Alert), micros(s.ErasedAt), micros(s.GrantedAt),
		null(s.Totals), plans, null(string(s.Payer.Status)), charges, micros(s.Payer.FirstPaying), micros(s.Payer.Churned))
}

// SubjectsExpired returns subjects whose deadline has passed, earliest first.
func (q Queries) SubjectsExpired(ctx context.Context, now time.Time, atMost int) ([]string, error) {
	return many(ctx, q, value[string],
		`SELECT subject FROM subjects WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2`, micros(now), atMost)
}

// SubjectsResolvedAfter returns subjects last resolved at a later time, latest first.
// It leaves out those that SubjectsBehind returns.
func (q Queries) SubjectsResolvedAfter(ctx context.Context, t time.Time, atMost int) ([]Subject, error) {
	var newest int64
	return many(ctx, q, func(s *Subject) []any { return subjectFields(s, &newest) },
		selectSubjects+`subjects WHERE revision = (SELECT max(id) FROM revisions) AND resolved_at > $1 ORDER BY resolved_at DESC LIMIT $2`, micros(t), atMost)
}

// SubjectsBehind returns subjects last resolved by an older revision than the newest.
func (q Queries) SubjectsBehind(ctx context.Context, atMost int) ([]string, error) {
	return many(ctx, q, value[string],
		`SELECT subject FROM subjects WHERE revision < (SELECT max(id) FROM revisions) ORDER BY revision LIMIT $1`, atMost)
}

// SubjectsAfter pages through the ids of all subjects.
func (q Queries) SubjectsAfter(ctx context.Context, after string, atMost int) ([]string, error) {
	return many(ctx, q, value[string], `SELECT subject FROM subjects WHERE subject > $1 ORDER BY subject LIMIT $2`, after, atMost)
}
