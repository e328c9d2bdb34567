package receipt

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Receipt is a receipt as operators see it. It holds no personal details.
type Receipt struct {
	ID         string             `json:"id"`
	Connection string             `json:"connection"`
	PaymentID  string             `json:"payment_id" doc:"The provider's id for the payment."`
	CustomerID string             `json:"customer_id,omitempty"`
	Amount     int64              `json:"amount" doc:"In the currency's smallest unit, tax included."`
	Currency   string             `json:"currency"`
	State      store.ReceiptState `json:"state" enum:"queued,sending,sent,unknown,refused,skipped"`
	Attempts   int64              `json:"attempts"`
	Error      string             `json:"error,omitempty"`
	CreatedAt  time.Time          `json:"created_at"`
	SentAt     time.Time          `json:"sent_at,omitzero"`
}

func show(r store.Receipt) Receipt {
	return Receipt{
		ID: ids.Receipt.Format(r.ID), Connection: r.Connection, PaymentID: r.PaymentID, CustomerID: r.CustomerID,
		Amount: r.Payment.Amount, Currency: r.Payment.Currency, State: r.State, Attempts: r.Attempts, Error: r.Error,
		CreatedAt: r.CreatedAt, SentAt: r.SentAt,
	}
}

// Receipts are the receipts in a database.
type Receipts struct{ DB *store.DB }

var states = []store.ReceiptState{"", store.Queued, store.Sending, store.Sent, store.Unknown, store.Refused, store.Skipped}

// List returns a page of the receipts in a state, or of all for "", newest first.
func (s Receipts) List(ctx context.Context, state, cursor string, atMost int) (ids.Page[Receipt], error) {
	if !slices.Contains(states, store.ReceiptState(state)) {
		return ids.Page[Receipt]{}, fault.New(fault.Invalid, "invalid_state", "state must be queued, sending, sent, unknown, refused or skipped")
	}
	return ids.List(ids.Receipt, cursor, atMost,
		func(before int64, atMost int) ([]store.Receipt, error) {
			return s.DB.Receipts(ctx, store.ReceiptState(state), before, atMost)
		},
		func(r store.Receipt) (int64, Receipt) { return r.ID, show(r) })
}

// Retry queues a receipt that is unknown, refused or skipped. For an unknown one,
// the operator takes the risk of a second mail.
func (s Receipts) Retry(ctx context.Context, id, actor string) (Receipt, error) {
	row, _ := ids.Receipt.Parse(id)
	var next store.Receipt
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		r, err := tx.Receipt(ctx, row)
		next = r
		switch {
		case errors.Is(err, store.ErrNotFound):
			return fault.New(fault.NotFound, "unknown_receipt", "there is no receipt %.80q; list the receipts to see their ids", id)
		case err != nil || r.State == store.Queued || r.State == store.Sending:
			return err
		case r.State == store.Sent:
			return fault.New(fault.Conflict, "receipt_sent", "%s has been sent, and a payment gets one receipt", id)
		case r.State == store.Refused:
			// The customer may have a better address by now.
			next.Message = ""
		}
		next.State, next.NextAt, next.UncertainAt, next.DeferredAt = store.Queued, tx.Now, time.Time{}, time.Time{}
		return errors.Join(advance(ctx, tx, r, next), tx.ClearAlert(ctx, unknownKey(r)),
			tx.SaveEntry(ctx, store.Entry{Source: store.FromOperator, Action: "retry " + id, Actor: actor}))
	})
	return show(next), err
}

// RetryRefused queues every refused receipt, and returns them.
func (s Receipts) RetryRefused(ctx context.Context, actor string) (ids.Page[Receipt], error) {
	queued := ids.Page[Receipt]{Items: []Receipt{}}
	for cursor := new(""); cursor != nil; {
		page, err := s.List(ctx, string(store.Refused), *cursor, ids.MaxPageSize)
		for i := 0; i < len(page.Items) && err == nil; i++ {
			page.Items[i], err = s.Retry(ctx, page.Items[i].ID, actor)
		}
		if err != nil {
			return queued, err
		}
		queued.Items, cursor = append(queued.Items, page.Items...), page.NextCursor
	}
	return queued, nil
}

// Resume has mail tried at once, since a restart may have mended its settings.
// With no mail configured any more, it clears the alert that nothing else would.
func (s Receipts) Resume(ctx context.Context) error {
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return judgeService(ctx, tx, nil) })
}
