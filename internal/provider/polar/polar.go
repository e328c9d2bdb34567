// Package polar receives Polar's webhooks and reads its API.
package polar

import (
	"cmp"
	"net/http"
	"regexp"
	"sync"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// Name is the provider's word in a configuration.
const Name = "polar"

// APIVersion is the version that is asked for unless api_version says otherwise.
// Polar removes a version six months after it becomes current. Paidup then names
// none, and is answered in whichever is current.
const APIVersion = "2027-01"

const versionHeader = "Polar-Version"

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
	provider.Secrets
	metadataKey string
}

// client is a connection with one.
type client struct {
	*receiver
	connection string
	api        *provider.Client
	// pinned is true where the operator chose the API version.
	pinned    bool
	countings sync.Map // product id → counting
}

func connect(s provider.Settings) (provider.Provider, error) {
	version := cmp.Or(s.APIVersion, APIVersion)
	if !apiVersionFormat.MatchString(version) {
		return nil, &provider.SettingError{Key: "api_version", Message: `Polar's versions are a year and a month, such as "` + APIVersion + `"`}
	}
	secrets, err := provider.NewSecrets(webhook.Polar(), s.WebhookSecrets)
	if err != nil {
		return nil, err
	}
	r := &receiver{Secrets: secrets, metadataKey: s.SubjectMetadataKey}
	if s.APIToken == "" {
		return r, nil
	}
	host := "https://sandbox-api.polar.sh"
	if s.Live {
		host = "https://api.polar.sh"
	}
	c := &client{receiver: r, connection: s.Connection, pinned: s.APIVersion != ""}
	c.api = provider.NewClient(s, cmp.Or(s.APIURL, host), http.Header{versionHeader: {version}}, readRefusal)
	if !c.pinned {
		c.api.OutliveVersion(versionHeader)
	}
	return c, nil
}

func (*receiver) Traits() provider.Traits {
	return provider.Traits{Name: "Polar", WithToken: (*client)(nil), ExternalIDs: true, Quotes: true}
}
