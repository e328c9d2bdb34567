package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// PlanCounts counts the subjects by plan, and by how they pay.
type PlanCounts struct {
	// Change is the newest change when the count began.
	Change    int64     `json:"-"`
	CountedAt time.Time `json:"-"`
	Subjects  int64     `json:"subjects"`
	// Plans counts a subject once for each plan that it holds.
	Plans map[string]int64 `json:"plans"`
	// Statuses has under "" those that only an earlier release has resolved.
	Statuses map[entitlement.Status]int64 `json:"statuses"`
	// Behind counts those whose deadline or revision has passed.
	Behind int64 `json:"behind"`
	// New and Churned count from PeriodStart.
	PeriodStart time.Time `json:"period_start"`
	New         int64     `json:"new"`
	Churned     int64     `json:"churned"`
	// MRR and Unpriced are as in a Day.
	MRR      map[string]int64 `json:"mrr"`
	Unpriced int64            `json:"unpriced"`
}

// NewestChange returns the id of the newest change, or zero.
func (q Queries) NewestChange(ctx context.Context) (int64, error) {
	return one(ctx, q, value[int64], `SELECT max(id) FROM changes`)
}

// CountPlans reads every subject. It returns their charges too, from which the caller works out MRR.
func (db *DB) CountPlans(ctx context.Context, periodStart time.Time) (c PlanCounts, charges []entitlement.Charged, err error) {
	c = PlanCounts{CountedAt: db.Now(), PeriodStart: periodStart, Plans: map[string]int64{}, Statuses: map[entitlement.Status]int64{}}
	c.Change, err = db.NewestChange(ctx)
	if err != nil {
		return c, nil, err
	}
	type group struct {
		ListedPayer
		count, new, churned, behind int64
	}
	groups, err := many(ctx, db.Queries, func(g *group) []any {
		return []any{jsonOf(&g.Held), orZero(&g.Status), jsonOf(&g.Charges), &g.count, &g.new, &g.churned, &g.behind}
	}, `SELECT entitlements, status, charges, count(*),
			count(*) FILTER (WHERE first_paying_at >= $1), count(*) FILTER (WHERE churned_at >= $1),
			count(*) FILTER (WHERE expires_at <= $2 OR revision < (SELECT max(id) FROM revisions))
		FROM subjects GROUP BY entitlements, status, charges`, micros(periodStart), micros(c.CountedAt))
	for _, g := range groups {
		c.Subjects, c.New, c.Churned, c.Behind = c.Subjects+g.count, c.New+g.new, c.Churned+g.churned, c.Behind+g.behind
		c.Statuses[g.Status] += g.count
		for _, plan := range g.Held.Plans {
			c.Plans[plan] += g.count
		}
		for _, charge := range g.Charges {
			charge.Times *= g.count
			charges = append(charges, charge)
		}
	}
	return c, charges, err
}

// CountsAge tells whether the stored counts are overtaken.
type CountsAge struct {
	CountedAt     time.Time
	CountedChange int64
	// ChangedAt is when a subject or a price list was last written, and zero where there is no subject.
	ChangedAt time.Time
}

// AgeOfCounts reads one row of each table, by its index.
func (q Queries) AgeOfCounts(ctx context.Context) (CountsAge, error) {
	var listedAt time.Time
	age, err := one(ctx, q, func(a *CountsAge) []any {
		return []any{timeOf(&a.CountedAt), orZero(&a.CountedChange), timeOf(&a.ChangedAt), timeOf(&listedAt)}
	}, `SELECT (SELECT counted_at FROM census), (SELECT change_id FROM census),
		(SELECT resolved_at FROM subjects ORDER BY revision DESC, resolved_at DESC LIMIT 1), (SELECT max(listed_at) FROM price_lists)`)
	if !age.ChangedAt.IsZero() && listedAt.After(age.ChangedAt) {
		age.ChangedAt = listedAt
	}
	return age, err
}

// PlanCounts returns the stored counts, which are zero where there are none.
func (q Queries) PlanCounts(ctx context.Context) (PlanCounts, error) {
	return optional(ctx, q, func(c *PlanCounts) []any { return []any{&c.Change, timeOf(&c.CountedAt), jsonOf(c)} },
		`SELECT change_id, counted_at, data FROM census`)
}

// SavePlanCounts replaces the stored counts.
func (tx *Tx) SavePlanCounts(ctx context.Context, c PlanCounts) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO census (id, change_id, counted_at, data) VALUES (1, $1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET change_id = $1, counted_at = $2, data = $3`, c.Change, micros(c.CountedAt), string(data))
}

// BriefChange is a change with only the plans of its entitlements.
type BriefChange struct {
	Subject string
	At      time.Time
	Held    struct{ Plans []string }
}

// LatestChanges returns the newest changes, newest first.
func (q Queries) LatestChanges(ctx context.Context, atMost int) ([]BriefChange, error) {
	return many(ctx, q, func(c *BriefChange) []any { return []any{&c.Subject, timeOf(&c.At), jsonOf(&c.Held)} },
		`SELECT subject, at, entitlements FROM changes ORDER BY id DESC LIMIT $1`, atMost)
}
