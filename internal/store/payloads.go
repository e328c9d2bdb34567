package store

import (
	"context"
	"time"
)

func (tx *Tx) insertPayload(ctx context.Context, e *Event) error {
	return tx.exec(ctx, `INSERT INTO payloads (event_id, received_at, payload, size) VALUES ($1, $2, $3, $4)`,
		e.ID, micros(e.ReceivedAt), e.block(), len(e.Payload))
}

const ofFinishedEvent = `(SELECT processed_at FROM events WHERE id = event_id) IS NOT NULL`

// selectPrunable stops at the first payload that is too young, since ids rise with time. It
// looks for that one only within the batch, or each step would read the whole backlog.
// One that a wrong clock has dated ahead does not stop it.
const selectPrunable = `SELECT event_id FROM payloads
	WHERE event_id < coalesce((
			SELECT event_id FROM (
				SELECT event_id, received_at FROM payloads WHERE received_at <= $2 AND ` + ofFinishedEvent + ` ORDER BY event_id LIMIT $3
			) AS batch WHERE received_at >= $1 ORDER BY event_id LIMIT 1), 9223372036854775807)
		AND received_at < $1 AND ` + ofFinishedEvent + ` ORDER BY event_id LIMIT $3`

// PrunePayloads drops the payloads of atMost finished events received
// before a time, and returns how many.
func (tx *Tx) PrunePayloads(ctx context.Context, before time.Time, atMost int) (int64, error) {
	return tx.count(ctx, `DELETE FROM payloads WHERE event_id IN (`+selectPrunable+`)`, micros(before), micros(tx.Now), atMost)
}

// CountPrunable counts what PrunePayloads would drop, up to atMost.
func (db *DB) CountPrunable(ctx context.Context, before time.Time, atMost int64) (int64, error) {
	return one(ctx, db.Queries, value[int64], `SELECT count(*) FROM (`+selectPrunable+`) AS due`, micros(before), micros(db.Now()), atMost)
}

// CountUnfinishedBefore counts the unfinished events received before a time.
func (q Queries) CountUnfinishedBefore(ctx context.Context, before time.Time) (int64, error) {
	return one(ctx, q, value[int64], `SELECT count(*) FROM events WHERE processed_at IS NULL AND received_at < $1`, micros(before))
}

// SetPayload replaces an event's payload; nil drops it.
func (tx *Tx) SetPayload(ctx context.Context, id int64, payload []byte) error {
	if payload == nil {
		return tx.exec(ctx, `DELETE FROM payloads WHERE event_id = $1`, id)
	}
	return tx.exec(ctx, `UPDATE payloads SET payload = $2, size = $3 WHERE event_id = $1`, id, Compress(payload).block, len(payload))
}

// PayloadsOfCustomer returns the events that name a customer and still have a payload.
func (q Queries) PayloadsOfCustomer(ctx context.Context, connection, customerID string) ([]Event, error) {
	return many(ctx, q, eventFieldsWithPayload,
		selectWithPayload+`WHERE customer_id = $1 AND connection || '' = $2 AND payload IS NOT NULL`, customerID, connection)
}

// PayloadsOfStorePurchases is PayloadsOfCustomer for a subject's purchases that have no customer.
func (q Queries) PayloadsOfStorePurchases(ctx context.Context, subject string) ([]Event, error) {
	return many(ctx, q, eventFieldsWithPayload, selectWithPayload+`WHERE payload IS NOT NULL AND id IN (
		SELECT history.event_id FROM objects JOIN history ON object_id = objects.id WHERE objects.subject = $1 AND objects.customer_id IS NULL)`, subject)
}

// PayloadsOfNobody pages through the events that name no customer and still have
// a payload.
func (q Queries) PayloadsOfNobody(ctx context.Context, after int64, atMost int) ([]Event, error) {
	return many(ctx, q, eventFieldsWithPayload,
		selectWithPayload+`WHERE id > $1 AND customer_id IS NULL AND payload IS NOT NULL ORDER BY id LIMIT $2`, after, atMost)
}

// PayloadsUnapplied pages back through the events that could not be applied, with their payloads.
func (q Queries) PayloadsUnapplied(ctx context.Context, before int64, atMost int) ([]Event, error) {
	return many(ctx, q, eventFieldsWithPayload,
		selectWithPayload+`WHERE processed_at IS NULL AND id < $1 AND awaits IS NULL ORDER BY id DESC LIMIT $2`, before, atMost)
}
