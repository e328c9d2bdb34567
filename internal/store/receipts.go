package store

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// ReceiptState says how far a receipt has come.
type ReceiptState string

// The states of a receipt.
const (
	Queued ReceiptState = "queued"
	// Sending is committed before the message goes out, so a crash cannot hide a send.
	Sending ReceiptState = "sending"
	Sent    ReceiptState = "sent"
	// Unknown may have been sent, and sending it again could mail twice.
	Unknown ReceiptState = "unknown"
	Refused ReceiptState = "refused"
	// Skipped has no address to go to.
	Skipped ReceiptState = "skipped"
)

// Receipt is the receipt for one payment, or the mail of a licence key.
type Receipt struct {
	ID                                int64
	Connection, PaymentID, CustomerID string
	Payment                           billing.Payment
	State                             ReceiptState
	CreatedAt, SentAt                 time.Time
	// NextAt is the next try, or when a send in progress counts as cut off.
	NextAt time.Time
	// UncertainAt is the first try that may have sent it.
	UncertainAt time.Time
	// ResentAt is when an operator first took the risk of a second copy.
	ResentAt time.Time
	// DeferredAt is the first try that was told "later".
	DeferredAt time.Time
	Attempts   int64
	Error      string
	// Message is the JSON of the rendered mail: empty before the first send, and
	// after an erasure.
	Message string
	// ObjectID is the purchase of a key's mail, which has no Payment and never a Message.
	ObjectID int64
	// Request numbers the mails that answer "I lost my key". It is zero for the purchase's own.
	Request int64
}

// MaybeSent reports whether any try may have gone out without a clear answer.
func (r Receipt) MaybeSent() bool { return !r.UncertainAt.IsZero() || !r.ResentAt.IsZero() }

const selectReceipts = `SELECT id, connection, payment_id, customer_id, data, state, created_at, sent_at, next_at, uncertain_at,
	resent_at, deferred_at, attempts, error, message, object_id, request FROM receipts `

func receiptFields(r *Receipt) []any {
	return []any{
		&r.ID, &r.Connection, &r.PaymentID, orZero(&r.CustomerID), jsonOf(&r.Payment), &r.State, timeOf(&r.CreatedAt),
		timeOf(&r.SentAt), timeOf(&r.NextAt), timeOf(&r.UncertainAt), timeOf(&r.ResentAt), timeOf(&r.DeferredAt),
		&r.Attempts, orZero(&r.Error), orZero(&r.Message), orZero(&r.ObjectID), orZero(&r.Request),
	}
}

// QueueReceipt queues the receipt for a payment, unless it has one.
func (tx *Tx) QueueReceipt(ctx context.Context, o *Object, p billing.Payment) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	tx.news = true
	return tx.exec(ctx, `
		INSERT INTO receipts (connection, payment_id, customer_id, data, state, created_at, next_at, attempts)
		VALUES ($1, $2, $3, $4, 'queued', $5, $5, 0) ON CONFLICT (connection, payment_id) DO NOTHING`,
		o.Connection, o.Ref.ID, null(o.Facts.CustomerID), string(data), micros(tx.Now))
}

// AdvanceReceipt moves a receipt from one state to the next, and reports false
// where somebody else has moved it first. It writes the message only if that
// differs between the two, so it never brings back one that was erased meanwhile.
func (tx *Tx) AdvanceReceipt(ctx context.Context, from, to Receipt) (bool, error) {
	n, err := tx.count(ctx, `
		UPDATE receipts SET state = $4, sent_at = $5, next_at = $6, uncertain_at = $7, attempts = $8, error = $9, deferred_at = $10,
			resent_at = $12
		WHERE id = $1 AND state = $2 AND attempts = $3 AND (state <> 'queued' OR next_at = $11)`,
		from.ID, string(from.State), from.Attempts,
		string(to.State), micros(to.SentAt), micros(to.NextAt), micros(to.UncertainAt), to.Attempts, prose(to.Error), micros(to.DeferredAt),
		micros(from.NextAt), micros(to.ResentAt))
	if err == nil && n == 1 && to.Message != from.Message {
		err = tx.exec(ctx, `UPDATE receipts SET message = $2 WHERE id = $1`, from.ID, null(to.Message))
	}
	return n == 1, err
}

// EraseReceipts drops the messages to a customer, and skips those not yet sent.
func (tx *Tx) EraseReceipts(ctx context.Context, connection, customerID string) error {
	return tx.exec(ctx, `
		UPDATE receipts SET message = NULL,
			next_at = CASE WHEN state = 'queued' THEN NULL ELSE next_at END,
			error = CASE WHEN state = 'queued' THEN 'the customer was erased' ELSE error END,
			state = CASE WHEN state = 'queued' THEN 'skipped' ELSE state END
		WHERE customer_id = $1 AND connection || '' = $2`, customerID, connection)
}

// RequeueReceipts queues again a customer's recent receipts that had no address.
func (tx *Tx) RequeueReceipts(ctx context.Context, connection, customerID string, since time.Time) error {
	// The sender may have found no address already, and be about to skip a queued one.
	// Moving its time makes that write fail, so the sender looks again.
	err := tx.exec(ctx, `UPDATE receipts SET next_at = next_at - 1 WHERE customer_id = $1 AND connection || '' = $2 AND state = 'queued'`,
		customerID, connection)
	if err != nil {
		return err
	}
	n, err := tx.count(ctx, `
		UPDATE receipts SET state = 'queued', next_at = $4, attempts = 0, error = NULL
		WHERE customer_id = $1 AND connection || '' = $2 AND state = 'skipped' AND created_at >= $3`,
		customerID, connection, micros(since), micros(tx.Now))
	tx.news = tx.news || n > 0
	return err
}

// Receipt returns one receipt.
func (q Queries) Receipt(ctx context.Context, id int64) (Receipt, error) {
	return one(ctx, q, receiptFields, selectReceipts+`WHERE id = $1`, id)
}

// ReceiptDue returns the receipt that is longest due, or one with no ID.
func (q Queries) ReceiptDue(ctx context.Context, now time.Time) (Receipt, error) {
	return optional(ctx, q, receiptFields, selectReceipts+`WHERE next_at <= $1 ORDER BY next_at, id LIMIT 1`, micros(now))
}

// NewestWaitingReceipt returns the id of the newest that is queued or being sent, or zero.
func (q Queries) NewestWaitingReceipt(ctx context.Context) (int64, error) {
	return one(ctx, q, value[int64], `SELECT coalesce(max(id + 0), 0) FROM receipts WHERE next_at > 0`)
}

// Receipts lists the receipts in a state, or all for "", newest first.
func (q Queries) Receipts(ctx context.Context, state ReceiptState, before int64, atMost int) ([]Receipt, error) {
	// Nearly all are sent, so the others are found through the indexes that hold only them.
	where := `id < $1 AND ($2 = '' OR state = $2) ORDER BY id`
	switch state {
	case Queued, Sending:
		where = `next_at > 0 AND state = $2 AND id + 0 < $1 ORDER BY id + 0`
	case Unknown, Refused, Skipped:
		where = `next_at IS NULL AND state <> 'sent' AND state = $2 AND id + 0 < $1 ORDER BY id + 0`
	}
	return many(ctx, q, receiptFields, selectReceipts+`WHERE `+where+` DESC LIMIT $3`, cmp.Or(before, math.MaxInt64), string(state), atMost)
}
