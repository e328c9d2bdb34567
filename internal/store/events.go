package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Event is a row of the inbox.
type Event struct {
	ID         int64
	Connection string
	ProviderID string
	Type       string
	CustomerID string
	ReceivedAt time.Time
	Attempts   int64
	// Repeats counts the deliveries after it was finished, the last at RepeatedAt.
	Repeats    int64
	RepeatedAt time.Time
	Progress
	// Payload is nil once pruned or erased, and in listings.
	Payload []byte
	// Compressed, if it is of that very payload, spares InsertEvent the work.
	Compressed *Compressed
}

const eventColumns = `id, connection, provider_id, type, customer_id, events.received_at, attempts,
	state, processed_at, abandoned_at, note, error, awaits, retry_at, repeats, repeated_at`

func eventFields(e *Event) []any {
	return []any{
		&e.ID, &e.Connection, &e.ProviderID, &e.Type, orZero(&e.CustomerID), timeOf(&e.ReceivedAt), &e.Attempts,
		&e.State, timeOf(&e.ProcessedAt), timeOf(&e.AbandonedAt), orZero(&e.Note), orZero(&e.Error),
		orZero(&e.Awaits), timeOf(&e.RetryAt), orZero(&e.Repeats), timeOf(&e.RepeatedAt),
	}
}

const selectWithPayload = `SELECT ` + eventColumns + `, payload, size FROM events LEFT JOIN payloads ON event_id = id `

func eventFieldsWithPayload(e *Event) []any {
	return append(eventFields(e), &e.Payload, sizeOf(&e.Payload))
}

// values are the columns that an insert and an update share.
func (e *Event) values() []any {
	return []any{
		e.Connection, e.ProviderID, e.Type, null(e.CustomerID), e.Attempts, string(e.State), micros(e.ProcessedAt),
		micros(e.AbandonedAt), prose(e.Note), prose(e.Error), null(e.Awaits), micros(e.RetryAt),
	}
}

// InsertEvent stores a new event and sets its ID. It reports false, and stores
// nothing, where the connection already has an event with that provider id.
func (tx *Tx) InsertEvent(ctx context.Context, e *Event) (bool, error) {
	id, err := tx.writer.insert(ctx, `
		INSERT INTO events (connection, provider_id, type, customer_id, attempts, state, processed_at,
			abandoned_at, note, error, awaits, retry_at, received_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (connection, provider_id) DO NOTHING`, append(e.values(), micros(e.ReceivedAt))...)
	e.ID = id
	if id != 0 && e.Payload != nil {
		err = tx.insertPayload(ctx, e)
	}
	return id != 0, err
}

// UpdateEvent rewrites a stored event, but not its payload.
func (tx *Tx) UpdateEvent(ctx context.Context, e *Event) error {
	return tx.exec(ctx, `
		UPDATE events SET type = $3, customer_id = $4, attempts = $5, state = $6, processed_at = $7,
			abandoned_at = $8, note = $9, error = $10, awaits = $11, retry_at = $12
		WHERE connection = $1 AND provider_id = $2`, e.values()...)
}

// CountRepeat notes another delivery of a finished event.
func (tx *Tx) CountRepeat(ctx context.Context, id int64) error {
	return tx.exec(ctx, `UPDATE events SET repeats = coalesce(repeats, 0) + 1, repeated_at = $2 WHERE id = $1`, id, micros(tx.Now))
}

// FinishAwaiting finishes the events that waited for a read of an object,
// abandoned ones included.
func (tx *Tx) FinishAwaiting(ctx context.Context, connection string, ref billing.Ref) error {
	return tx.exec(ctx, `
		UPDATE events SET state = 'processed', processed_at = $3, abandoned_at = NULL, error = NULL,
			awaits = NULL, retry_at = NULL
		WHERE connection = $1 AND awaits = $2`, connection, ref.String(), micros(tx.Now))
}

// FailAwaiting records a failed read on the events that wait for it.
func (tx *Tx) FailAwaiting(ctx context.Context, connection string, ref billing.Ref, cause error) error {
	return tx.exec(ctx, `
		UPDATE events SET state = 'failed', error = $3, attempts = attempts + 1
		WHERE connection = $1 AND awaits = $2 AND abandoned_at IS NULL`,
		connection, ref.String(), prose(cause.Error()))
}

// AbandonEvent abandons an event, unless it is finished or abandoned already.
func (tx *Tx) AbandonEvent(ctx context.Context, id int64) error {
	return tx.exec(ctx, `
		UPDATE events SET state = 'abandoned', abandoned_at = $2, retry_at = NULL
		WHERE id = $1 AND processed_at IS NULL AND abandoned_at IS NULL`, id, micros(tx.Now))
}

// RetryAwaiting makes a connection's waiting events due for another try.
func (tx *Tx) RetryAwaiting(ctx context.Context, connection string) error {
	return tx.exec(ctx, `
		UPDATE events SET retry_at = $2 WHERE connection = $1 AND awaits IS NOT NULL AND abandoned_at IS NULL`,
		connection, micros(tx.Now))
}

