package receipt

import (
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// errChanged refuses a retry that was decided on before the receipt's latest try.
var errChanged = errors.New("has been tried again since you looked")

// Retry queues a receipt that is unknown, refused or skipped. For an unknown one,
// the operator takes the risk of a second mail.
func (s Receipts) Retry(ctx context.Context, id, actor string) (Receipt, error) {
	return s.retry(ctx, id, nil, actor)
}

// RetryAsSeen is Retry for an operator who saw the receipt after so many attempts.
func (s Receipts) RetryAsSeen(ctx context.Context, id string, attempts int64, actor string) (Receipt, error) {
	return s.retry(ctx, id, &attempts, actor)
}

func (s Receipts) retry(ctx context.Context, id string, attempts *int64, actor string) (Receipt, error) {
	var next store.Receipt
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		r, err := find(ctx, tx.Queries, id)
		next = r
		switch {
		case err != nil:
			return err
		case r.State == store.Sent && r.IsKeyMail():
			return fault.New(fault.Conflict, "receipt_sent", "%s has been sent; the buyer can ask for another key at /licenses/lost", id)
		case r.State == store.Sent:
			return fault.New(fault.Conflict, "receipt_sent", "%s has been sent, and a payment gets one receipt", id)
		case !s.HasMail:
			return fault.New(fault.Conflict, "no_mail", "%s; add it and restart", noMail)
		case r.State == store.Queued || r.State == store.Sending:
			return nil
		case attempts != nil && *attempts != r.Attempts:
			return fault.New(fault.Conflict, "receipt_changed", "this receipt %w, and is now %s; decide again", errChanged, r.State)
		case r.State == store.Refused:
			// The customer may have a better address by now.
			next.Message = ""
		}
		if r.MaybeSent() {
			next.ResentAt = billing.Earliest(r.ResentAt, tx.Now)
		}
		next.State, next.NextAt, next.UncertainAt, next.DeferredAt = store.Queued, tx.Now, time.Time{}, time.Time{}
		return errors.Join(advance(ctx, tx, r, next), tx.ClearAlert(ctx, unknownKey(r)),
			tx.SaveEntry(ctx, store.Entry{Source: store.FromOperator, Action: "retry " + id, Actor: actor}))
	})
	return s.show(next), err
}

// RetryRefused queues every refused receipt, and returns them. None of them has gone out.
func (s Receipts) RetryRefused(ctx context.Context, actor string) (ids.Page[Receipt], error) {
	queued := ids.Page[Receipt]{Items: []Receipt{}}
	for cursor := new(""); cursor != nil; {
		page, err := s.List(ctx, string(store.Refused), *cursor, ids.MaxPageSize)
		if err != nil {
			return queued, err
		}
		for _, seen := range page.Items {
			switch r, err := s.RetryAsSeen(ctx, seen.ID, seen.Attempts, actor); {
			case err == nil:
				queued.Items = append(queued.Items, r)
			case !errors.Is(err, errChanged) && r.State != store.Sent:
				return queued, err
			}
		}
		cursor = page.NextCursor
	}
	return queued, nil
}
