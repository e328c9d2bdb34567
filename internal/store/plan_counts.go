package store

import (
	"context"
	"encoding/json"
	"time"
)

// PlanCounts counts the subjects by plan.
type PlanCounts struct {
	// Change is the newest change when the count began.
	Change    int64     `json:"-"`
	CountedAt time.Time `json:"-"`
	Subjects  int64     `json:"subjects"`
	// Plans counts a subject once for each plan that it holds.
	Plans map[string]int64 `json:"plans"`
}

// NewestChange returns the id of the newest change, or zero.
func (q Queries) NewestChange(ctx context.Context) (int64, error) {
	return one(ctx, q, value[int64], `SELECT max(id) FROM changes`)
}

// CountPlans reads every subject.
func (db *DB) CountPlans(ctx context.Context) (c PlanCounts, err error) {
	c = PlanCounts{CountedAt: db.Now(), Plans: map[string]int64{}}
	c.Change, err = db.NewestChange(ctx)
	if err != nil {
		return c, err
	}
	type group struct {
		held  struct{ Plans []string }
		count int64
	}
	groups, err := many(ctx, db.Queries, func(g *group) []any { return []any{jsonOf(&g.held), &g.count} },
		`SELECT entitlements, count(*) FROM subjects GROUP BY entitlements`)
	for _, g := range groups {
		c.Subjects += g.count
		for _, plan := range g.held.Plans {
			c.Plans[plan] += g.count
		}
	}
	return c, err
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
