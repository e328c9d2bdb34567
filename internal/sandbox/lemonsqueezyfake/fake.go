// Package lemonsqueezyfake is Lemon Squeezy's dialect of the books, for a store in test
// mode. It shares no code with the adapter.
//
// Where Lemon Squeezy's behaviour is not documented, the fake tells as little as it
// might: nothing announces a chargeback or the outcome of a pending order, and a
// renewal's invoice has no custom data.
package lemonsqueezyfake

import (
	"net/http"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	storeID = 4242

	// An invoice's id is its payment's N, so that it is some subscription's id too.
	// Orders are numbered apart only so that no two purchases share an id.
	orderBase   = 1_000_000
	variantBase = 100
	priceBase   = 200
)

// Account is a books.Maker. Its ids are numbers, whatever the seed.
func Account(opts books.Options) *books.Account { return New(opts).Account }

type dialect struct {
	// notes holds, by a subscription's N, one for each of its revisions.
	notes map[int][]note
	// The id of a key or an instance is its place, from 1.
	keys      []Key
	instances []instance
}

// note holds a subscription's two updated_at. item is zero until the first change to it.
type note struct{ own, item time.Time }

var unannounced = []books.Verb{books.Clear, books.Bounce, books.OpenDispute, books.WinDispute, books.LoseDispute}

var setup = books.Setup{
	Provider: "lemonsqueezy", Name: "Lemon Squeezy", Secret: "fake-lemon-squeezy-secret", Token: "fake-lemon-squeezy-api-key", StoreID: strconv.Itoa(storeID),
	Rules: books.Rules{
		Verbs: append([]books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire,
			books.ChangeSeats, books.ChangePlan, books.Decline, books.Recover, books.GiveUp,
			books.Cancel, books.Uncancel, books.PauseNow, books.Resume,
			books.RefundPayment, books.RefundHalf, books.Refund,
		}, unannounced...),
		Retries: 14 * 24 * time.Hour, OneItem: true,
	},
	Unannounced: unannounced,
	// An order does not say that it is one-time, though an offer named "once" can.
	NeedsReads:         []books.Verb{books.Buy},
	OwnerOnlyInEvents:  true,
	TrialsLackQuantity: true,
}

func (*dialect) Setup() books.Setup { return setup }

func variantID(p books.Product) int { return variantBase + p.N }

// productID is the id of another product's variant, to catch whoever confuses them.
func productID(p books.Product) int { return variantBase + p.N%len(books.Products) + 1 }

func (*dialect) ID(kind books.Kind, r books.Record) string {
	if kind == books.OfProduct {
		return strconv.Itoa(variantBase + r.N)
	}
	return strconv.Itoa(r.N)
}

func (*dialect) PaymentID(p books.Payment) string {
	if p.Checkout.N == 0 {
		return "invoice:" + p.ID
	}
	return strconv.Itoa(orderBase + p.N)
}

// Link is empty, since the API makes no checkout or portal.
func (*dialect) Link(books.Kind, books.Record) string { return "" }

func (*dialect) Sign(e books.Event, to books.Endpoint, _ time.Time) http.Header {
	return http.Header{"X-Signature": {books.HexMAC(to.Secret, "", e.Body)}, "X-Event-Name": {e.Type}}
}

func (*dialect) Fail(w http.ResponseWriter, status int) { refuse(w, status) }
