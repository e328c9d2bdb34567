package store

import (
	"context"
	"time"
)

// Ahead is how far the emulator has moved time on, as of Open or the last ReadClock.
func (db *DB) Ahead() time.Duration { return time.Duration(db.ahead.Load()) }

// ReadClock is Clock, and has Now follow a move that another process has made.
func (db *DB) ReadClock(ctx context.Context) (Clock, error) {
	c, err := db.Clock(ctx)
	db.follow(c.Ahead)
	return c, err
}

// follow never goes back, since a slow read may finish after a later move.
func (db *DB) follow(ahead time.Duration) {
	for {
		known := db.ahead.Load()
		if int64(ahead) <= known || db.ahead.CompareAndSwap(known, int64(ahead)) {
			return
		}
	}
}

// postponements each take the length of a move as $1. These wait for something in the
// real world, such as a call that is under way, which has had no more time than before.
var postponements = []string{
	`UPDATE events SET retry_at = retry_at + $1 WHERE processed_at IS NULL AND awaits IS NOT NULL AND retry_at IS NOT NULL`,
	// Its age decides when a failing event is alerted, and abandoned.
	`UPDATE events SET received_at = received_at + $1 WHERE processed_at IS NULL AND state = 'failed'`,
	`UPDATE pushes SET queued_at = queued_at + $1`,
	`UPDATE notices SET expires_at = expires_at + $1 WHERE next_at IS NOT NULL`,
	`UPDATE circuits SET paused_until = paused_until + $1 WHERE paused_until IS NOT NULL`,
	`UPDATE receipts SET next_at = next_at + $1 WHERE next_at IS NOT NULL AND state = 'sending'`,
	`UPDATE receipts SET uncertain_at = uncertain_at + $1, deferred_at = deferred_at + $1 WHERE next_at IS NOT NULL`,
	`UPDATE reconciliations SET held_until = held_until + $1 WHERE held_until IS NOT NULL`,
	`UPDATE channels SET held_until = held_until + $1 WHERE held_until IS NOT NULL`,
	`UPDATE notifications SET changed_at = changed_at + $1 WHERE state <> told`,
	`UPDATE alerts SET expires_at = expires_at + $1 WHERE code = 'work_stalled' AND logged = 'open'`,
}

// MoveTime puts the clock so far ahead of real time, unless it is further already, and
// returns where it then is. allow may refuse, given every revision; none is stored meanwhile.
func (db *DB) MoveTime(ctx context.Context, ahead time.Duration, allow func([]Revision) error) (stored time.Duration, err error) {
	err = db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.LockRevisions(ctx); err != nil {
			return err
		}
		revisions, err := tx.Revisions(ctx)
		if err == nil {
			err = allow(revisions)
		}
		if err != nil {
			return err
		}
		before, err := tx.Clock(ctx)
		stored = max(before.Ahead, ahead.Truncate(time.Millisecond))
		if err != nil || stored == before.Ahead {
			return err
		}
		for _, statement := range postponements {
			if err := tx.exec(ctx, statement, (stored - before.Ahead).Microseconds()); err != nil {
				return err
			}
		}
		return tx.exec(ctx, `
			INSERT INTO clock (id, reached_at, ahead_ms) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET ahead_ms = $2`, micros(tx.RealNow), stored.Milliseconds())
	})
	if err != nil {
		return 0, err
	}
	db.follow(stored)
	return stored, nil
}
