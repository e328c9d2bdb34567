// Package stripefake is a Stripe account in a sandbox, for tests. It shares no code
// with the adapter. Its API answers in a current version, whatever its events are in.
package stripefake

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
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
	*pt.Books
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
func With(opts Options) pt.Maker {
	return func(now func() time.Time) pt.Account {
		d := &dialect{Options: opts, replays: map[string]replay{}}
		d.endpoints = []endpoint{{ID: "we_1", URL: "https://billing.example.com/webhooks/stripe", Status: "enabled", Events: []string{"*"}}}
		return &Fake{pt.NewBooks(d, now), d}
	}
}

// Account is a providertest.Maker.
func Account(now func() time.Time) pt.Account { return With(Options{})(now) }

// Checkouts returns the form that made each Checkout Session.
func (f *Fake) Checkouts() (forms []url.Values) {
	f.Locked(func(pt.State) { forms = f.dialect.checkouts })
	return forms
}

// Pay is providertest.Payer's.
func (f *Fake) Pay(checkoutID string) (string, error) {
	form, ok := pt.Nth(f.Checkouts(), pt.NumberIn(checkoutID, mintedPrefix))
	if !ok {
		return "", pt.ErrRefused
	}
	product, _ := pt.Nth(pt.Products, pt.NumberIn(form.Get("line_items[0][price]"), "price_"))
	quantity, _ := strconv.ParseInt(form.Get("line_items[0][quantity]"), 10, 64)
	sale := pt.One("", product, quantity)
	sale.Checkout, sale.Customer = checkoutID, pt.NumberIn(form.Get("customer"), "cus_")
	sale.Metadata = map[string]string{"paidup_reference": form.Get("metadata[paidup_reference]")}
	days, _ := strconv.Atoi(form.Get("subscription_data[trial_period_days]"))
	sale.Trial = time.Duration(days) * 24 * time.Hour
	return f.Sell(sale)
}

func (*dialect) Setup() pt.Setup {
	products := map[string]string{}
	for _, p := range pt.Products {
		products[p.Key] = pt.ID("price_", p.N)
	}
	return pt.Setup{
		Provider: "stripe", Secret: secret, Token: token, Products: products,
		Verbs: append([]pt.Verb{
			pt.Subscribe, pt.Buy, pt.Renew, pt.FailRenewal, pt.Expire, pt.ChangeSeats, pt.ChangePlan, pt.Decline, pt.Recover, pt.FailAgain, pt.GiveUp,
			pt.Cancel, pt.Uncancel, pt.Revoke, pt.PauseNow, pt.Resume, pt.RefundPayment,
		}, pt.OrderVerbs...),
		// A session's events have no line items, and an invoice's do not name its charge.
		NeedsReads:  []pt.Verb{pt.Buy, pt.RefundPayment},
		Unversioned: true,
	}
}

const mintedPrefix = "cs_test_minted"

func sessionID(p pt.Payment) string { return cmp.Or(p.Checkout, pt.ID("cs_test_", p.N)) }

func (*dialect) SubscriptionID(s pt.Subscription) string { return pt.ID("sub_", s.N) }

func (*dialect) PaymentID(p pt.Payment) string {
	if p.Cause == pt.Buy {
		return sessionID(p)
	}
	return pt.ID("in_", p.N)
}

func (*dialect) Sign(e pt.Event, now time.Time) http.Header {
	at := strconv.FormatInt(now.Unix(), 10)
	return http.Header{"Stripe-Signature": {"t=" + at + ",v1=" + pt.HexMAC(secret, at+".", e.Body) + ",v0=" + pt.HexMAC("", "", nil)}}
}
