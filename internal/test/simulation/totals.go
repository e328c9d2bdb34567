package simulation

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// checkTotals holds a subject's stored totals to a new count. An answer alone would hide
// a plan that is counted twice, until its purchase ends.
func (r *run) checkTotals(subject string) {
	// A context that can end costs each query two goroutines.
	ctx, db := context.Background(), r.paidup.app.DB
	s, newest, err := db.SubjectWithTotals(ctx, subject)
	if r.must(err); err != nil || s.Revision != newest {
		return
	}
	if r.paidup.revision.ID != newest {
		r.paidup.revision, err = db.Revision(ctx, newest)
		r.must(err)
	}
	objects, err := db.ObjectsOfSubject(ctx, subject)
	r.must(err)
	rows, err := db.GrantsOfSubject(ctx, subject, 0, math.MaxInt32)
	r.must(err)
	var grants []entitlement.Grant
	for _, g := range rows {
		grants = append(grants, g.Grant)
	}
	var stored entitlement.Totals
	r.must(json.Unmarshal([]byte(s.Totals), &stored))
	counted := r.paidup.revision.Tally(store.Purchases(objects), grants, s.ResolvedAt).Totals
	samePayers := func(a, b entitlement.Paid) bool { return a.Count == b.Count && a.Renewing == b.Renewing }
	if !maps.Equal(timesHeld(stored), timesHeld(counted)) || !maps.EqualFunc(stored.Paid, counted.Paid, samePayers) ||
		!maps.EqualFunc(stored.Lasts, counted.Lasts, time.Time.Equal) || stored.OnTrial != counted.OnTrial {
		r.failf(Counted, "%s has the totals %s, and a new count gives %+v", subject, s.Totals, counted)
	}
	if !counted.Until.IsZero() && (s.ExpiresAt.IsZero() || s.ExpiresAt.After(counted.Until)) {
		r.failf(Counted, "%s has totals that outlast an end at %s", subject, stamp(counted.Until))
	}
	r.Counts["totals counted anew"]++
}

func timesHeld(t entitlement.Totals) map[entitlement.Holding]int64 {
	times := map[entitlement.Holding]int64{}
	for _, total := range t.Held {
		times[total.Holding] = total.Times
	}
	return times
}
