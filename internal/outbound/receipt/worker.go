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
	"log/slog"
	netmail "net/mail"
	"strconv"
	"time"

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
