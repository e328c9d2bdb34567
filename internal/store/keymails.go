package store

import (
	"context"
	"fmt"
	"strings"
)

// IsKeyMail reports whether a row is the mail of a licence key.
func (r Receipt) IsKeyMail() bool { return r.ObjectID != 0 }

// keyMailPrefix keeps a key's mail apart from its purchase's receipt, under the table's unique key.
func keyMailPrefix(objectID, request int64) string {
	return fmt.Sprintf("key %d.%d ", objectID, request)
}

// ProviderID returns the provider's id for the payment, or for the purchase of a key's mail.
func (r Receipt) ProviderID() string {
	return strings.TrimPrefix(r.PaymentID, keyMailPrefix(r.ObjectID, r.Request))
}

// QueueKeyMail queues the mail of a purchase's key, unless it has one for that request.
func (tx *Tx) QueueKeyMail(ctx context.Context, o *Object, request int64) error {
	tx.news = true
	return tx.exec(ctx, `
		INSERT INTO receipts (connection, payment_id, customer_id, object_id, request, data, state, created_at, next_at, attempts)
		VALUES ($1, $2, $3, $4, $5, '{}', 'queued', $6, $6, 0) ON CONFLICT (connection, payment_id) DO NOTHING`,
		o.Connection, keyMailPrefix(o.ID, request)+o.Ref.ID, null(o.Facts.CustomerID), o.ID, null(request), micros(tx.Now))
}

// KeyMails returns the mails of a purchase's keys, oldest first.
func (q Queries) KeyMails(ctx context.Context, objectID int64) ([]Receipt, error) {
	return many(ctx, q, receiptFields, selectReceipts+`WHERE object_id = $1 ORDER BY id`, objectID)
}

// KeyMailsOfSubject returns the mails of the keys of a subject's purchases, newest first.
func (q Queries) KeyMailsOfSubject(ctx context.Context, subject string, atMost int) ([]Receipt, error) {
	return many(ctx, q, receiptFields, selectReceipts+`WHERE object_id IN (SELECT id FROM objects WHERE subject = $1) ORDER BY id + 0 DESC LIMIT $2`,
		subject, atMost)
}

// DeleteUnsentKey forgets a key whose mail surely did not go out, so that nobody has it.
func (tx *Tx) DeleteUnsentKey(ctx context.Context, hash []byte) error {
	return tx.exec(ctx, `DELETE FROM license_keys WHERE secret_hash = $1`, hash)
}
