// Package lemonsqueezy receives Lemon Squeezy's webhooks and reads its API. It
// sells nothing: the service is closing, so its job is to carry existing
// customers across to another provider.
package lemonsqueezy

import (
	"cmp"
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

// Factory makes Lemon Squeezy connections.
func Factory() provider.Factory {
	return provider.Factory{New: connect, RateLimit: func(bool) int { return 300 }, Stores: true}
}

// receiver is a connection without an API token.
type receiver struct {
	provider.Secrets
	store       id
	live        bool
	metadataKey string
}

// client is a connection with one.
type client struct {
	*receiver
	api    *provider.Client
	prices sync.Map // price id → billing.Billing
}

func connect(s provider.Settings) (provider.Provider, error) {
	const remedy = `; use the store's number from Settings > Stores in Lemon Squeezy, such as "12345"`
	switch {
	case s.StoreID == "":
		return nil, &provider.SettingError{Key: "store_id", Message: "is missing, and one account can have several stores" + remedy}
	case !storeIDFormat.MatchString(s.StoreID):
		return nil, &provider.SettingError{Key: "store_id", Message: "is not a store's id" + remedy}
	case s.APIVersion != "":
		return nil, &provider.SettingError{Key: "api_version", Message: "Lemon Squeezy's API has only one version; remove the key"}
	}
	secrets, err := provider.NewSecrets(webhook.LemonSqueezy(), s.WebhookSecrets)
	if err != nil {
		return nil, err
	}
	r := &receiver{Secrets: secrets, store: id(s.StoreID), live: s.Live, metadataKey: s.SubjectMetadataKey}
	if s.APIToken == "" {
		return r, nil
	}
	header := http.Header{"Accept": {mediaType}, "Content-Type": {mediaType}}
	// An error's body says no more than its status.
	readRefusal := func(int, []byte) provider.Refusal { return provider.Refusal{} }
	return &client{receiver: r, api: provider.NewClient(s, cmp.Or(s.APIURL, host), header, readRefusal)}, nil
}

func (*receiver) Traits() provider.Traits {
	return provider.Traits{Name: "Lemon Squeezy", WithToken: (*client)(nil)}
}
