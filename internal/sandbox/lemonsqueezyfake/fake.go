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

	"github.com/paidup-dev/paidup/internal/sandbox/providertest"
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
type Fake struct{ *providertest.Books }

// New returns an empty store.
func New(now func() time.Time) *Fake {
	return &Fake{providertest.NewBooks(&dialect{notes: map[int][]note{}}, now)}
}

// Account is New as a providertest.Maker.
func Account(now func() time.Time) providertest.Account { return New(now) }

// Sell refuses several items, since a checkout sells one variant.
func (f *Fake) Sell(sale providertest.Sale) (string, error) {
	if len(sale.Items) > 1 {
		return "", providertest.ErrRefused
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
func (d *dialect) noteOf(s providertest.Subscription) (last note) {
	for _, n := range d.notes[s.N] {
		if !n.at.After(s.Updated) {
			last = n
		}
	}
	return last
}

func (*dialect) Setup() providertest.Setup {
	products := map[string]string{}
	for _, p := range providertest.Products {
		products[p.Key] = strconv.Itoa(variantID(p))
	}
	unannounced := []providertest.Verb{providertest.Clear, providertest.Bounce, providertest.OpenDispute, providertest.WinDispute, providertest.LoseDispute}
	return providertest.Setup{
		Provider: "lemonsqueezy", Secret: secret, Token: token, StoreID: strconv.Itoa(storeID), Products: products,
		Verbs: append([]providertest.Verb{
			providertest.Subscribe, providertest.Buy, providertest.Renew, providertest.FailRenewal, providertest.Expire,
			providertest.ChangeSeats, providertest.ChangePlan, providertest.Decline, providertest.Recover, providertest.GiveUp,
			providertest.Cancel, providertest.Uncancel, providertest.PauseNow, providertest.Resume,
			providertest.RefundPayment, providertest.RefundHalf, providertest.RefundRest,
		}, unannounced...),
		Unannounced: unannounced,
		// An order does not say that it is one-time, though an offer named "once" can.
		NeedsReads:         []providertest.Verb{providertest.Buy},
		OwnerOnlyInEvents:  true,
		TrialsLackQuantity: true,
	}
}

func variantID(p providertest.Product) int { return variantBase + p.N }

// productID is the id of another product's variant, to catch whoever confuses them.
func productID(p providertest.Product) int { return variantBase + p.N%len(providertest.Products) + 1 }

func (*dialect) SubscriptionID(s providertest.Subscription) string { return strconv.Itoa(s.N) }

func (*dialect) PaymentID(p providertest.Payment) string {
	if p.Cause == providertest.Renew {
		return "invoice:" + strconv.Itoa(p.N)
	}
	return strconv.Itoa(orderBase + p.N)
}

func (*dialect) Sign(e providertest.Event, _ time.Time) http.Header {
	return http.Header{"X-Signature": {providertest.HexMAC(secret, "", e.Body)}, "X-Event-Name": {e.Type}}
}
