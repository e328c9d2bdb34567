package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// Publish stores a catalog as the revision after the given ones, which are all so
// far. It reports false if another process has stored one meanwhile.
func Publish(ctx context.Context, tx *store.Tx, revisions []store.Revision, catalog entitlement.Catalog) (stored bool, err error) {
	// The lock keeps time from being moved before this commits.
	if err := tx.LockRevisions(ctx); err != nil {
		return false, err
	}
	clock, err := tx.Clock(ctx)
	if err == nil {
		err = CheckRealTime(clock.Ahead, catalog)
	}
	if err != nil {
		return false, err
	}
	current := Newest(revisions)
	next := store.Revision{ID: current.ID + 1, Catalog: withoutDates(catalog), Returned: map[string]int64{}}
	for name, conn := range next.Connections {
		if conn.Receipts {
			conn.ReceiptsSince = onSince(current.Connections[name].ReceiptsSince, tx.Now)
			next.Connections[name] = conn
		}
	}
	for name, plan := range next.Plans {
		if plan.License {
			plan.LicenseSince = onSince(current.Plans[name].LicenseSince, tx.Now)
			next.Plans[name] = plan
		}
	}
	for _, target := range next.Targets {
		has := func(r store.Revision) bool { return slices.Contains(r.Targets, target) }
		if since, returned := current.Returned[target]; returned {
			next.Returned[target] = since
		} else if !has(current) && slices.ContainsFunc(revisions, has) {
			next.Returned[target] = next.ID
		}
	}
	return tx.InsertRevision(ctx, next)
}

// onSince dates a setting that is on. It counts from the start of the second, which is all that some providers date.
func onSince(before, now time.Time) time.Time {
	if before.IsZero() || before.After(now) {
		return now.Truncate(time.Second)
	}
	return before
}

// CheckRealTime refuses a live connection on a database whose time was moved.
func CheckRealTime(ahead time.Duration, catalog entitlement.Catalog) error {
	for _, name := range slices.Sorted(maps.Keys(catalog.Connections)) {
		if ahead > 0 && catalog.Connections[name].Mode != "sandbox" {
			return &Refusal{Cause: fmt.Errorf("connections.%s.mode is \"live\", but the emulator has moved this database's time on, which cannot be undone; "+
				"use a new database, so that real access ends by the real clock", name)}
		}
	}
	return nil
}

// PublishFirst stores a catalog only in a database that has none.
func (l *Ledger) PublishFirst(ctx context.Context, catalog entitlement.Catalog) (stored bool, err error) {
	if newest, err := l.db.NewestRevision(ctx); err != nil || newest > 0 {
		return false, err
	}
	err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		stored, err = Publish(ctx, tx, nil, catalog)
		return err
	})
	return stored, err
}

// Newest returns the last of the revisions, or the zero Revision in a new database.
func Newest(revisions []store.Revision) store.Revision {
	if len(revisions) == 0 {
		return store.Revision{}
	}
	return revisions[len(revisions)-1]
}

// SameCatalog reports whether two catalogs come from the same settings.
func SameCatalog(a, b entitlement.Catalog) bool {
	x, errX := json.Marshal(withoutDates(a))
	y, errY := json.Marshal(withoutDates(b))
	return errX == nil && errY == nil && string(x) == string(y)
}

// withoutDates returns a copy without what Publish adds.
func withoutDates(catalog entitlement.Catalog) entitlement.Catalog {
	catalog.Connections = maps.Clone(catalog.Connections)
	for name, conn := range catalog.Connections {
		conn.ReceiptsSince = time.Time{}
		catalog.Connections[name] = conn
	}
	catalog.Plans = maps.Clone(catalog.Plans)
	for name, plan := range catalog.Plans {
		plan.LicenseSince = time.Time{}
		catalog.Plans[name] = plan
	}
	return catalog
}
