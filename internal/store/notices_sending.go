package store

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
)

const (
	sendableNotices = `next_at IS NOT NULL AND subject IS NOT NULL`
	failingNotices  = `next_at IS NOT NULL AND attempts > 0 AND mark IS NOT NULL`
)

// NoticesDue returns a target's notices that are due, longest waiting first.
func (q Queries) NoticesDue(ctx context.Context, target string, now time.Time, atMost int) ([]Notice, error) {
	return many(ctx, q, noticeFields, selectNotices+`WHERE target = $1 AND `+sendableNotices+` AND next_at <= $2 ORDER BY next_at, id LIMIT $3`,
		target, micros(now), atMost)
}

// NoticesFailing returns a target's notices that have failed at least so often, most often
// first. It leaves out those about alerts with a code, which may be "".
func (q Queries) NoticesFailing(ctx context.Context, target string, attempts int, exceptCode string, atMost int) ([]Notice, error) {
	return many(ctx, q, noticeFields, selectNotices+`
		WHERE target = $1 AND `+failingNotices+` AND attempts >= $2
			AND about NOT IN (SELECT '`+string(ids.Alert)+`' || id FROM alerts WHERE connection = '' AND code = $3)
		ORDER BY attempts DESC, id LIMIT $4`, target, attempts, exceptCode, atMost)
}

// CountNotices counts by target the notices whose time has come and which are not yet taken, with the earliest.
func (q Queries) CountNotices(ctx context.Context, now time.Time) ([]Tally, error) {
	return many(ctx, q, tallyFields,
		`SELECT target, count(*), min(due_at) FROM notices WHERE `+sendableNotices+` AND mark IS NOT NULL AND due_at <= $1 GROUP BY target`, micros(now))
}

// CountFailingNotices counts by target the notices that have failed and are still tried, with the earliest.
func (q Queries) CountFailingNotices(ctx context.Context) ([]Tally, error) {
	return many(ctx, q, tallyFields, `SELECT target, count(*), min(due_at) FROM notices WHERE `+failingNotices+` GROUP BY target`)
}

// LockNotices keeps others from numbering a target's notices until the transaction ends.
func (tx *Tx) LockNotices(ctx context.Context, target string) error {
	return tx.Lock(ctx, ":notices "+target)
}

// NumberNotice gives a notice its sequence, in place too, and reports false if it was
// withdrawn meanwhile. The real clock keeps sequences rising across a restore.
func (tx *Tx) NumberNotice(ctx context.Context, n *Notice) (bool, error) {
	last, err := one(ctx, tx.Queries, value[int64], `SELECT max(sequence) FROM notices WHERE target = $1 AND sequence IS NOT NULL`, n.Target)
	if err != nil {
		return false, err
	}
	n.Sequence = max(last+1, tx.RealNow.UnixMilli())
	found, err := tx.count(ctx, `UPDATE notices SET sequence = $2 WHERE id = $1 AND due_at = $3`, n.ID, n.Sequence, micros(n.DueAt))
	return found == 1, err
}

// DropNotice gives up a notice, unless it was moved since n was read.
func (tx *Tx) DropNotice(ctx context.Context, n Notice) error {
	return tx.exec(ctx, `UPDATE notices SET next_at = NULL, mark = NULL WHERE id = $1 AND due_at = $2`, n.ID, micros(n.DueAt))
}

// ExpireNotices gives up a target's due notices that are no longer news.
func (tx *Tx) ExpireNotices(ctx context.Context, target string) error {
	return tx.exec(ctx, `UPDATE notices SET next_at = NULL WHERE target = $1 AND `+sendableNotices+` AND next_at <= $2 AND expires_at <= $2`,
		target, micros(tx.Now))
}

// NoticeTaken records that the target took a notice, and whose it then was.
func (tx *Tx) NoticeTaken(ctx context.Context, n Notice) error {
	return tx.exec(ctx, `UPDATE notices SET next_at = NULL, sent_at = $2, subject = $3, error = NULL WHERE id = $1`, n.ID, micros(tx.Now), n.Subject)
}

// NoticeFailed records a failed attempt.
func (tx *Tx) NoticeFailed(ctx context.Context, n Notice, cause error, nextAt time.Time) error {
	return tx.exec(ctx, `UPDATE notices SET attempts = attempts + 1, error = $2, next_at = $3, subject = $4 WHERE id = $1 AND next_at IS NOT NULL`,
		n.ID, prose(cause.Error()), micros(nextAt), n.Subject)
}

// HurryNotices makes a target's failed notices due now.
func (tx *Tx) HurryNotices(ctx context.Context, target string) error {
	return tx.exec(ctx, `UPDATE notices SET next_at = $2 WHERE target = $1 AND `+failingNotices+` AND next_at > $2`, target, micros(tx.Now))
}
