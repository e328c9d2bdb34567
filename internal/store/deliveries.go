package store

import (
	"context"
	"time"
)

// DeliveryKey names one count of deliveries.
type DeliveryKey struct {
	Connection string
	Hour       time.Time
	Outcome    string
}

// Deliveries counts the deliveries that a connection answered in one way in one hour.
type Deliveries struct {
	DeliveryKey
	Count  int64
	LastAt time.Time
}

const selectDeliveries = `SELECT connection, hour_at, outcome, count, last_at FROM deliveries `

func deliveryFields(d *Deliveries) []any {
	return []any{&d.Connection, timeOf(&d.Hour), &d.Outcome, &d.Count, timeOf(&d.LastAt)}
}

// AddDeliveries adds to a count.
func (tx *Tx) AddDeliveries(ctx context.Context, d Deliveries) error {
	return tx.exec(ctx, `
		INSERT INTO deliveries (connection, hour_at, outcome, count, last_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (connection, hour_at, outcome) DO UPDATE
		SET count = deliveries.count + $4, last_at = CASE WHEN deliveries.last_at > $5 THEN deliveries.last_at ELSE $5 END`,
		d.Connection, micros(d.Hour), d.Outcome, d.Count, micros(d.LastAt))
}

// DeliveriesSince returns a connection's counts from an hour on.
func (q Queries) DeliveriesSince(ctx context.Context, connection string, hour time.Time) ([]Deliveries, error) {
	return many(ctx, q, deliveryFields, selectDeliveries+`WHERE connection = $1 AND hour_at >= $2`, connection, micros(hour))
}

// LastStoredDelivery returns when a connection last answered 200, or the zero time.
func (q Queries) LastStoredDelivery(ctx context.Context, connection string) (time.Time, error) {
	last, err := optional(ctx, q, deliveryFields, selectDeliveries+`
		WHERE connection = $1 AND outcome IN ('processed', 'pending', 'ignored', 'duplicate')
		ORDER BY hour_at DESC, last_at DESC LIMIT 1`, connection)
	return last.LastAt, err
}
