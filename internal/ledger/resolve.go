package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// encode returns the part of a subject's entitlements that a change stores.
func encode(e entitlement.Entitlements) (string, error) {
	text, err := json.Marshal(struct {
		Plans    []string                           `json:"plans"`
		Features map[string]entitlement.Entitlement `json:"features"`
	}{e.Plans, e.Features})
	return string(text), err
}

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
		subjects[i], newest, err = tx.Subject(ctx, names[i])
	}
	if err != nil {
		return nil, nil, err
	}
	revision, err := l.revision(ctx, tx.Queries, newest)
	return subjects, revision, err
}

// resolveAll brings locked subjects up to date, in place. saved holds the rows that the
// transaction has just stored.
func resolveAll(ctx context.Context, tx *store.Tx, subjects []store.Subject, revision *store.Revision, origin Origin, saved ...*row) ([]store.Change, error) {
	var changes []store.Change
	for i := range subjects {
		s := &subjects[i]
		before := *s
		if err := resolve(ctx, tx, s, revision, saved); err != nil {
			return nil, err
		}
		// A subject's first appearance is a change even if it gives nothing: after a
		// restore, the application may remember more than this database does.
		if s.Entitlements != before.Entitlements {
			// The clock keeps versions rising across a restore, too.
			s.Version = max(s.Version+1, tx.Now.UnixMilli())
			change := store.Change{
				Subject: s.Subject, Version: s.Version, Revision: s.Revision, At: s.ResolvedAt,
				Source: origin.source(before, revision), EventID: origin.EventID, Entitlements: s.Entitlements,
			}
			if err := recordChange(ctx, tx, change, revision.Targets); err != nil {
				return nil, err
			}
			changes = append(changes, change)
		} else if s.Revision == before.Revision && s.ExpiresAt.Equal(before.ExpiresAt) && s.Alert == before.Alert &&
			!s.ResolvedAt.Before(before.ResolvedAt) {
			continue
		}
		if err := tx.SaveSubject(ctx, *s); err != nil {
			return nil, err
		}
		for target, since := range revision.Returned {
			if before.Revision < since && s.Version == before.Version {
				if err := tx.QueuePush(ctx, target, s.Subject, s.Version); err != nil {
					return nil, err
				}
			}
		}
	}
	return changes, nil
}

// recordChange queues a change's pushes with it, so that neither exists alone.
func recordChange(ctx context.Context, tx *store.Tx, c store.Change, targets []string) error {
	err := tx.InsertChange(ctx, c)
	for i := 0; i < len(targets) && err == nil; i++ {
		err = tx.QueuePush(ctx, targets[i], c.Subject, c.Version)
	}
	return err
}

// owned returns a subject's objects, oldest first. One that is new has only those just saved.
func owned(ctx context.Context, q store.Queries, s *store.Subject, saved []*row) (objects []store.Object, err error) {
	if s.Version != 0 {
		objects, err = q.OtherObjectsOfSubject(ctx, s.Subject, func(id int64) bool {
			return slices.ContainsFunc(saved, func(r *row) bool { return r.ID == id })
		})
	}
	for _, r := range saved {
		if r.Subject == s.Subject {
			objects = append(objects, r.Object)
		}
	}
	slices.SortFunc(objects, func(a, b store.Object) int { return cmp.Compare(a.ID, b.ID) })
	return objects, err
}

// entitle sets what a subject's objects and grants give it, and until when.
func entitle(ctx context.Context, q store.Queries, s *store.Subject, objects []store.Object, revision *store.Revision, now time.Time) error {
	// A transaction that waited for the lock has an older clock than the one
	// before it, and must not undo an end that has been recorded. A clock that was
	// plainly wrong is another matter.
	if now.After(s.ResolvedAt) || billing.Ahead(s.ResolvedAt, now) {
		s.ResolvedAt = now
	}
	grants, err := granted(ctx, q, s)
	if err != nil {
		return err
	}
	bought, boughtUntil := revision.Holdings(purchases(objects), s.ResolvedAt)
	given, givenUntil := revision.Granted(grants, s.ResolvedAt)
	s.Revision, s.ExpiresAt = revision.ID, billing.Earliest(boughtUntil, givenUntil)
	s.Entitlements, err = encode(revision.Resolve(append(bought, given...)))
	return err
}

func resolve(ctx context.Context, tx *store.Tx, s *store.Subject, revision *store.Revision, saved []*row) error {
	objects, err := owned(ctx, tx.Queries, s, saved)
	if err == nil {
		err = entitle(ctx, tx.Queries, s, objects, revision, tx.Now)
	}
	if err != nil {
		return err
	}
	var u alert.Update
	twice := alert.OfSubject(s.Subject, objects, &revision.Catalog, s.ResolvedAt)
	if digest := alert.Digest(twice); digest != s.Alert {
		s.Alert = digest
		u.Set(digest != "", twice)
	}
	return u.Apply(ctx, tx)
}

func purchases(objects []store.Object) []entitlement.Purchase {
	all := make([]entitlement.Purchase, len(objects))
	for i := range objects {
		all[i] = entitlement.Purchase{Connection: objects[i].Connection, Object: &objects[i].Object}
	}
	return all
}

// source names the cause of a change that no write brought about.
func (o Origin) source(before store.Subject, revision *store.Revision) store.Source {
	switch {
	case o.Source != "":
		return o.Source
	case before.Revision != revision.ID:
		return store.FromCatalog
	}
	return store.FromClock
}

// refresh resolves subjects whose deadline or revision has passed.
func (l *Ledger) refresh(ctx context.Context, names []string) (subjects []store.Subject, err error) {
	// After a jump of the clock, replicas that disagree on it would undo each other's changes.
	if err := l.db.SyncClock(ctx); err != nil {
		return nil, err
	}
	err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		var revision *store.Revision
		if subjects, revision, err = l.lockSubjects(ctx, tx, names); err == nil {
			_, err = resolveAll(ctx, tx, subjects, revision, Origin{})
		}
		return err
	})
	return subjects, err
}
