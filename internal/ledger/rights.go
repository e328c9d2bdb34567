package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// Rights are all that a subject holds at a moment, for judging what it may take or spend.
type Rights struct {
	Catalog *entitlement.Catalog
	Totals  entitlement.Totals
	At      time.Time
	Erased  bool
}

// Rights returns a subject's rights now. It writes nothing.
func (l *Ledger) Rights(ctx context.Context, subject string) (Rights, error) {
	s, newest, err := l.db.SubjectWithTotals(ctx, subject)
	if err != nil {
		return Rights{}, err
	}
	revision, err := l.revision(ctx, l.db.Queries, newest)
	if err != nil {
		return Rights{}, err
	}
	return rightsOf(ctx, l.db.Queries, s, revision, l.db.Now())
}

// LockRights is Rights under the subject's lock, so no delivery changes them before the transaction ends.
func (l *Ledger) LockRights(ctx context.Context, tx *store.Tx, subject string) (Rights, error) {
	subjects, revision, err := l.lockSubjects(ctx, tx, []string{subject})
	if err != nil {
		return Rights{}, err
	}
	return rightsOf(ctx, tx.Queries, subjects[0], revision, tx.Now)
}

// LockAllRights is LockRights for many subjects, whose locks it takes in one step.
func (l *Ledger) LockAllRights(ctx context.Context, tx *store.Tx, names []string) (map[string]Rights, error) {
	subjects, revision, err := l.lockSubjects(ctx, tx, names)
	all := make(map[string]Rights, len(subjects))
	for i := 0; i < len(subjects) && err == nil; i++ {
		all[subjects[i].Subject], err = rightsOf(ctx, tx.Queries, subjects[i], revision, tx.Now)
	}
	return all, err
}

func rightsOf(ctx context.Context, q store.Queries, s store.Subject, revision *store.Revision, now time.Time) (r Rights, err error) {
	r = Rights{Catalog: &revision.Catalog, At: resolveAt(s, now), Erased: !s.ErasedAt.IsZero()}
	// A subject never seen holds nothing.
	if s.Version != 0 && (overtaken(s, revision.ID, now) || json.Unmarshal([]byte(s.Totals), &r.Totals) != nil) {
		r.Totals, err = count(ctx, q, s, revision, r.At)
	}
	return r, err
}
