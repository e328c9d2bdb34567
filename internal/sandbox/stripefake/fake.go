// Package stripefake is Stripe's dialect of the books, for an account in a sandbox. It
// shares no code with the adapter. Its API answers in a current version, whatever its
// events are in.
package stripefake

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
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

type dialect struct {
	Options
	replays map[string]replay
	// flagged holds the subscriptions that were set to end by cancel_at_period_end.
	flagged map[string]bool
}

// With returns what makes empty accounts.
func With(own Options) books.Maker {
	return func(opts books.Options) *books.Account {
		opts.EndpointURL = cmp.Or(opts.EndpointURL, "https://billing.example.com/webhooks/stripe")
		return books.New(&dialect{own, map[string]replay{}, map[string]bool{}}, opts)
	}
}

// Account is a books.Maker.
func Account(opts books.Options) *books.Account { return With(Options{})(opts) }

var setup = books.Setup{
	Provider: "stripe", Name: "Stripe", Secret: "whsec_fake_stripe_secret", Token: "sk_test_fake", BaseURL: "https://stripe.invalid",
	Rules: books.Rules{
		Verbs: append([]books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.ChangeSeats, books.ChangePlan, books.Decline, books.Recover,
			books.FailAgain, books.GiveUp, books.Cancel, books.Uncancel, books.Revoke, books.PauseNow, books.Resume, books.RefundPayment,
		}, books.OrderVerbs...),
		Retries: 14 * 24 * time.Hour, CheckoutLife: 24 * time.Hour, Tiers: true, CancelsPastDue: true,
	},
	// A session's events have no line items, and an invoice's do not name its charge.
	NeedsReads:  []books.Verb{books.Buy, books.RefundPayment},
	Unversioned: true,
}

func (*dialect) Setup() books.Setup { return setup }

var prefixes = map[books.Kind]string{
	books.OfProduct: "price_", books.OfCustomer: "cus_", books.OfCheckout: "cs_test_", books.OfSubscription: "sub_", books.OfPayment: "in_",
	books.OfRefund: "re_", books.OfDispute: "dp_", books.OfPortal: "bps_", books.OfEndpoint: "we_", books.OfEvent: "evt_",
}

func (*dialect) ID(kind books.Kind, r books.Record) string { return prefixes[kind] + r.Serial }

func (*dialect) PaymentID(p books.Payment) string {
	if p.Cause == books.Buy {
		return p.Checkout.ID
	}
	return p.ID
}

func (*dialect) Link(kind books.Kind, r books.Record) string {
	return "/" + string(kind) + "/" + r.ID + "/" + books.LinkSecret
}

func idsOf(p books.Product) (price, product string) { return p.IDs("price_", "prod_") }

func (*dialect) Sign(e books.Event, to books.Endpoint, now time.Time) http.Header {
	at := strconv.FormatInt(now.Unix(), 10)
	return http.Header{"Stripe-Signature": {"t=" + at + ",v1=" + books.HexMAC(to.Secret, at+".", e.Body) + ",v0=" + books.HexMAC("", "", nil)}}
}

func (*dialect) Fail(w http.ResponseWriter, status int) {
	failure(status, "", "", http.StatusText(status)).write(w)
}
