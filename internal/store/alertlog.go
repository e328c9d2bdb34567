package store

import (
	"context"
	"time"
)

// endedAlerts were logged as open, and have closed or expired by $1.
const endedAlerts = `logged = 'open' AND coalesce(closed_at, expires_at) <= $1`

// AnyAlertUnlogged reports whether an alert has opened or ended since the log last spoke of it.
func (q Queries) AnyAlertUnlogged(ctx context.Context, now time.Time) (bool, error) {
	return one(ctx, q, value[bool], `
		SELECT EXISTS (SELECT 1 FROM alerts WHERE logged IS NULL) OR EXISTS (SELECT 1 FROM alerts WHERE `+endedAlerts+`)`, micros(now))
}

// TakeOpenedAlerts marks some newly raised alerts as logged, and returns them. They may have ended already.
func (tx *Tx) TakeOpenedAlerts(ctx context.Context, atMost int) ([]Alert, error) {
	return many(ctx, tx.Queries, alertFields, `
		UPDATE alerts SET logged = 'open'
		WHERE id IN (SELECT id FROM alerts WHERE logged IS NULL ORDER BY id LIMIT $1) RETURNING `+alertColumns, atMost)
}

// TakeEndedAlerts does the same for alerts that were logged as open, and are not.
func (tx *Tx) TakeEndedAlerts(ctx context.Context, atMost int) ([]Alert, error) {
	// The condition is repeated for an alert that another transaction raises meanwhile.
	return many(ctx, tx.Queries, alertFields, `
		UPDATE alerts SET logged = 'closed'
		WHERE id IN (SELECT id FROM alerts WHERE `+endedAlerts+` LIMIT $2) AND coalesce(closed_at, expires_at) <= $1
		RETURNING `+alertColumns, micros(tx.Now), atMost)
}
