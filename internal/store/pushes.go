package store

import (
	"context"
	"time"
)

// Push is what one target has yet to be told about one subject: the changes
// from FromVersion to Version.
type Push struct {
	Target, Subject      string
	FromVersion, Version int64
	// AskedAt is set where an operator asked for the push.
	AskedAt          time.Time
	QueuedAt, NextAt time.Time
	Attempts         int64
	Error            string
}

const selectPushes = `SELECT target, subject, from_version, version, asked_at, queued_at, next_at, attempts, error FROM pushes `

func pushFields(p *Push) []any {
	return []any{
		&p.Target, &p.Subject, &p.FromVersion, &p.Version, timeOf(&p.AskedAt), timeOf(&p.QueuedAt), timeOf(&p.NextAt),
		&p.Attempts, orZero(&p.Error),
	}
}

// QueuePush has a change pushed to a target, after any that are queued already.
func (tx *Tx) QueuePush(ctx context.Context, target, subject string, version int64) error {
	tx.news = true
	return tx.exec(ctx, `
		INSERT INTO pushes (target, subject, from_version, version, queued_at, next_at, attempts)
		VALUES ($1, $2, $3, $3, $4, $4, 0)
		ON CONFLICT (target, subject) DO UPDATE SET version = $3, next_at = $4`, target, subject, version, micros(tx.Now))
}

// QueuePushesAgain has the latest state pushed to a target, for the subjects
// from first to last, and returns how many those are.
func (tx *Tx) QueuePushesAgain(ctx context.Context, target, first, last string) (int64, error) {
	tx.news = true
	// A queued row keeps its versions: a writer that has not committed may be about to raise them.
	return tx.count(ctx, `
		INSERT INTO pushes (target, subject, from_version, version, asked_at, queued_at, next_at, attempts)
		SELECT $1, subject, version, version, $4, $4, $4, 0 FROM subjects WHERE subject >= $2 AND subject <= $3 ORDER BY subject
		ON CONFLICT (target, subject) DO UPDATE SET asked_at = $4, next_at = $4`, target, first, last, micros(tx.Now))
}

// PushesDue returns a target's pushes that are due, longest waiting first.
func (q Queries) PushesDue(ctx context.Context, target string, now time.Time, atMost int) ([]Push, error) {
	return many(ctx, q, pushFields, selectPushes+`WHERE target = $1 AND next_at <= $2 ORDER BY next_at LIMIT $3`, target, micros(now), atMost)
}

// NewestUntriedPush returns a target's latest push that has not failed, if it has one.
func (q Queries) NewestUntriedPush(ctx context.Context, target string) ([]Push, error) {
	return many(ctx, q, pushFields, selectPushes+`WHERE target = $1 AND attempts = 0 ORDER BY next_at DESC LIMIT 1`, target)
}

// PushesFailing returns a target's pushes that have failed at least so often,
// most often first.
func (q Queries) PushesFailing(ctx context.Context, target string, attempts, atMost int) ([]Push, error) {
	return many(ctx, q, pushFields,
		selectPushes+`WHERE target = $1 AND attempts > 0 AND attempts >= $2 ORDER BY attempts DESC LIMIT $3`, target, attempts, atMost)
}

// CountPushes counts the queued pushes by target, with the earliest.
func (q Queries) CountPushes(ctx context.Context) ([]Tally, error) {
	return many(ctx, q, tallyFields, `SELECT target, count(*), min(queued_at) FROM pushes GROUP BY target`)
}

// PushTaken records that a target took a version. The row stays if more has been
// queued since p was read.
func (tx *Tx) PushTaken(ctx context.Context, p Push, version int64) error {
	err := tx.exec(ctx, `DELETE FROM pushes WHERE target = $1 AND subject = $2 AND version <= $3 AND asked_at IS NOT DISTINCT FROM $4`,
		p.Target, p.Subject, version, micros(p.AskedAt))
	if err != nil {
		return err
	}
	// Mostly this finds no row, but to know that first would take a round trip.
	return tx.exec(ctx, `
		UPDATE pushes SET from_version = CASE WHEN version > $3 THEN $3 + 1 ELSE version END, attempts = 0, error = NULL
		WHERE target = $1 AND subject = $2`, p.Target, p.Subject, version)
}

// PushFailed records a failed attempt. The next one skips to the latest state.
func (tx *Tx) PushFailed(ctx context.Context, p Push, cause error, nextAt time.Time) error {
	return tx.exec(ctx, `UPDATE pushes SET attempts = attempts + 1, error = $3, next_at = $4 WHERE target = $1 AND subject = $2`,
		p.Target, p.Subject, prose(cause.Error()), micros(nextAt))
}

// HurryPushes makes a target's failed pushes due now.
func (tx *Tx) HurryPushes(ctx context.Context, target string) error {
	return tx.exec(ctx, `UPDATE pushes SET next_at = $2 WHERE target = $1 AND attempts > 0 AND next_at > $2`, target, micros(tx.Now))
}

// DropPushes forgets all that is queued for a target.
func (tx *Tx) DropPushes(ctx context.Context, target string) error {
	return tx.exec(ctx, `DELETE FROM pushes WHERE target = $1`, target)
}
