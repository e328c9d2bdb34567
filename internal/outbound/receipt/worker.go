// Package receipt mails one receipt for each payment, and the licence keys of purchases.
//
// The ledger queues it, under a unique key, in the transaction that learns of the
// payment. It is rendered once and stored, and sent from here, so mail can never
// fail a delivery or delay access. A key's mail goes the same way, but is never stored.
package receipt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	netmail "net/mail"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/outbound/circuit"
	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// A send that has not been recorded after sendLease was cut off by a crash.
	sendLease = time.Minute
	// alertAfter failures in a row raise an alert.
	alertAfter = 3
	// giveUpAfter ends the retries of an address that is always told "later".
	giveUpAfter = 7 * 24 * time.Hour
	// memoryMargin keeps a retry well inside the time that a service drops repeats.
	memoryMargin = time.Hour
)

var breaker = circuit.Breaker{Name: "mail", DownAfter: 1}

// errTaken reports that another process, or an erasure, has moved the receipt.
var errTaken = errors.New("the receipt has been moved on")

// Worker sends the receipts.
type Worker struct {
	Sender        mail.Sender
	Layout        *Layout
	From, ReplyTo string
	Keys          Keys

	DB  *store.DB
	Log *slog.Logger
}

// Due reports whether a receipt is due, and the mail service is not being left alone.
func (l *Worker) Due(ctx context.Context) (bool, error) {
	r, err := l.DB.ReceiptDue(ctx, l.DB.Now())
	if err != nil || r.ID == 0 {
		return false, err
	}
	_, paused, err := breaker.State(ctx, l.DB)
	return err == nil && !paused, err
}

// Step sends the receipt that has waited longest.
func (l *Worker) Step(ctx context.Context) error {
	now := l.DB.Now()
	r, err := l.DB.ReceiptDue(ctx, now)
	switch {
	case err != nil || r.ID == 0:
		return err
	case r.State == store.Sending:
		return l.record(ctx, r, r.NextAt.Add(-sendLease), &mail.Error{Outcome: mail.Unknown, Message: "Paidup stopped while it was being sent"})
	case !l.mayRepeat(r, now):
		return l.record(ctx, r, now, &mail.Error{Outcome: mail.Unknown, Message: r.Error})
	case r.IsKeyMail():
		return l.sendKey(ctx, r)
	}
	message, err := l.message(ctx, r)
	if err != nil {
		return l.record(ctx, r, now, err)
	}
	err = l.Sender.Send(ctx, message, func() error {
		text, err := json.Marshal(message)
		sending := l.leased(r)
		sending.Message = string(text)
		if err == nil {
			err = l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return advance(ctx, tx, r, sending) })
		}
		if err == nil {
			r = sending
		}
		return err
	})
	ctx, cancel := afterSend(ctx)
	defer cancel()
	return l.record(ctx, r, now, err)
}

// leased returns a receipt as it is stored just before it goes out.
func (l *Worker) leased(r store.Receipt) store.Receipt {
	r.State, r.NextAt, r.Attempts = store.Sending, l.DB.Now().Add(sendLease), r.Attempts+1
	return r
}

// afterSend lets an outcome be recorded even while the process stops, or it would be unknown.
func afterSend(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}

// mayRepeat reports whether a send cannot mail twice: no earlier try may have
// gone out, or the service still drops repeats of its key. A licence key's mail is never the same twice.
func (l *Worker) mayRepeat(r store.Receipt, now time.Time) bool {
	return r.UncertainAt.IsZero() || !r.IsKeyMail() && now.Sub(r.UncertainAt) < l.Sender.Remembers()-memoryMargin
}

// skipError says why a receipt is not to be sent.
type skipError string

func (e skipError) Error() string { return string(e) }

const errNoAddress skipError = "the provider gave no email address, or the customer was erased"

// message returns the stored message, or renders it for the first send.
func (l *Worker) message(ctx context.Context, r store.Receipt) (m mail.Message, err error) {
	if r.Message != "" {
		err = json.Unmarshal([]byte(r.Message), &m)
		// A sender that the service refuses would hold the receipt for ever.
		if r.UncertainAt.IsZero() && (m.From != l.From || m.ReplyTo != l.ReplyTo) {
			m.From, m.ReplyTo, m.Key = l.From, l.ReplyTo, key(r)
		}
		return m, err
	}
	customer, err := l.DB.Customer(ctx, r.Connection, r.CustomerID)
	if err != nil || customer.Email == "" {
		return m, cmp.Or[error](err, errNoAddress)
	}
	from, err := netmail.ParseAddress(l.From)
	if err != nil {
		return m, err
	}
	m = mail.Message{Key: key(r), Date: l.DB.RealNow(), From: l.From, ReplyTo: l.ReplyTo, ToName: customer.Name, ToAddress: customer.Email}
	p := r.Payment
	m.Subject, m.Text, m.HTML, err = l.Layout.Render(Bill{
		Seller: from.Name, Name: customer.Name, Email: customer.Email, PaymentID: r.PaymentID, Product: p.Title, Quantity: p.Quantity,
		Amount: p.Amount, Tax: p.Tax, Credit: p.Credit, Currency: p.Currency, PaidAt: p.PaidAt,
	})
	if err != nil {
		err = &mail.Error{Outcome: mail.Later, Message: "the template failed: " + err.Error()}
	}
	return m, err
}

// key is the receipt's idempotency key, and the seed of its Message-ID. A message
// that replaces one which surely did not go out has another, in case the failed
// request used up the first.
func key(r store.Receipt) string {
	key := "receipt:" + r.PaymentID + ":" + r.Connection
	if r.Attempts > 0 {
		key += ":" + strconv.FormatInt(r.Attempts, 10)
	}
	return key
}

func advance(ctx context.Context, tx *store.Tx, from, to store.Receipt) error {
	moved, err := tx.AdvanceReceipt(ctx, from, to)
	if err == nil && !moved {
		return errTaken
	}
	return err
}

// record stores the outcome of a try that began at began.
func (l *Worker) record(ctx context.Context, r store.Receipt, began time.Time, outcome error) error {
	failed, _ := errors.AsType[*mail.Error](outcome)
	_, skipped := errors.AsType[skipError](outcome)
	switch {
	case errors.Is(outcome, errTaken):
		return nil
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
