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

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
)

const (
	secret       = "pdl_ntfset_fake_paddle+secret/1"
	token        = "pdl_sdbx_apikey_fake"
	mintedPrefix = "txn_minted"
)

// Fake is an account.
type Fake struct {
	*pt.Books
	dialect *dialect
}

type dialect struct {
	sent int
	// greeted is the N of the last customer who has had an event.
	greeted int
	// drafts are the transactions that the API made, oldest first.
	drafts []pt.Sale
	// emails are those of the customers that the API made.
	emails       []string
	destinations []destination
}

// Account is a providertest.Maker.
func Account(now func() time.Time) pt.Account {
	d := &dialect{destinations: []destination{firstDestination()}}
	return &Fake{pt.NewBooks(d, now), d}
}

// Pay is providertest.Payer's.
func (f *Fake) Pay(checkoutID string) (string, error) { return f.PayWith(checkoutID, nil) }

// PayWith is Pay by a buyer whose browser overwrites the custom data, unless that is nil.
func (f *Fake) PayWith(checkoutID string, customData map[string]string) (string, error) {
	var sale pt.Sale
	f.Locked(func(pt.State) { sale, _ = pt.Nth(f.dialect.drafts, pt.NumberIn(checkoutID, mintedPrefix)) })
	if customData != nil {
		sale.Metadata = customData
	}
	return f.Sell(sale)
}

func (*dialect) Setup() pt.Setup {
	products := map[string]string{}
	for _, p := range pt.Products {
		products[p.Key] = pt.ID("pri_", p.N)
	}
	return pt.Setup{
		Provider: "paddle", Secret: secret, Token: token, Products: products, Imports: true,
		Verbs: []pt.Verb{
			pt.Subscribe, pt.Buy, pt.Renew, pt.FailRenewal, pt.Expire, pt.Suspend, pt.ChangeSeats, pt.ChangePlan, pt.Decline, pt.Recover, pt.FailAgain, pt.GiveUp,
			pt.Cancel, pt.Uncancel, pt.Revoke, pt.PauseNow, pt.PauseLater, pt.Resume, pt.RefundPayment,
			pt.RefundHalf, pt.RefundRest, pt.OpenDispute, pt.WinDispute, pt.LoseDispute, pt.ReverseDispute,
		},
	}
}

func transactionID(p pt.Payment) string { return cmp.Or(p.Checkout, pt.ID("txn_", p.N)) }

func (*dialect) SubscriptionID(s pt.Subscription) string { return pt.ID("sub_", s.N) }
func (*dialect) PaymentID(p pt.Payment) string           { return transactionID(p) }

func (*dialect) Sign(e pt.Event, now time.Time) http.Header {
	at := strconv.FormatInt(now.Unix(), 10)
	return http.Header{"Paddle-Signature": {"ts=" + at + ";h1=" + pt.HexMAC(secret, at+":", e.Body)}}
}
