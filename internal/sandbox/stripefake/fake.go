// Package stripefake is a Stripe account in a sandbox, for tests. It shares no code
// with the adapter. Its API answers in a current version, whatever its events are in.
package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	secret = "whsec_fake_stripe_secret"
	token  = "sk_test_fake"
)

// Shape is how an endpoint's events look.
type Shape int

// The shapes.
const (
	Current Shape = iota
	BeforeBasil
	Thin
)

// Options are how an account differs from the usual.
type Options struct {
	Shape Shape
	// Guests makes no Customer for a one-time purchase.
	Guests bool
}

// Fake is an account.
type Fake struct {
	*books.Books
	dialect *dialect
}

type dialect struct {
	Options
	sent int
	// checkouts holds the forms that made them, oldest first.
	checkouts []url.Values
	endpoints []endpoint
	replays   map[string]replay
}

// With returns what makes empty accounts.
func With(opts Options) books.Maker {
	return func(now func() time.Time) books.Account {
		d := &dialect{Options: opts, replays: map[string]replay{}}
		d.endpoints = []endpoint{{ID: "we_1", URL: "https://billing.example.com/webhooks/stripe", Status: "enabled", Events: []string{"*"}}}
		return &Fake{books.NewBooks(d, now), d}
	}
}

// Account is a books.Maker.
func Account(now func() time.Time) books.Account { return With(Options{})(now) }

// Checkouts returns the form that made each Checkout Session.
func (f *Fake) Checkouts() (forms []url.Values) {
	f.Locked(func(books.State) { forms = f.dialect.checkouts })
	return forms
}

// Pay is books.Payer's.
func (f *Fake) Pay(checkoutID string) (string, error) {
	form, ok := books.Nth(f.Checkouts(), books.NumberIn(checkoutID, mintedPrefix))
	if !ok {
		return "", books.ErrRefused
	}
	product, _ := books.Nth(books.Products, books.NumberIn(form.Get("line_items[0][price]"), "price_"))
	quantity, _ := strconv.ParseInt(form.Get("line_items[0][quantity]"), 10, 64)
	sale := books.One("", product, quantity)
	sale.Checkout, sale.Customer = checkoutID, books.NumberIn(form.Get("customer"), "cus_")
	sale.Metadata = map[string]string{"paidup_reference": form.Get("metadata[paidup_reference]")}
	days, _ := strconv.Atoi(form.Get("subscription_data[trial_period_days]"))
	sale.Trial = time.Duration(days) * 24 * time.Hour
	return f.Sell(sale)
}

func (*dialect) Setup() books.Setup {
	products := map[string]string{}
	for _, p := range books.Products {
		products[p.Key] = books.ID("price_", p.N)
	}
	return books.Setup{
		Provider: "stripe", Secret: secret, Token: token, Products: products,
		Verbs: append([]books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.ChangeSeats, books.ChangePlan, books.Decline, books.Recover, books.FailAgain, books.GiveUp,
			books.Cancel, books.Uncancel, books.Revoke, books.PauseNow, books.Resume, books.RefundPayment,
		}, books.OrderVerbs...),
		// A session's events have no line items, and an invoice's do not name its charge.
		NeedsReads:  []books.Verb{books.Buy, books.RefundPayment},
		Unversioned: true,
	}
}

const mintedPrefix = "cs_test_minted"

func sessionID(p books.Payment) string { return cmp.Or(p.Checkout, books.ID("cs_test_", p.N)) }

func (*dialect) SubscriptionID(s books.Subscription) string { return books.ID("sub_", s.N) }

func (*dialect) PaymentID(p books.Payment) string {
	if p.Cause == books.Buy {
		return sessionID(p)
	}
	return books.ID("in_", p.N)
}

func (*dialect) Sign(e books.Event, now time.Time) http.Header {
	at := strconv.FormatInt(now.Unix(), 10)
	return http.Header{"Stripe-Signature": {"t=" + at + ",v1=" + books.HexMAC(secret, at+".", e.Body) + ",v0=" + books.HexMAC("", "", nil)}}
}
