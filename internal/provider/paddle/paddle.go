// Package paddle receives Paddle Billing's webhooks, and reads and sells through
// its API.
//
// A transaction is Paidup's order, and its checkout too. A buyer's browser can
// overwrite a transaction's custom data, so Paidup puts no reference there: a
// purchase is tied to its subject by the transaction's id alone.
package paddle

import (
	"cmp"
	"net/http"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// Name is the provider's word in a configuration.
const Name = "paddle"

const apiVersion = "1"

// Factory makes Paddle connections.
func Factory() provider.Factory {
	return provider.Factory{New: connect, RateLimit: func(bool) int { return 240 }}
}

// receiver is a connection without an API token.
type receiver struct {
	provider.Secrets
	live        bool
	metadataKey string
}

// client is a connection with one.
type client struct {
	*receiver
	connection string
	api        *provider.Client
}

func connect(s provider.Settings) (provider.Provider, error) {
	if cmp.Or(s.APIVersion, apiVersion) != apiVersion {
		return nil, &provider.SettingError{Key: "api_version", Message: "Paidup reads only version " + apiVersion + " of Paddle's API; remove the key"}
	}
	secrets, err := provider.NewSecrets(webhook.Paddle(), s.WebhookSecrets)
	if err != nil {
		return nil, err
	}
	r := &receiver{Secrets: secrets, live: s.Live, metadataKey: s.SubjectMetadataKey}
	if s.APIToken == "" {
		return r, nil
	}
	host := "https://sandbox-api.paddle.com"
	if s.Live {
		host = "https://api.paddle.com"
	}
	// Paddle answers sooner if it need not estimate a list's length.
	header := http.Header{"Paddle-Version": {apiVersion}, "Skip-Count": {"true"}}
	return &client{receiver: r, connection: s.Connection, api: provider.NewClient(s, cmp.Or(s.APIURL, host), header, readRefusal)}, nil
}

func (*receiver) Traits() provider.Traits {
	return provider.Traits{Name: "Paddle", WithToken: (*client)(nil)}
}
