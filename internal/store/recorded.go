package store

import "context"

// HasUsage reports whether the application ever recorded a holder, a spending or a licence key
// for a subject. One on the default plan may have no other row.
func (q Queries) HasUsage(ctx context.Context, subject string) (bool, error) {
	n, err := one(ctx, q, value[int64],
		`SELECT (SELECT count(*) FROM holder_counts WHERE subject = $1) + (SELECT count(*) FROM windows WHERE subject = $1)
			+ (SELECT count(*) FROM (SELECT 1 FROM license_keys WHERE subject = $1 LIMIT 1) AS keyed)`, subject)
	return n > 0, err
}

// Knows reports whether Paidup has seen a subject, if only through its usage.
func (q Queries) Knows(ctx context.Context, subject string) (bool, error) {
	s, _, err := q.Subject(ctx, subject)
	if err != nil || s.Version != 0 {
		return err == nil, err
	}
	return q.HasUsage(ctx, subject)
}

// HolderCount is how many holders one limit has.
type HolderCount struct {
	Feature string
	Used    int64
}

// HolderCounts returns a subject's limits that have holders, by name.
func (q Queries) HolderCounts(ctx context.Context, subject string) ([]HolderCount, error) {
	return many(ctx, q, func(c *HolderCount) []any { return []any{&c.Feature, &c.Used} },
		`SELECT feature, used FROM holder_counts WHERE subject = $1 AND used > 0 ORDER BY feature`, subject)
}

// CountLabels returns how many of a subject's holders have a label.
func (q Queries) CountLabels(ctx context.Context, subject string) (int64, error) {
	return one(ctx, q, value[int64], `SELECT count(*) FROM holders WHERE subject = $1 AND label IS NOT NULL`, subject)
}
