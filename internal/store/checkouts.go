package store

import (
	"context"
	"crypto/rand"
	"time"
)

// Checkout is a checkout that Paidup made.
type Checkout struct {
	Connection, ProviderID string
	Subject                string
	ExpiresAt              time.Time
	// KeptUntil, where set, is when it is dropped if nothing has come of it.
	KeptUntil time.Time
	// RequestKey, where set, is unique; RequestHash and URL then replay the answer.
	RequestKey, RequestHash, URL string
}

const selectCheckouts = `SELECT connection, provider_id, subject, expires_at, request_key, request_hash, secret_url FROM checkouts `

func checkoutFields(c *Checkout) []any {
	return []any{&c.Connection, &c.ProviderID, &c.Subject, timeOf(&c.ExpiresAt), orZero(&c.RequestKey), orZero(&c.RequestHash), orZero(&c.URL)}
}

// InsertCheckout stores a checkout, unless another has its request key. The column
// "reference" is for the first release's checkouts. Later ones need no row for that, and
// get a value that is never sent.
func (tx *Tx) InsertCheckout(ctx context.Context, c Checkout) error {
	if !c.KeptUntil.IsZero() {
		if err := tx.dropUnpaidCheckouts(ctx); err != nil {
			return err
		}
	}
	return tx.exec(ctx, `
		INSERT INTO checkouts (connection, provider_id, reference, subject, created_at, expires_at, request_key, request_hash, secret_url, kept_until)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (request_key) DO NOTHING`,
		c.Connection, c.ProviderID, rand.Text(), c.Subject, micros(tx.Now), micros(c.ExpiresAt), null(c.RequestKey), null(c.RequestHash), prose(c.URL),
		micros(c.KeptUntil))
}

// dropUnpaidCheckouts lets those that strangers make displace each other. One that is paid later
// still finds its subject by its reference.
func (tx *Tx) dropUnpaidCheckouts(ctx context.Context) error {
	const oldest = `id IN (SELECT id FROM checkouts WHERE kept_until < $1 ORDER BY kept_until LIMIT 100)`
	const paid = `EXISTS (SELECT 1 FROM objects WHERE subject = checkouts.subject)`
	err := tx.exec(ctx, `UPDATE checkouts SET kept_until = NULL WHERE `+oldest+` AND `+paid, micros(tx.Now))
	if err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM checkouts WHERE `+oldest+` AND NOT `+paid, micros(tx.Now))
}

// CheckoutByKey returns the checkout with a request key, or one with no ProviderID.
func (q Queries) CheckoutByKey(ctx context.Context, key string) (Checkout, error) {
	return optional(ctx, q, checkoutFields, selectCheckouts+`WHERE request_key = $1`, key)
}

// CheckoutSubject returns whom Paidup made a checkout for, by the provider's id
// or else by the reference, and "" where it made none.
func (q Queries) CheckoutSubject(ctx context.Context, connection, providerID, reference string) (string, error) {
	return one(ctx, q, value[string], `
		SELECT coalesce(
			(SELECT subject FROM checkouts WHERE connection = $1 AND provider_id = $2),
			(SELECT subject FROM checkouts WHERE reference = $3 AND connection || '' = $1))`, connection, providerID, reference)
}

// CheckoutsOfSubject returns the provider's ids of a subject's newest checkouts.
func (q Queries) CheckoutsOfSubject(ctx context.Context, connection, subject string, atMost int) ([]string, error) {
	return many(ctx, q, value[string], `SELECT provider_id FROM checkouts WHERE subject = $1 AND connection || '' = $2 ORDER BY id DESC LIMIT $3`,
		subject, connection, atMost)
}
