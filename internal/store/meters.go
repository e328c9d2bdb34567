package store

import (
	"context"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
)

// Window is the one that a meter was last spent in, and its sum.
type Window struct {
	entitlement.Window
	Used int64
	// SpentAt is zero for a meter that was never spent.
	SpentAt time.Time
}

const windowColumns = `starts_at, ends_at, used, spent_at`

func windowFields(w *Window) []any {
	return []any{timeOf(&w.Start), timeOf(&w.End), orZero(&w.Used), timeOf(&w.SpentAt)}
}

// Window returns the window that a meter was last spent in.
func (q Queries) Window(ctx context.Context, l Limit) (Window, error) {
	return optional(ctx, q, windowFields, `SELECT `+windowColumns+` FROM windows WHERE subject = $1 AND feature = $2`, l.Subject, prose(l.Feature))
}

// SaveWindow stores the window of a locked subject's meter.
func (tx *Tx) SaveWindow(ctx context.Context, l Limit, w Window) error {
	return tx.exec(ctx, `
		INSERT INTO windows (subject, feature, starts_at, ends_at, used, spent_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (subject, feature) DO UPDATE SET starts_at = $3, ends_at = $4, used = $5, spent_at = $6`,
		l.Subject, l.Feature, micros(w.Start), micros(w.End), w.Used, micros(w.SpentAt))
}

// FillMeter adds to a meter what has been spent. last is what Window returned.
func (q Queries) FillMeter(ctx context.Context, l Limit, m *entitlement.Meter, last Window) (err error) {
	m.Used = last.Used
	if !last.SpentAt.IsZero() && !last.Equal(m.Window) {
		m.Used, err = q.spentIn(ctx, l, m.Window)
	}
	if err != nil || len(m.Packs) == 0 {
		return err
	}
	packs, err := many(ctx, q, func(p *entitlement.Pack) []any { return []any{&p.Source, &p.Item, &p.Spent} }, `
		SELECT source, item, spent FROM packs WHERE feature = $2 AND source IN (
			SELECT '`+string(ids.Purchase)+`' || id FROM objects WHERE subject = $1
			UNION ALL SELECT '`+string(ids.Grant)+`' || id FROM grants WHERE subject = $1)`, l.Subject, l.Feature)
	spent := make(map[entitlement.PackID]int64, len(packs))
	for _, p := range packs {
		spent[p.PackID] = p.Spent
	}
	for i, p := range m.Packs {
		m.Packs[i].Spent = spent[p.PackID]
	}
	return err
}

// spentIn is one statement, so that it counts a spending once while that is being summed into its day.
func (q Queries) spentIn(ctx context.Context, l Limit, w entitlement.Window) (int64, error) {
	from, until := int64(math.MinInt64), int64(math.MaxInt64)
	if !w.End.IsZero() {
		from, until = w.Start.UnixMicro(), w.End.UnixMicro()
	}
	const within = ` WHERE subject = $1 AND feature = $2 AND at >= $3 AND at < $4`
	return one(ctx, q, value[int64], `
		SELECT CAST(sum(counted) AS BIGINT) FROM (SELECT counted FROM spendings`+within+` AND id > 0 UNION ALL SELECT counted FROM spent_days`+within+`) AS spent`,
		l.Subject, l.Feature, from, until)
}
