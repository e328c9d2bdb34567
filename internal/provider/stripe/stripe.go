// Package stripe receives Stripe's webhooks, and reads and sells through its API.
//
// Stripe has no order. A one-time purchase is a Checkout Session, a subscription's
// payment is an invoice, and both are orders to Paidup. Refunds and disputes name
// neither, only a PaymentIntent, which is Paidup's charge and ties them together.
//
// No object has a version of its own, so a copy is dated by its event.
package stripe

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// Name is the provider's word in a configuration.
const Name = "stripe"

const (
	// APIVersion shapes the API's answers, unless api_version says otherwise. Events
	// keep their endpoint's version, so both shapes are read.
	APIVersion = "2026-08-26.dahlia"
	// oldestAPIVersion is the first that has invoice payments.
	oldestAPIVersion = "2025-03-31.basil"
	// host serves both modes; the key decides which.
	host = "https://api.stripe.com"
	// rateLimit is Stripe's limit for one route, which is lower than a live account's.
	rateLimit = 25 * 60
)

var apiVersionFormat = regexp.MustCompile(`^\d{4}-\d\d-\d\d\.[a-z]+$`)

// Factory makes Stripe connections.
func Factory() provider.Factory {
	return provider.Factory{
		Name: "Stripe", New: connect, TokenVariable: "STRIPE_API_KEY", SampleProduct: "price_sample%d",
		Keys:       []string{"webhook_secrets", "api_token", "api_version", "tax"},
		LinkFields: []string{"receipt_url", "[a-z_]*invoice_url", "invoice_pdf", "hosted_[a-z_]*url"},
	}
}

// receiver takes a connection's webhooks.
type receiver struct {
	provider.Secrets
	live, hasToken bool
	metadataKey    string
}

// client calls its API.
type client struct {
	*receiver
	connection, version string
	tax                 taxation
	receipts            bool
	api                 *provider.Client
	billings            sync.Map // price id → recurrence
}

func connect(s provider.Settings) (provider.Provider, error) {
	version, otherMode := cmp.Or(s.APIVersion, APIVersion), "live_"
	if s.Live() {
		otherMode = "test_"
	}
	kind, rest, _ := strings.Cut(s.APIToken, "_")
	switch {
	case !apiVersionFormat.MatchString(version) || version < oldestAPIVersion:
		return provider.Provider{}, &provider.SettingError{Key: "api_version", Message: "use a version of Stripe's from " + oldestAPIVersion + ` on, such as "` + APIVersion + `"`}
	case kind == "pk":
		return provider.Provider{}, &provider.SettingError{Key: "api_token", Message: "is a publishable key; use a restricted or a secret one"}
	case strings.HasPrefix(rest, otherMode):
		// Nothing else would keep a listing's test purchases from giving real access.
		return provider.Provider{}, &provider.SettingError{Key: "api_token", Message: "is a key of the other mode; make one in this connection's mode, or correct mode"}
	}
	tax, err := newTaxation(s.Tax, version)
	if err != nil {
		return provider.Provider{}, err
	}
	secrets, err := provider.NewSecrets(webhook.Stripe(), s)
	if err != nil {
		return provider.Provider{}, err
	}
	r := &receiver{Secrets: secrets, live: s.Live(), hasToken: s.APIToken != "", metadataKey: s.SubjectMetadataKey}
	c := &client{receiver: r, connection: s.Name, version: version, tax: tax, receipts: s.Receipts}
	c.api = provider.NewClient(s, provider.Service{
		Host: host, Header: http.Header{"Stripe-Version": {version}}, Authorize: provider.Bearer(s.APIToken), ReadRefusal: readRefusal,
	})
	return provider.Provider{
		Receiver: r, Signer: r, Authorized: r.hasToken, RateLimit: rateLimit,
		Supported: provider.Capabilities{
			Reader: c, Lister: c, Inspector: c,
			Seller: c, Portal: c, Changer: c, Previewer: c, Invoicer: c,
			Catalog: c, Registrar: c, Auditor: c, SettingsChecker: c,
		},
	}, nil
}
