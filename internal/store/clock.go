package store

import (
	"context"
	"time"
)

// Clock is what the database remembers of its clock.
type Clock struct {
	// ReachedAt is about the latest real time shown since the clock was last set back.
	ReachedAt time.Time
	// RewoundAt is the last Rewind.
	RewoundAt time.Time
	// Ahead is how far the emulator has moved time on. Only MoveTime stores it.
	Ahead time.Duration
}

// Clock returns what is remembered; the zero Clock in a new database.
func (q Queries) Clock(ctx context.Context) (Clock, error) {
	var ms int64
	c, err := optional(ctx, q, func(c *Clock) []any { return []any{timeOf(&c.ReachedAt), timeOf(&c.RewoundAt), orZero(&ms)} },
		`SELECT reached_at, rewound_at, ahead_ms FROM clock`)
	c.Ahead = time.Duration(ms) * time.Millisecond
	return c, err
}

// SaveClock stores what is remembered.
func (tx *Tx) SaveClock(ctx context.Context, c Clock) error {
	return tx.exec(ctx, `
		INSERT INTO clock (id, reached_at, rewound_at) VALUES (1, $1, $2)
		ON CONFLICT (id) DO UPDATE SET reached_at = $1, rewound_at = $2`, micros(c.ReachedAt), micros(c.RewoundAt))
}

// rewinds each take the present as $1. A new column that holds work back needs one.
var rewinds = []string{
	`UPDATE events SET retry_at = $1 WHERE retry_at > $1`,
	`UPDATE events SET received_at = $1 WHERE processed_at IS NULL AND received_at > $1`,
	`UPDATE events SET abandoned_at = $1 WHERE processed_at IS NULL AND abandoned_at > $1`,
	`UPDATE payloads SET received_at = $1 WHERE received_at > $1`,
	// This has the sweep plan the reads of what is no purchase, too.
	`UPDATE objects SET revision = 0 WHERE revision IS NULL AND read_at > $1`,
	`UPDATE pushes SET next_at = $1 WHERE next_at > $1`,
	`UPDATE pushes SET queued_at = $1 WHERE queued_at > $1`,
	// A notice that was planned for a date keeps it.
	`UPDATE notices SET next_at = $1 WHERE next_at > $1 AND (attempts > 0 OR due_at = created_at)`,
	`UPDATE circuits SET paused_until = NULL WHERE paused_until > $1`,
	// Nothing says how long ago such a send was, so no repeat of it is safe.
	`UPDATE receipts SET uncertain_at = 1 WHERE next_at IS NOT NULL AND uncertain_at > $1`,
	`UPDATE receipts SET deferred_at = $1 WHERE next_at IS NOT NULL AND deferred_at > $1`,
	`UPDATE receipts SET next_at = $1 WHERE next_at > $1`,
	// The pause before the next lost key counts from here.
	`UPDATE receipts SET created_at = $1 WHERE object_id IS NOT NULL AND request IS NOT NULL AND created_at > $1`,
	`UPDATE holders SET seen_at = $1 WHERE seen_at > $1`,
	`DELETE FROM budgets WHERE full_at > $1 OR blocked_until > $1`,
	// A run lists what has changed since the last one began, so one from the future must not count.
	`DELETE FROM reconciliation_rows WHERE reconciliation_id IN (SELECT id FROM reconciliations WHERE started_at > $1)`,
	`DELETE FROM reconciliation_losses WHERE reconciliation_id IN (SELECT id FROM reconciliations WHERE started_at > $1)`,
	`DELETE FROM reconciliations WHERE started_at > $1`,
	`UPDATE reconciliations SET finished_at = $1 WHERE finished_at > $1`,
	`UPDATE reconciliations SET next_at = NULL, held_until = NULL WHERE next_at > $1 OR held_until > $1`,
	`DELETE FROM deliveries WHERE hour_at > $1`,
	`UPDATE alerts SET opened_at = $1 WHERE opened_at > $1`,
	`UPDATE alerts SET closed_at = $1 WHERE coalesce(logged, '') <> 'closed' AND closed_at > $1`,
	`UPDATE channels SET held_until = NULL WHERE held_until > $1`,
	`UPDATE notifications SET changed_at = $1 WHERE changed_at > $1`,
	`UPDATE key_uses SET used_at = $1 WHERE used_at > $1`,
	// A connection's alert may have a time as its mark. Its cause then ends, and so does a dismissal,
	// only at a later one. The mark of future_date is the provider's time, and not ours.
	`UPDATE alerts SET mark = $1 WHERE object_id IS NULL AND subject IS NULL AND code <> 'future_date' AND mark > $1`,
	// A process whose work is still stalled raises it again.
	`UPDATE alerts SET expires_at = $1 WHERE code = 'work_stalled' AND expires_at > $1`,
}

// Rewind ends every wait, since a clock that was ahead may have set it. At worst, some
// work is tried early. History keeps the times that it was written with.
func (tx *Tx) Rewind(ctx context.Context) error {
	tx.news = true
	for _, statement := range rewinds {
		if err := tx.exec(ctx, statement, micros(tx.Now)); err != nil {
			return err
		}
	}
	return tx.exec(ctx, `DELETE FROM sessions WHERE expires_at > $1`, micros(tx.RealNow))
}
