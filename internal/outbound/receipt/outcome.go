package receipt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/outbound/circuit"
	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/store"
)

// record stores the outcome of a try that began at began.
func (l *Worker) record(ctx context.Context, r store.Receipt, began time.Time, outcome error) error {
	failed, _ := errors.AsType[*mail.Error](outcome)
	_, skipped := errors.AsType[skipError](outcome)
	switch {
	case errors.Is(outcome, errTaken):
		return nil
	case failed != nil && failed.Outcome == mail.Unknown:
		l.Log.WarnContext(ctx, "receipt may have been sent", "receipt", ids.Receipt.Format(r.ID), "error", failed)
	case failed != nil:
		l.Log.WarnContext(ctx, "receipt not sent", "receipt", ids.Receipt.Format(r.ID), "error", failed)
	case outcome != nil && !skipped:
		return outcome
	}
	err := l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		next := l.after(r, began, tx.Now, outcome, failed)
		if err := advance(ctx, tx, r, next); err != nil {
			return err
		}
		if next.State == store.Unknown {
			a := store.Alert{AlertKey: unknownKey(r), Mark: next.Attempts, ObjectID: r.ObjectID}
			a.Message = fmt.Sprintf("The %s may or may not have been sent: %s.", describe(r), next.Error)
			if err := tx.RaiseAlert(ctx, a); err != nil {
				return err
			}
		}
		// One address that is always put off says nothing new about the service.
		if outcome == nil || failed != nil && next.State != store.Unknown && (failed.Outcome != mail.Later || r.DeferredAt.IsZero()) {
			return judgeService(ctx, tx, failed)
		}
		return nil
	})
	if errors.Is(err, errTaken) {
		return nil
	}
	return err
}

// after returns a receipt as a try leaves it.
func (l *Worker) after(r store.Receipt, began, now time.Time, outcome error, failed *mail.Error) store.Receipt {
	if r.State != store.Sending {
		r.Attempts++
	}
	r.NextAt, r.Error = time.Time{}, ""
	if outcome == nil {
		r.State, r.SentAt = store.Sent, now
		return r
	}
	r.Error = outcome.Error()
	if failed != nil && failed.Outcome == mail.Unknown {
		r.UncertainAt = billing.Earliest(r.UncertainAt, began)
	}
	if failed != nil && failed.Outcome == mail.Later {
		r.DeferredAt = billing.Earliest(r.DeferredAt, now)
	}
	switch {
	case failed == nil:
		r.State = store.Skipped
	case !l.mayRepeat(r, now):
		r.State = store.Unknown
	case failed.Outcome == mail.Refused, failed.Outcome == mail.Later && now.Sub(r.DeferredAt) > giveUpAfter:
		r.State = store.Refused
		if r.MaybeSent() {
			// Refused receipts are retried in bulk, as surely not sent. The customer may
			// have a better address by the next try, so the message is dropped.
			r.State, r.Message, r.Error = store.Unknown, "", "an earlier try may have gone out, and the last one failed: "+r.Error
		}
	case failed.Outcome == mail.Down:
		// The circuit paces the tries while nothing can pass.
		r.State, r.NextAt = store.Queued, now
	default:
		r.State, r.NextAt = store.Queued, now.Add(max(billing.Backoff(int(r.Attempts)), failed.RetryAfter))
	}
	return r
}

// judgeService pauses the worker while the service is down, and raises or clears its
// alert. Refusals count too: a relay that is set up wrongly refuses every address.
func judgeService(ctx context.Context, tx *store.Tx, failed *mail.Error) error {
	before, err := tx.Circuit(ctx, breaker.Name)
	if err != nil || failed == nil && before.Failures == 0 {
		return err
	}
	result := circuit.Result{Succeeded: true}
	a := store.Alert{AlertKey: store.AlertKey{Code: alert.MailFailing}}
	if failed != nil {
		a.Message = "Mail to buyers is not going out: " + failed.Message + "."
		result = circuit.Result{Failures: 1, MessageAtFault: failed.Outcome != mail.Down}
		// An address that is put off waits alone.
		if failed.Outcome == mail.Down || failed.Outcome == mail.Unknown {
			result.RetryAfter = failed.RetryAfter
		}
	}
	after, err := breaker.Record(ctx, tx, before, result)
	if err != nil {
		return err
	}
	var u alert.Update
	u.Set(after.Failures >= alertAfter, a)
	return u.Apply(ctx, tx)
}

func unknownKey(r store.Receipt) store.AlertKey {
	return store.AlertKey{Connection: r.Connection, Code: alert.ReceiptUnknown, About: ids.Receipt.Format(r.ID)}
}
