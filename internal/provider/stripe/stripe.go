// Package stripe receives Stripe's webhooks, and reads and sells through its API.
//
// Stripe has no order. A one-time purchase is a Checkout Session, a subscription's
// payment is an invoice, and both are orders to Paidup. Refunds and disputes name
// neither, only a PaymentIntent, which is Paidup's charge and ties them together.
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
)

var apiVersionFormat = regexp.MustCompile(`^\d{4}-\d\d-\d\d\.[a-z]+$`)

// Factory makes Stripe connections. The rate is Stripe's limit for one route, which
// is lower than a live account's.
func Factory() provider.Factory {
	return provider.Factory{New: connect, RateLimit: func(bool) int { return 25 * 60 }}
}

// receiver is a connection without an API token.
type receiver struct {
	provider.Secrets
	live, hasToken bool
	metadataKey    string
}

// client is a connection with one.
type client struct {
	*receiver
	connection string
	api        *provider.Client
	billings   sync.Map // price id → recurrence
}

func connect(s provider.Settings) (provider.Provider, error) {
	version, otherMode := cmp.Or(s.APIVersion, APIVersion), "live_"
	if s.Live {
		otherMode = "test_"
	}
	kind, rest, _ := strings.Cut(s.APIToken, "_")
	switch {
	case !apiVersionFormat.MatchString(version) || version < oldestAPIVersion:
		return nil, &provider.SettingError{Key: "api_version", Message: "use a version of Stripe's from " + oldestAPIVersion + ` on, such as "` + APIVersion + `"`}
	case kind == "pk":
		return nil, &provider.SettingError{Key: "api_token", Message: "is a publishable key; use a restricted or a secret one"}
	case strings.HasPrefix(rest, otherMode):
		// Nothing else would keep a listing's test purchases from giving real access.
		return nil, &provider.SettingError{Key: "api_token", Message: "is a key of the other mode; make one in this connection's mode, or correct mode"}
	}
	secrets, err := provider.NewSecrets(webhook.Stripe(), s.WebhookSecrets)
	if err != nil {
		return nil, err
	}
	r := &receiver{Secrets: secrets, live: s.Live, hasToken: s.APIToken != "", metadataKey: s.SubjectMetadataKey}
	if !r.hasToken {
		return r, nil
	}
	header := http.Header{"Stripe-Version": {version}}
	return &client{receiver: r, connection: s.Connection, api: provider.NewClient(s, cmp.Or(s.APIURL, host), header, readRefusal)}, nil
}

func (*receiver) Traits() provider.Traits {
	return provider.Traits{Name: "Stripe", WithToken: (*client)(nil)}
}
