// Package lemonsqueezyfake is a Lemon Squeezy store in test mode, for tests. It
// shares no code with the adapter.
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
	secret  = "fake-lemon-squeezy-secret"
	token   = "fake-lemon-squeezy-api-key"
	storeID = 4242

	// An invoice's id is its payment's N, so that it is some subscription's id too.
	// Orders are numbered apart only so that no two purchases share an id.
	orderBase   = 1_000_000
	variantBase = 100
	priceBase   = 200
)

// Fake is a store.
type Fake struct{ *books.Books }

// New returns an empty store.
func New(now func() time.Time) *Fake {
	return &Fake{books.NewBooks(&dialect{notes: map[int][]note{}}, now)}
}

// Account is New as a books.Maker.
func Account(now func() time.Time) books.Account { return New(now) }

// Sell refuses several items, since a checkout sells one variant.
func (f *Fake) Sell(sale books.Sale) (string, error) {
	if len(sale.Items) > 1 {
		return "", books.ErrRefused
	}
	return f.Books.Sell(sale)
}

type dialect struct {
	// notes holds, by a subscription's N, one for each of its changes.
	notes map[int][]note
	sent  int
}

// note is what Lemon Squeezy shows of a subscription, and the books do not keep.
type note struct {
	at time.Time
	// own and item are the two updated_at. item is zero until the first change to it.
	own, item time.Time
	unpaid    bool
}

// noteOf returns the note for a subscription as it was, since the API may lag.
func (d *dialect) noteOf(s books.Subscription) (last note) {
	for _, n := range d.notes[s.N] {
		if !n.at.After(s.Updated) {
			last = n
		}
	}
	return last
}

func (*dialect) Setup() books.Setup {
	products := map[string]string{}
	for _, p := range books.Products {
		products[p.Key] = strconv.Itoa(variantID(p))
	}
	unannounced := []books.Verb{books.Clear, books.Bounce, books.OpenDispute, books.WinDispute, books.LoseDispute}
	return books.Setup{
		Provider: "lemonsqueezy", Secret: secret, Token: token, StoreID: strconv.Itoa(storeID), Products: products,
		Verbs: append([]books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire,
			books.ChangeSeats, books.ChangePlan, books.Decline, books.Recover, books.GiveUp,
			books.Cancel, books.Uncancel, books.PauseNow, books.Resume,
			books.RefundPayment, books.RefundHalf, books.RefundRest,
		}, unannounced...),
		Unannounced: unannounced,
		// An order does not say that it is one-time, though an offer named "once" can.
		NeedsReads:         []books.Verb{books.Buy},
		OwnerOnlyInEvents:  true,
		TrialsLackQuantity: true,
	}
}

func variantID(p books.Product) int { return variantBase + p.N }

// productID is the id of another product's variant, to catch whoever confuses them.
func productID(p books.Product) int { return variantBase + p.N%len(books.Products) + 1 }

func (*dialect) SubscriptionID(s books.Subscription) string { return strconv.Itoa(s.N) }

func (*dialect) PaymentID(p books.Payment) string {
	if p.Cause == books.Renew {
		return "invoice:" + strconv.Itoa(p.N)
	}
	return strconv.Itoa(orderBase + p.N)
}

func (*dialect) Sign(e books.Event, _ time.Time) http.Header {
	return http.Header{"X-Signature": {books.HexMAC(secret, "", e.Body)}, "X-Event-Name": {e.Type}}
}
