package store

import (
	"context"
	"time"
)

// Limit is one feature of one subject: a limit that has holders, or a meter.
type Limit struct{ Subject, Feature string }

// Holder takes one unit of a limit.
type Holder struct {
	// Row rises in the order of arrival, and is zero for one that is not stored.
	Row       int64
	ID, Label string
	Since     time.Time
	// For a device, ObjectID is the purchase whose key activated it, and SeenAt is when it last asked, to within a day.
	ObjectID int64
	SeenAt   time.Time
}

const holderColumns = `h.id, label, h.created_at, h.object_id, seen_at`

// holderFields leaves out the ID, which whoever looks a holder up knows.
func holderFields(h *Holder) []any {
	return []any{orZero(&h.Row), orZero(&h.Label), timeOf(&h.Since), orZero(&h.ObjectID), timeOf(&h.SeenAt)}
}

// ofLimit finds a limit's holders or spendings in order, by their partial index.
const ofLimit = ` WHERE subject = $1 AND feature = $2 AND id > 0 `

// Holder returns a holder, or one with no Row, and how many holders the limit has.
func (q Queries) Holder(ctx context.Context, l Limit, id string) (h Holder, used int64, err error) {
	h.ID = id
	err = q.each(ctx, func() []any { return append(holderFields(&h), &used) }, `
		SELECT `+holderColumns+`, used FROM holder_counts AS c
		LEFT JOIN holders AS h ON h.subject = $1 AND h.feature = $2 AND holder = $3
		WHERE c.subject = $1 AND c.feature = $2`, l.Subject, l.Feature, id)
	return h, used, err
}

// Holders pages through a limit's holders, oldest first.
func (q Queries) Holders(ctx context.Context, l Limit, after int64, atMost int) ([]Holder, error) {
	return many(ctx, q, func(h *Holder) []any { return append(holderFields(h), &h.ID) },
		`SELECT `+holderColumns+`, holder FROM holders AS h`+ofLimit+`AND id > $3 ORDER BY id LIMIT $4`, l.Subject, l.Feature, after, atMost)
}

// HolderAfter returns the row of the holder who has so many before it, or zero.
func (q Queries) HolderAfter(ctx context.Context, l Limit, before int64) (int64, error) {
	return optional(ctx, q, value[int64],
		`SELECT id FROM holders`+ofLimit+`ORDER BY id LIMIT 1 OFFSET $3`, l.Subject, l.Feature, before)
}

// InsertHolder stores a new holder of a locked subject.
func (tx *Tx) InsertHolder(ctx context.Context, l Limit, h Holder) error {
	err := tx.exec(ctx, `INSERT INTO holders (subject, feature, holder, label, created_at, object_id, seen_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		l.Subject, l.Feature, h.ID, null(h.Label), micros(h.Since), null(h.ObjectID), micros(h.SeenAt))
	if err != nil {
		return err
	}
	return tx.countHolder(ctx, l, 1)
}

// DeleteHolder deletes a holder of a locked subject, and reports whether there was one.
func (tx *Tx) DeleteHolder(ctx context.Context, l Limit, id string) (bool, error) {
	n, err := tx.count(ctx, `DELETE FROM holders WHERE subject = $1 AND feature = $2 AND holder = $3`, l.Subject, l.Feature, id)
	if err != nil || n == 0 {
		return false, err
	}
	return true, tx.countHolder(ctx, l, -1)
}

func (tx *Tx) countHolder(ctx context.Context, l Limit, step int64) error {
	return tx.exec(ctx, `
		INSERT INTO holder_counts (subject, feature, used) VALUES ($1, $2, $3)
		ON CONFLICT (subject, feature) DO UPDATE SET used = holder_counts.used + $3`, l.Subject, l.Feature, step)
}

// UpdateHolder stores a holder in its Row.
func (tx *Tx) UpdateHolder(ctx context.Context, h Holder) error {
	return tx.exec(ctx, `UPDATE holders SET holder = $2, label = $3, created_at = $4, object_id = $5, seen_at = $6 WHERE id = $1`,
		h.Row, h.ID, null(h.Label), micros(h.Since), null(h.ObjectID), micros(h.SeenAt))
}

// EraseLabels removes the labels of a subject's holders, and returns how many there were.
func (tx *Tx) EraseLabels(ctx context.Context, subject string) (int64, error) {
	return tx.count(ctx, `UPDATE holders SET label = NULL WHERE subject = $1 AND label IS NOT NULL`, subject)
}
