// Package paddlefake is a Paddle Billing account in the sandbox, for tests. It shares
// no code with the adapter.
//
// Where Paddle's behaviour is not documented, the fake tells as little as it might:
// a dispute shows only once it is lost, a chargeback turns "reversed" with no event,
// and a transaction's updated_at never moves for an adjustment.
package paddlefake

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	secret       = "pdl_ntfset_fake_paddle+secret/1"
	token        = "pdl_sdbx_apikey_fake"
	mintedPrefix = "txn_minted"
)

// Fake is an account.
type Fake struct {
	*books.Books
	dialect *dialect
}

type dialect struct {
	sent int
	// greeted is the N of the last customer who has had an event.
	greeted int
	// drafts are the transactions that the API made, oldest first.
	drafts []books.Sale
	// emails are those of the customers that the API made.
	emails       []string
	destinations []destination
}

// Account is a books.Maker.
func Account(now func() time.Time) books.Account {
	d := &dialect{destinations: []destination{firstDestination()}}
	return &Fake{books.NewBooks(d, now), d}
}

// Pay is books.Payer's.
func (f *Fake) Pay(checkoutID string) (string, error) { return f.PayWith(checkoutID, nil) }

// PayWith is Pay by a buyer whose browser overwrites the custom data, unless that is nil.
func (f *Fake) PayWith(checkoutID string, customData map[string]string) (string, error) {
	var sale books.Sale
	f.Locked(func(books.State) { sale, _ = books.Nth(f.dialect.drafts, books.NumberIn(checkoutID, mintedPrefix)) })
	if customData != nil {
		sale.Metadata = customData
	}
	return f.Sell(sale)
}

func (*dialect) Setup() books.Setup {
	products := map[string]string{}
	for _, p := range books.Products {
		products[p.Key] = books.ID("pri_", p.N)
	}
	return books.Setup{
		Provider: "paddle", Secret: secret, Token: token, Products: products, Imports: true,
		Verbs: []books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.Suspend, books.ChangeSeats, books.ChangePlan, books.Decline, books.Recover, books.FailAgain, books.GiveUp,
			books.Cancel, books.Uncancel, books.Revoke, books.PauseNow, books.PauseLater, books.Resume, books.RefundPayment,
			books.RefundHalf, books.RefundRest, books.OpenDispute, books.WinDispute, books.LoseDispute, books.ReverseDispute,
		},
	}
}

func transactionID(p books.Payment) string { return cmp.Or(p.Checkout, books.ID("txn_", p.N)) }

func (*dialect) SubscriptionID(s books.Subscription) string { return books.ID("sub_", s.N) }
func (*dialect) PaymentID(p books.Payment) string           { return transactionID(p) }

func (*dialect) Sign(e books.Event, now time.Time) http.Header {
	at := strconv.FormatInt(now.Unix(), 10)
	return http.Header{"Paddle-Signature": {"ts=" + at + ";h1=" + books.HexMAC(secret, at+":", e.Body)}}
}
