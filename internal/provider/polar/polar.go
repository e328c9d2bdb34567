// Package polar receives Polar's webhooks and reads its API.
package polar

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// APIVersion is the version that is asked for unless api_version says otherwise.
// Without one, Polar answers in whichever is current, and that changes every quarter.
const APIVersion = "2026-10"

var apiVersionFormat = regexp.MustCompile(`^\d{4}-(0[1-9]|1[0-2])$`)

// Factory makes Polar connections.
func Factory() provider.Factory {
	return provider.Factory{New: connect, RateLimit: func(live bool) int {
		if live {
			return 500
		}
		return 100
	}}
}

// receiver is a connection without an API token.
type receiver struct {
	secrets     []string
	verifier    *webhook.Verifier
	metadataKey string
}

// client is a connection with one.
type client struct {
	*receiver
	connection string
	api        *provider.Client
	countings  sync.Map // product id → counting
}

func connect(s provider.Settings) (provider.Provider, error) {
	version := cmp.Or(s.APIVersion, APIVersion)
	if !apiVersionFormat.MatchString(version) {
		return nil, &provider.SettingError{Key: "api_version", Message: `Polar's versions are a year and a month, such as "` + APIVersion + `"`}
	}
	r := &receiver{secrets: s.WebhookSecrets, metadataKey: s.SubjectMetadataKey}
	if len(s.WebhookSecrets) > 0 {
		var err error
		if r.verifier, err = webhook.NewVerifier(webhook.Polar(), s.WebhookSecrets...); err != nil {
			return nil, &provider.SettingError{Key: "webhook_secrets", Message: err.Error()}
		}
	}
	if s.APIToken == "" {
		return r, nil
	}
	host := "https://sandbox-api.polar.sh"
	if s.Live {
		host = "https://api.polar.sh"
	}
	header := http.Header{"Polar-Version": {version}}
	return &client{receiver: r, connection: s.Connection, api: provider.NewClient(s, cmp.Or(s.APIURL, host), header, readRefusal)}, nil
}

func (r *receiver) Verify(_ context.Context, d provider.Delivery, now time.Time) error {
	if r.verifier == nil {
		return provider.ErrNoSecrets
	}
	return r.verifier.Verify(d.Header, d.Body, now)
}
