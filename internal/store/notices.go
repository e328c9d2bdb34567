package store

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/notice"
)

// NoticeKey names one notice of a subscription, a trial or an alert.
type NoticeKey struct {
	Type notice.Type
	// About is Paidup's id for it.
	About string
	// Mark tells one trial's ends apart. It is zero for all else.
	Mark int64
}

// Notice is one notice to one target.
type Notice struct {
	ID int64
	NoticeKey
	Target, Subject string
	// Withdrawn is set once its state no longer holds.
	Withdrawn        bool
	CreatedAt, DueAt time.Time
	// Sequence is zero until the first try.
	Sequence int64
	// NextAt is zero once it is sent or dropped.
	NextAt, SentAt time.Time
	Attempts       int64
	Error          string
}

const selectNotices = `SELECT id, type, about, mark, target, subject, mark IS NULL, created_at, due_at, sequence, next_at, sent_at, attempts, error
	FROM notices `

func noticeFields(n *Notice) []any {
	return []any{
		&n.ID, &n.Type, &n.About, orZero(&n.Mark), &n.Target, orZero(&n.Subject), &n.Withdrawn, timeOf(&n.CreatedAt), timeOf(&n.DueAt),
		orZero(&n.Sequence), timeOf(&n.NextAt), timeOf(&n.SentAt), &n.Attempts, orZero(&n.Error),
	}
}

// QueueNotice has a target sent a notice at DueAt, or now if that has passed. Where
// the target has that notice already, it is only moved, and not once it has been tried.
// An ownerless one waits for GiveNotices.
func (tx *Tx) QueueNotice(ctx context.Context, n Notice, ownerless bool) error {
	tx.news = true
	var subject any
	if !ownerless {
		subject = n.Subject
	}
	if n.DueAt.Before(tx.Now) {
		n.DueAt = tx.Now
	}
	return tx.exec(ctx, `
		INSERT INTO notices (target, type, about, mark, subject, created_at, due_at, next_at, expires_at, attempts)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $7, $8, 0)
		ON CONFLICT (about, type, target, mark) DO UPDATE SET due_at = $7, next_at = $7, expires_at = $8 WHERE notices.sequence IS NULL`,
		n.Target, string(n.Type), n.About, n.Mark, subject, micros(tx.Now), micros(n.DueAt), micros(n.DueAt.Add(notice.Life)))
}

// withdrawnMark keeps the mark of a trial's reminder that was sent, so that undoing a
// cancellation brings no second one.
const withdrawnMark = `CASE WHEN mark <> 0 AND sent_at IS NOT NULL THEN mark END`

// WithdrawNotices takes back the notices of a type, except those with the key's mark where
// it has one. One that has failed becomes due, so that its worker drops it and reviews the alert.
func (tx *Tx) WithdrawNotices(ctx context.Context, k NoticeKey) error {
	const which = `about = $1 AND type = $2 AND (mark = 0 OR mark <> $3)`
	if err := tx.exec(ctx, `DELETE FROM notices WHERE sequence IS NULL AND `+which, k.About, string(k.Type), k.Mark); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE notices SET mark = `+withdrawnMark+`, next_at = CASE WHEN next_at > $4 THEN $4 ELSE next_at END WHERE `+which,
		k.About, string(k.Type), k.Mark, micros(tx.Now))
}

// GiveNotices passes a subscription's untried notices to its new owner, unless they
// have waited too long for one.
func (tx *Tx) GiveNotices(ctx context.Context, about, subject string) error {
	tx.news = true
	if err := tx.exec(ctx, `DELETE FROM notices WHERE about = $1 AND subject IS NULL AND expires_at <= $2`, about, micros(tx.Now)); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE notices SET subject = $2 WHERE about = $1 AND sequence IS NULL`, about, null(subject))
}

// NoticesOfSubject returns a subject's latest notices, newest first.
func (q Queries) NoticesOfSubject(ctx context.Context, subject string, atMost int) ([]Notice, error) {
	return many(ctx, q, noticeFields, selectNotices+`WHERE subject = $1 ORDER BY due_at DESC, id DESC LIMIT $2`, subject, atMost)
}

// NoticeKinds returns each target and type that has notices which are waiting, or still hold.
func (q Queries) NoticeKinds(ctx context.Context) ([]Notice, error) {
	return many(ctx, q, func(n *Notice) []any { return []any{&n.Target, &n.Type} },
		`SELECT DISTINCT target, type FROM notices WHERE mark IS NOT NULL OR next_at IS NOT NULL ORDER BY target, type`)
}

// RetireNotices drops a target's notices of a type that it no longer asks for.
func (tx *Tx) RetireNotices(ctx context.Context, target string, t notice.Type) error {
	if err := tx.exec(ctx, `DELETE FROM notices WHERE target = $1 AND type = $2 AND sequence IS NULL`, target, string(t)); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE notices SET next_at = NULL, mark = `+withdrawnMark+` WHERE target = $1 AND type = $2`, target, string(t))
}
