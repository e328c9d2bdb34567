// Package lemonsqueezy receives Lemon Squeezy's webhooks and reads its API. It
// sells nothing: the service is closing, so its job is to carry existing
// customers across to another provider.
package lemonsqueezy

import (
	"net/http"
	"regexp"
	"sync"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// Name is the provider's word in a configuration.
const Name = "lemonsqueezy"

const (
	// host serves both modes; the token decides which.
	host      = "https://api.lemonsqueezy.com"
	mediaType = "application/vnd.api+json"
)

var storeIDFormat = regexp.MustCompile(`^[1-9]\d*$`)

// Factory makes Lemon Squeezy connections. Its API has only one version.
func Factory() provider.Factory {
	return provider.Factory{
		Name: "Lemon Squeezy", New: connect, HideKeys: hideKeys,
		Keys:       []string{"webhook_secrets", "store_id", "api_token"},
		LinkFields: []string{"customer_portal[a-z_]*", "update_payment_method", "receipt", "invoice_url"},
	}
}

// receiver takes a connection's webhooks.
type receiver struct {
	provider.Secrets
	store       id
	live        bool
	metadataKey string
}

// client calls its API.
type client struct {
	*receiver
	api    *provider.Client
	prices sync.Map // price id → billing.Billing
}

func connect(s provider.Settings) (provider.Provider, error) {
	const remedy = `; use the store's number from Settings > Stores in Lemon Squeezy, such as "12345"`
	switch {
	case s.StoreID == "":
		return provider.Provider{}, &provider.SettingError{Key: "store_id", Message: "is missing, and one account can have several stores" + remedy}
	case !storeIDFormat.MatchString(s.StoreID):
		return provider.Provider{}, &provider.SettingError{Key: "store_id", Message: "is not a store's id" + remedy}
	}
	secrets, err := provider.NewSecrets(webhook.LemonSqueezy(), s)
	if err != nil {
		return provider.Provider{}, err
	}
	r := &receiver{Secrets: secrets, store: id(s.StoreID), live: s.Live(), metadataKey: s.SubjectMetadataKey}
	c := &client{receiver: r}
	c.api = provider.NewClient(s, provider.Service{
		Host: host, Header: http.Header{"Accept": {mediaType}, "Content-Type": {mediaType}}, Authorize: provider.Bearer(s.APIToken),
		// An error's body says no more than its status.
		ReadRefusal: func(int, []byte) provider.Refusal { return provider.Refusal{} },
	})
	return provider.Provider{
		Receiver: r, Signer: r, Authorized: s.APIToken != "", RateLimit: 300,
		Supported: provider.Capabilities{Reader: c, Lister: c, LicenseLister: c},
	}, nil
}
