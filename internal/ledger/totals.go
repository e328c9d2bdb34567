package ledger

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// A subject's stored totals are always what count would give at its ResolvedAt. A write
// swaps only the parts of its own rows, and so costs the same whatever else the subject has.

// overtaken reports whether a subject's last change may no longer hold.
func overtaken(s store.Subject, newest int64, now time.Time) bool {
	return s.Revision != newest || expired(s.ExpiresAt, now) || billing.Ahead(s.ResolvedAt, now)
}

func expired(deadline, now time.Time) bool { return !deadline.IsZero() && !now.Before(deadline) }

// resolveAt returns the moment as of which a subject is resolved. A transaction that waited for
// the lock has an older clock than the one before it, and must not undo an end that has
// been recorded. A clock that was plainly wrong is another matter.
func resolveAt(s store.Subject, now time.Time) time.Time {
	if now.After(s.ResolvedAt) || billing.Ahead(s.ResolvedAt, now) {
		return now
	}
	return s.ResolvedAt
}

// A swap is what a write did to the part of one purchase.
type swap struct{ had, has entitlement.Part }

// swaps returns what rows change in a subject's totals.
func (j judge) swaps(s store.Subject, rows []*row) (swaps []swap) {
	part := func(o *store.Object) entitlement.Part {
		if o.Subject != s.Subject {
			return entitlement.Part{}
		}
		return j.revision.Part(o.Purchase(), s.ResolvedAt)
	}
	for _, r := range rows {
		had, has := part(&r.stored), part(&r.Object)
		if !had.Equal(has) {
			swaps = append(swaps, swap{had, has})
		}
	}
	return swaps
}

// carry returns a subject's totals after some swaps. It reports false where they
// must be counted anew, as they are too where they cannot be read.
func (j judge) carry(s store.Subject, swaps []swap) (totals entitlement.Totals, whole bool) {
	whole = json.Unmarshal([]byte(s.Totals), &totals) == nil
	totals.Until, totals.Charges = s.ExpiresAt, slices.Clone(s.Payer.Charges)
	for _, swap := range swaps {
		whole = whole && totals.Replace(swap.had, swap.has)
	}
	return totals, whole && !expired(totals.Until, j.now)
}

// count adds up all of a subject's purchases and grants.
func count(ctx context.Context, q store.Queries, s store.Subject, revision *store.Revision, at time.Time) (entitlement.Totals, error) {
	objects, err := q.ObjectsOfSubject(ctx, s.Subject)
	if err != nil {
		return entitlement.Totals{}, err
	}
	grants, err := granted(ctx, q, &s)
	return revision.Tally(store.Purchases(objects), grants, at).Totals, err
}
