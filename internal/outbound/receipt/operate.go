package receipt

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// Receipt is a receipt, or a licence key's mail, as operators see it. It holds no personal details.
type Receipt struct {
	ID         string             `json:"id"`
	Kind       Kind               `json:"kind" enum:"receipt,license_key,lost_key" doc:"The last two mail a licence key, and have no amount."`
	Purchase   string             `json:"purchase,omitempty" doc:"The purchase whose licence key is mailed."`
	Connection string             `json:"connection"`
	PaymentID  string             `json:"payment_id" doc:"The provider's id for the payment, or for a licence key's purchase."`
	CustomerID string             `json:"customer_id,omitempty"`
	Amount     int64              `json:"amount" doc:"In the currency's smallest unit, tax included."`
	Currency   string             `json:"currency"`
	State      store.ReceiptState `json:"state" enum:"queued,sending,sent,unknown,refused,skipped"`
	MaybeSent  bool               `json:"maybe_sent,omitempty" doc:"A try may have gone out, so another may be a second copy."`
	Attempts   int64              `json:"attempts"`
	Error      string             `json:"error,omitempty"`
	CreatedAt  time.Time          `json:"created_at"`
	SentAt     time.Time          `json:"sent_at,omitzero"`
}

const noMail = "the configuration has no [mail] to send with"

func (s Receipts) show(r store.Receipt) Receipt {
	if !s.HasMail && (r.State == store.Queued || r.State == store.Sending) {
		r.Error = noMail
	}
	return Receipt{
		ID: ids.Receipt.Format(r.ID), Kind: kindOf(r), Purchase: ids.Purchase.Format(r.ObjectID),
		Connection: r.Connection, PaymentID: r.ProviderID(), CustomerID: r.CustomerID,
		Amount: r.Payment.Amount, Currency: r.Payment.Currency, State: r.State, Attempts: r.Attempts, Error: r.Error,
		CreatedAt: r.CreatedAt, SentAt: r.SentAt, MaybeSent: r.MaybeSent() && r.State != store.Sent,
	}
}

// Receipts are the receipts in a database.
type Receipts struct {
	DB *store.DB
	// HasMail is false where the configuration has no way to send any.
	HasMail bool
}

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
		func(r store.Receipt) (int64, Receipt) { return r.ID, s.show(r) })
}

// Get returns one receipt.
func (s Receipts) Get(ctx context.Context, id string) (Receipt, error) {
	r, err := find(ctx, s.DB.Queries, id)
	return s.show(r), err
}

func find(ctx context.Context, q store.Queries, id string) (store.Receipt, error) {
	row, _ := ids.Receipt.Parse(id)
	r, err := q.Receipt(ctx, row)
	if errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound, "unknown_receipt", "there is no receipt %.80q; list the receipts to see their ids", id)
	}
	return r, err
}

// Resume has mail tried at once, since a restart may have mended its settings. With no
// mail configured any more, it tells of the receipts that wait.
func (s Receipts) Resume(ctx context.Context) error {
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		waiting, err := tx.NewestWaitingReceipt(ctx)
		if err != nil {
			return err
		}
		a := alert.About("", alert.MailMissing, "Mail to buyers is queued, but "+noMail+".")
		a.Mark = waiting
		var u alert.Update
		u.Set(waiting != 0 && !s.HasMail, a)
		return errors.Join(u.Apply(ctx, tx), judgeService(ctx, tx, nil))
	})
}
