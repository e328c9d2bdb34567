package receipt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// Kind says what a mail holds.
type Kind string

// The kinds of mail.
const (
	OfPayment  Kind = "receipt"
	LicenseKey Kind = "license_key"
	// LostKey is a further key, which somebody asked for by the buyer's address.
	LostKey Kind = "lost_key"
)

func kindOf(r store.Receipt) Kind {
	switch {
	case !r.IsKeyMail():
		return OfPayment
	case r.Request > 0:
		return LostKey
	}
	return LicenseKey
}

func describe(r store.Receipt) string {
	if r.IsKeyMail() {
		return "mail with a licence key for purchase " + r.ProviderID()
	}
	return "receipt for payment " + r.PaymentID
}

// Keys is what the mails of licence keys need. Seller and PageURL may be empty.
type Keys struct {
	Seller string
	// PageURL is where buyers see their devices.
	PageURL string
	Ledger  *ledger.Ledger
}

const errNoKey skipError = "the purchase was refunded, has ended, or is no longer for a plan with license = true"

// sendKey makes a key for this one try. Its hash is stored together with the mark that the
// mail is going out, and only the mail ever holds the key.
func (l *Worker) sendKey(ctx context.Context, r store.Receipt) error {
	began, key := l.DB.Now(), usage.NewKey()
	message, err := l.keyMessage(ctx, r, key)
	if err != nil {
		return l.record(ctx, r, began, err)
	}
	outcome := l.Sender.Send(ctx, message, func() error {
		sending := l.leased(r)
		err := l.Keys.Ledger.KeyPurchase(ctx, r.ObjectID, func(ctx context.Context, tx *store.Tx, _ string) error {
			_, err := tx.InsertLicenseKey(ctx, &store.LicenseKey{ObjectID: r.ObjectID, CreatedBy: "mail", Reason: keyReason(r)}, key.Hash())
			if err != nil {
				return err
			}
			return advance(ctx, tx, r, sending)
		})
		if err == nil {
			r = sending
		}
		return err
	})
	ctx, cancel := afterSend(ctx)
	defer cancel()
	if failed, ok := errors.AsType[*mail.Error](outcome); ok && failed.Outcome != mail.Unknown && r.State == store.Sending {
		err = l.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteUnsentKey(ctx, key.Hash()) })
	}
	return errors.Join(err, l.record(ctx, r, began, outcome))
}

func keyReason(r store.Receipt) string {
	if r.Request > 0 {
		return "asked for as lost, in mail " + ids.Receipt.Format(r.ID)
	}
	return "bought, in mail " + ids.Receipt.Format(r.ID)
}

func (l *Worker) keyMessage(ctx context.Context, r store.Receipt, key usage.Key) (m mail.Message, err error) {
	o, errPurchase := l.DB.ObjectByID(ctx, r.ObjectID)
	customer, errCustomer := l.DB.Customer(ctx, r.Connection, o.Facts.CustomerID)
	revision, errCatalog := l.Keys.Ledger.Catalog(ctx)
	switch err := cmp.Or(errPurchase, errCustomer, errCatalog); {
	case err != nil:
		return m, err
	case !keyable(revision, &o):
		return m, errNoKey
	case customer.Email == "":
		return m, errNoAddress
	}
	var names []string
	for _, name := range revision.Connections[o.Connection].Plans(&o.Object) {
		if plan := revision.Plans[name]; plan.License {
			names = append(names, cmp.Or(plan.Name, name))
		}
	}
	// No two tries hold the same key, so the service must not take one for a repeat.
	m = mail.Message{Key: "key:" + rand.Text(), Date: l.DB.RealNow(), From: l.From, ReplyTo: l.ReplyTo, ToName: customer.Name, ToAddress: customer.Email}
	m.Subject, m.Text = l.Keys.words(r, strings.Join(names, " and "), key)
	return m, nil
}

func keyable(revision *store.Revision, o *store.Object) bool {
	return ledger.MayBePurchase(&o.Object) && ledger.Licensed(&revision.Catalog, o) && ledger.WorthAKey(&o.Object)
}

// words leaves out the buyer's name, which a stranger may have typed beside a victim's address.
func (k Keys) words(r store.Receipt, product string, key usage.Key) (subject, text string) {
	subject, opening := "Your licence key", "Thank you for your purchase."
	if r.Request > 0 {
		subject = "Your new licence key"
		opening = "Somebody asked for a new key to your purchase. If it was not you, do nothing:\nit was sent only here, and your earlier keys are unchanged."
	}
	if product != "" {
		subject += " for " + product
	}
	if k.Seller != "" {
		subject += " from " + k.Seller
	}
	text = fmt.Sprintf("%s\n\n%s:\n\n    %s\n\nEnter it in the program, and keep it to yourself.\n", opening, subject, string(key))
	if k.PageURL != "" {
		text += "\nTo see your devices, or free one:\n" + k.PageURL + "\n"
	}
	return subject, text + "\nReference: " + oneLine(r.ProviderID()) + "\n"
}
