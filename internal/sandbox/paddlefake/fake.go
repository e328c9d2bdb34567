// Package paddlefake is Paddle Billing's dialect of the books, for an account in the
// sandbox. It shares no code with the adapter.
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

// PayPage is the seller's own page, which loads Paddle.js.
const PayPage = shop + "/checkout/pay"

const shop = "https://shop.example.com"

type dialect struct{}

// Account is a books.Maker.
func Account(opts books.Options) *books.Account {
	opts.EndpointURL = cmp.Or(opts.EndpointURL, "https://billing.example.com/webhooks/paddle")
	return books.New(dialect{}, opts)
}

var setup = books.Setup{
	Provider: "paddle", Name: "Paddle", Secret: "pdl_ntfset_fake_paddle+secret/1", Token: "pdl_sdbx_apikey_fake", BaseURL: shop,
	Rules: books.Rules{
		Verbs: []books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.Suspend, books.ChangeSeats, books.ChangePlan, books.Decline, books.Recover,
			books.FailAgain, books.GiveUp, books.Cancel, books.Uncancel, books.Revoke, books.PauseNow, books.PauseLater, books.Resume, books.RefundPayment,
			books.RefundHalf, books.Refund, books.OpenDispute, books.WinDispute, books.LoseDispute, books.ReverseDispute,
		},
		Retries: 30 * 24 * time.Hour, Imports: true, OneCustomerPerEmail: true,
	},
}

func (dialect) Setup() books.Setup { return setup }

// A checkout is a transaction that is not yet paid.
var prefixes = map[books.Kind]string{
	books.OfProduct: "pri_", books.OfCustomer: "ctm_", books.OfCheckout: "txn_c", books.OfSubscription: "sub_", books.OfPayment: "txn_",
	books.OfRefund: "adj_", books.OfDispute: "adj_d", books.OfPortal: "cpls_", books.OfEndpoint: "ntfset_", books.OfEvent: "evt_01",
}

func (dialect) ID(kind books.Kind, r books.Record) string { return prefixes[kind] + r.Serial }
func (dialect) PaymentID(p books.Payment) string          { return cmp.Or(p.Checkout.ID, p.ID) }

func (dialect) Link(kind books.Kind, r books.Record) string {
	if kind == books.OfCheckout {
		return "/checkout/pay?_ptxn=" + r.ID
	}
	return "/portal/" + r.ID + "?token=" + books.LinkSecret
}

func idsOf(p books.Product) (price, product string) { return p.IDs("pri_", "pro_") }

func (dialect) Sign(e books.Event, to books.Endpoint, now time.Time) http.Header {
	at := strconv.FormatInt(now.Unix(), 10)
	return http.Header{"Paddle-Signature": {"ts=" + at + ";h1=" + books.HexMAC(to.Secret, at+":", e.Body)}}
}
