package ledger

import (
	"context"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// subjectLocks is how many locks all subjects share, so that an import of any
// size fits in PostgreSQL's lock table.
const subjectLocks = 2048

// lockSubjects locks and loads subjects, in order of name, and then the newest revision. Without
// the locks, two replicas could each record a change that misses the other's
// purchase.
func (l *Ledger) lockSubjects(ctx context.Context, tx *store.Tx, names []string) ([]store.Subject, *store.Revision, error) {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(s string) bool { return s == "" })
	if len(names) == 0 {
		revision, err := l.newest(ctx, tx.Queries)
		return nil, revision, err
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = ":subjects " + strconv.Itoa(int(crc32.ChecksumIEEE([]byte(name))%subjectLocks))
	}
	err := tx.Lock(ctx, keys...)
	subjects := make([]store.Subject, len(names))
	var newest int64
	for i := 0; i < len(names) && err == nil; i++ {
		subjects[i], newest, err = tx.SubjectWithTotals(ctx, names[i])
	}
	if err != nil {
		return nil, nil, err
	}
	revision, err := l.revision(ctx, tx.Queries, newest)
	return subjects, revision, err
}

// resolveAll brings locked subjects up to date, in place. saved holds the rows that the
// transaction has just stored.
func resolveAll(ctx context.Context, tx *store.Tx, subjects []store.Subject, j judge, saved ...*row) (changes []store.Change, err error) {
	for i, s := range subjects {
		if s.Version == 0 && s.GrantedAt.IsZero() {
			// A new subject has only what was just saved.
			s.Totals, s.Revision, s.ResolvedAt = "{}", j.revision.ID, j.now
		}
		var totals entitlement.Totals
		carried := s.Totals != "" && !overtaken(s, j.revision.ID, j.now)
		if carried {
			swaps := j.swaps(s, saved)
			if len(swaps) == 0 && s.Version != 0 {
				continue
			}
			totals, carried = j.carry(s, swaps)
		}
		s.ResolvedAt = resolveAt(s, j.now)
		if !carried {
			totals, err = count(ctx, tx.Queries, s, j.revision, s.ResolvedAt)
			if err != nil {
				return nil, err
			}
		}
		v, err := j.subject(s, totals)
		if err == nil {
			err = saveSubject(ctx, tx, v)
		}
		if err == nil && !carried {
			err = planTrials(ctx, tx, j, s, totals)
		}
		if err != nil {
			return nil, err
		}
		subjects[i] = v.Subject
		if v.change != nil {
			changes = append(changes, *v.change)
		}
	}
	return changes, nil
}

// saveSubject stores a change together with its pushes, so that neither exists alone.
func saveSubject(ctx context.Context, tx *store.Tx, v subjectVerdict) error {
	err := tx.SaveSubject(ctx, v.Subject)
	if err == nil && v.change != nil {
		err = tx.InsertChange(ctx, *v.change)
	}
	for i := 0; i < len(v.pushes) && err == nil; i++ {
		err = tx.QueuePush(ctx, v.pushes[i], v.Subject.Subject, v.Version)
	}
	if err != nil {
		return err
	}
	return v.alerts.Apply(ctx, tx)
}

// refresh resolves subjects whose deadline or revision has passed.
func (l *Ledger) refresh(ctx context.Context, names []string) (subjects []store.Subject, err error) {
	// After a jump of the clock, replicas that disagree on it would undo each other's changes.
	if err := l.db.SyncClock(ctx); err != nil {
		return nil, err
	}
	err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		var revision *store.Revision
		subjects, revision, err = l.lockSubjects(ctx, tx, names)
		if err == nil {
			_, err = resolveAll(ctx, tx, subjects, judge{revision: revision, now: tx.Now, realNow: tx.RealNow})
		}
		return err
	})
	return subjects, err
}
