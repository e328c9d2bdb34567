package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Spending is one spending of a meter.
type Spending struct {
	// Row is zero for one that is not stored.
	Row int64
	Limit
	Key              string
	At               time.Time
	Amount, Released int64
	Draws            entitlement.Draws
	// Remaining and ResetsAt are its first answer. Remaining is nil where that was unlimited.
	Remaining *int64
	ResetsAt  time.Time
}

const spendingColumns = `SELECT id, s.subject, s.feature, idempotency_key, at, amount, released, data, remaining, resets_at`

func spendingFields(s *Spending) []any {
	// A spending that no pack had a part in has no data.
	draws := scanner(func(src any) error {
		if src == nil {
			s.Draws = entitlement.Draws{{Amount: s.Amount}}
		}
		return jsonOf(&s.Draws).Scan(src)
	})
	return []any{
		orZero(&s.Row), orZero(&s.Subject), orZero(&s.Feature), orZero(&s.Key), timeOf(&s.At), orZero(&s.Amount), orZero(&s.Released),
		draws, &s.Remaining, timeOf(&s.ResetsAt),
	}
}

// Spending returns the subject's spending that has a key, or one with no Row. It also returns
// the limit's Window, since one subject's spendings take turns, and each statement is a round trip.
func (q Queries) Spending(ctx context.Context, l Limit, key string) (s Spending, w Window, err error) {
	err = q.each(ctx, func() []any { return append(spendingFields(&s), windowFields(&w)...) }, spendingColumns+`, `+windowColumns+`
		FROM (SELECT 1) AS always
		LEFT JOIN spendings AS s ON s.subject = $1 AND idempotency_key = $3
		LEFT JOIN windows AS w ON w.subject = $1 AND w.feature = $2`, l.Subject, prose(l.Feature), key)
	return s, w, err
}

// LatestSpendings returns a meter's spendings, newest first.
func (q Queries) LatestSpendings(ctx context.Context, l Limit, atMost int) ([]Spending, error) {
	return many(ctx, q, spendingFields, spendingColumns+` FROM spendings AS s`+ofLimit+`ORDER BY at DESC, id DESC LIMIT $3`, l.Subject, l.Feature, atMost)
}

// InsertSpending stores a spending of a locked subject, and what it took of packs. The
// caller saves its window.
func (tx *Tx) InsertSpending(ctx context.Context, s Spending, in entitlement.Window) error {
	var data []byte
	var err error
	counted := s.Draws.FromWindow()
	if counted != s.Amount {
		data, err = json.Marshal(s.Draws)
	}
	if err != nil {
		return err
	}
	day := s.At.Truncate(24 * time.Hour)
	if day.Before(in.Start) {
		day = in.Start
	}
	err = tx.exec(ctx, `
		INSERT INTO spendings (subject, feature, idempotency_key, at, amount, counted, day_at, remaining, resets_at, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		s.Subject, s.Feature, s.Key, micros(s.At), s.Amount, counted, micros(day), s.Remaining, micros(s.ResetsAt), null(string(data)))
	if err != nil {
		return err
	}
	return tx.drawOnPacks(ctx, s.Feature, s.Draws, 1)
}

// ReleaseSpending gives back its Released, to its packs and to any window that holds it.
func (tx *Tx) ReleaseSpending(ctx context.Context, s Spending) error {
	back := s.Draws.Last(s.Released)
	err := tx.exec(ctx, `UPDATE spendings SET released = $2, counted = counted - $3 WHERE id = $1`, s.Row, s.Released, back.FromWindow())
	if err == nil {
		err = tx.exec(ctx, `
			UPDATE windows SET used = used - $4 WHERE subject = $1 AND feature = $2 AND (starts_at IS NULL OR starts_at <= $3 AND $3 < ends_at)`,
			s.Subject, s.Feature, micros(s.At), back.FromWindow())
	}
	if err != nil {
		return err
	}
	return tx.drawOnPacks(ctx, s.Feature, back, -1)
}

// drawOnPacks adds to what is stored, since a former owner's release does not hold the present owner's lock.
func (tx *Tx) drawOnPacks(ctx context.Context, feature string, draws entitlement.Draws, sign int64) (err error) {
	for i := 0; i < len(draws) && err == nil; i++ {
		if d := draws[i]; d.Pack.Source != "" {
			err = tx.exec(ctx, `
				INSERT INTO packs (source, feature, item, spent) VALUES ($1, $2, $3, $4)
				ON CONFLICT (source, feature, item) DO UPDATE SET spent = packs.spent + $4`, d.Pack.Source, feature, d.Pack.Item, sign*d.Amount)
		}
	}
	return err
}

// HasSpendingsBefore reports whether any spending is older than a moment.
func (q Queries) HasSpendingsBefore(ctx context.Context, before time.Time) (bool, error) {
	oldest, err := one(ctx, q, func(t *time.Time) []any { return []any{timeOf(t)} }, `SELECT min(at) FROM spendings`)
	return !oldest.IsZero() && oldest.Before(before), err
}

// SumSpendings moves the oldest spendings before a moment into their days.
func (tx *Tx) SumSpendings(ctx context.Context, before time.Time, atMost int) error {
	type day struct {
		Limit
		at int64
	}
	type taken struct {
		day
		counted int64
	}
	rows, err := many(ctx, tx.Queries, func(t *taken) []any { return []any{&t.Subject, &t.Feature, &t.at, &t.counted} }, `
		DELETE FROM spendings WHERE id IN (SELECT id FROM spendings WHERE at < $1 ORDER BY at LIMIT $2)
		RETURNING subject, feature, day_at, counted`, micros(before), atMost)
	sums := map[day]int64{}
	for _, t := range rows {
		sums[t.day] += t.counted
	}
	for d, sum := range sums {
		if err == nil && sum > 0 {
			err = tx.exec(ctx, `
				INSERT INTO spent_days (subject, feature, at, counted) VALUES ($1, $2, $3, $4)
				ON CONFLICT (subject, feature, at) DO UPDATE SET counted = spent_days.counted + $4`, d.Subject, d.Feature, d.at, sum)
		}
	}
	return err
}
