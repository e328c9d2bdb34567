// Package paddle receives Paddle Billing's webhooks, and reads and sells through
// its API.
//
// A transaction is Paidup's order, and its checkout too. A buyer's browser can
// overwrite a transaction's custom data, so the reference that Paidup puts there
// counts only together with the transaction's id.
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
	return provider.Factory{
		Name: "Paddle", New: connect, TokenVariable: "PADDLE_API_KEY", SampleProduct: "pri_sample%d",
		Keys:       []string{"webhook_secrets", "api_token", "api_version"},
		LinkFields: []string{"update_[a-z_]*payment_method", "cancel", "cancel_subscription", "overview"},
	}
}

// receiver takes a connection's webhooks.
type receiver struct {
	provider.Secrets
	live        bool
	metadataKey string
}

// client calls its API.
type client struct {
	*receiver
	connection string
	api        *provider.Client
}

func connect(s provider.Settings) (provider.Provider, error) {
	if cmp.Or(s.APIVersion, apiVersion) != apiVersion {
		return provider.Provider{}, &provider.SettingError{Key: "api_version", Message: "Paidup reads only version " + apiVersion + " of Paddle's API; remove the key"}
	}
	secrets, err := provider.NewSecrets(webhook.Paddle(), s)
	if err != nil {
		return provider.Provider{}, err
	}
	host := "https://sandbox-api.paddle.com"
	if s.Live() {
		host = "https://api.paddle.com"
	}
	r := &receiver{Secrets: secrets, live: s.Live(), metadataKey: s.SubjectMetadataKey}
	c := &client{receiver: r, connection: s.Name}
	// Paddle answers sooner if it need not estimate a list's length.
	header := http.Header{"Paddle-Version": {apiVersion}, "Skip-Count": {"true"}}
	c.api = provider.NewClient(s, provider.Service{Host: host, Header: header, Authorize: provider.Bearer(s.APIToken), ReadRefusal: readRefusal})
	return provider.Provider{
		Receiver: r, Signer: r, Authorized: s.APIToken != "", RateLimit: 240,
		Supported: provider.Capabilities{
			Reader: c, Lister: c, Inspector: c,
			Seller: c, Portal: c, Changer: c, Previewer: c, Invoicer: c,
			Catalog: c, Registrar: c, Auditor: c, DeliveryLog: c,
		},
	}, nil
}