// Event returns an event with its payload.
func (q Queries) Event(ctx context.Context, id int64) (Event, error) {
	return one(ctx, q, eventFieldsWithPayload, selectWithPayload+`WHERE id = $1`, id)
}

// EventWithoutPayload is Event for a caller that holds many.
func (q Queries) EventWithoutPayload(ctx context.Context, id int64) (Event, error) {
	return one(ctx, q, eventFields, `SELECT `+eventColumns+` FROM events WHERE id = $1`, id)
}

// EventByKey returns an event with its payload, by the provider's id for it.
func (q Queries) EventByKey(ctx context.Context, connection, providerID string) (Event, error) {
	return one(ctx, q, eventFieldsWithPayload, selectWithPayload+`WHERE connection = $1 AND provider_id = $2`, connection, providerID)
}

// EventsOfCustomer returns the newest events that name a customer, without payloads.
func (q Queries) EventsOfCustomer(ctx context.Context, connection, customerID string, atMost int) ([]Event, error) {
	return many(ctx, q, eventFields,
		`SELECT `+eventColumns+` FROM events WHERE customer_id = $1 AND connection || '' = $2 ORDER BY id DESC LIMIT $3`, customerID, connection, atMost)
}

// EventFilter selects events. Zero fields select all.
type EventFilter struct {
	State      EventState
	Connection string
	Type       string
	// Since leaves out the events received before it.
	Since time.Time
	// OldestFirst holds for every state; otherwise only for the unfinished ones.
	OldestFirst bool
	// After continues a listing after the event with this ID.
	After int64
	Limit int
}

// Events lists events without their payloads: unfinished ones oldest first,
// as they are to be worked through, and any others newest first.
func (q Queries) Events(ctx context.Context, f EventFilter) ([]Event, error) {
	where, order, state := `processed_at IS NULL AND id > $1`, `id`, f.State
	switch {
	case f.State == Unfinished:
		state = ""
	case f.State != "" && !f.State.Finished():
	case f.OldestFirst:
		where = `id > $1`
	default:
		where, order, f.After = `id < $1`, `id DESC`, cmp.Or(f.After, math.MaxInt64)
		if f.State != "" || f.Connection != "" || f.Type != "" {
			return q.newestOfKinds(ctx, f)
		}
	}
	return many(ctx, q, eventFields, fmt.Sprintf(`
		SELECT %s FROM events
		WHERE %s AND ($2 = '' OR state = $2) AND ($3 = '' OR connection = $3) AND ($4 = '' OR type = $4)
			AND received_at >= $5
		ORDER BY %s LIMIT $6`, eventColumns, where, order),
		f.After, string(state), f.Connection, f.Type, f.Since.UnixMicro(), f.Limit)
}

// EventsToRetry returns the ids of the events whose next try is due, oldest first.
func (q Queries) EventsToRetry(ctx context.Context, now time.Time, atMost int) ([]int64, error) {
	return many(ctx, q, value[int64],
		`SELECT id FROM events WHERE retry_at <= $1 ORDER BY received_at, id LIMIT $2`, micros(now), atMost)
}

// CountUnfinished counts by connection the events that are still being worked
// on, with the earliest.
func (q Queries) CountUnfinished(ctx context.Context) ([]Tally, error) {
	return many(ctx, q, tallyFields, `
		SELECT connection, count(*), min(received_at) FROM events
		WHERE processed_at IS NULL AND state <> 'abandoned' GROUP BY connection || '', connection`)
}

// CountFailing counts by connection the events that could not be applied, and those
// whose read fails: if they came before a time, or told so little as to name no customer.
func (q Queries) CountFailing(ctx context.Context, before time.Time) ([]Tally, error) {
	return many(ctx, q, tallyFields, `
		SELECT connection, count(*), min(received_at) FROM events
		WHERE processed_at IS NULL AND state = 'failed' AND (awaits IS NULL OR customer_id IS NULL OR received_at < $1)
		GROUP BY connection || '', connection`, micros(before))
}

// CountAbandoned counts the abandoned events by connection, with the latest abandonment.
func (q Queries) CountAbandoned(ctx context.Context) ([]Tally, error) {
	return many(ctx, q, tallyFields, `
		SELECT connection, count(*), max(abandoned_at) FROM events
		WHERE processed_at IS NULL AND state = 'abandoned' GROUP BY connection || '', connection`)
}

// NewestEvent returns the id of a connection's newest event after a given one, or zero.
func (q Queries) NewestEvent(ctx context.Context, connection string, after int64) (int64, error) {
	return optional(ctx, q, value[int64],
		`SELECT id FROM events WHERE id > $2 AND connection || '' = $1 ORDER BY id DESC LIMIT 1`, connection, after)
}
