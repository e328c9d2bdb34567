package store

import (
	"context"
	"encoding/json"
	"time"
)

// Day is the last count of one day. Its JSON form is a storage format.
type Day struct {
	Start    time.Time `json:"-"`
	Paying   int64     `json:"paying"`
	Trialing int64     `json:"trialing"`
	// MRR is in minor units, by currency. Unpriced counts the subscriptions that it leaves out.
	MRR      map[string]int64 `json:"mrr"`
	Unpriced int64            `json:"unpriced"`
}

// SaveDay stores a day, in place of any earlier count of it.
func (tx *Tx) SaveDay(ctx context.Context, d Day) error {
	data, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO days (starts_at, data) VALUES ($1, $2) ON CONFLICT (starts_at) DO UPDATE SET data = $2`,
		micros(d.Start), string(data))
}

// Days returns the recorded days that start at from or later, and before until, oldest first.
func (q Queries) Days(ctx context.Context, from, until time.Time) ([]Day, error) {
	return many(ctx, q, func(d *Day) []any { return []any{timeOf(&d.Start), jsonOf(d)} },
		`SELECT starts_at, data FROM days WHERE starts_at >= $1 AND starts_at < $2 ORDER BY starts_at`, micros(from), micros(until))
}

// FirstDay returns the start of the oldest recorded day, or zero.
func (q Queries) FirstDay(ctx context.Context) (time.Time, error) {
	return one(ctx, q, func(t *time.Time) []any { return []any{timeOf(t)} }, `SELECT min(starts_at) FROM days`)
}
