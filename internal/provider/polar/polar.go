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
	return provider.Factory{
		Name: "Polar", New: connect, TokenVariable: "POLAR_ACCESS_TOKEN", SampleProduct: "00000000-0000-4000-8000-%012d",
		Keys:       []string{"webhook_secrets", "api_token", "api_version"},
		LinkFields: []string{"customer_portal_url"},
	}
}

// receiver takes a connection's webhooks.
type receiver struct {
	provider.Secrets
	metadataKey string
}

// client calls its API.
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
		return provider.Provider{}, &provider.SettingError{Key: "api_version", Message: `Polar's versions are a year and a month, such as "` + APIVersion + `"`}
	}
	secrets, err := provider.NewSecrets(webhook.Polar(), s)
	if err != nil {
		return provider.Provider{}, err
	}
	host, rateLimit := "https://sandbox-api.polar.sh", 100
	if s.Live() {
		host, rateLimit = "https://api.polar.sh", 500
	}
	r := &receiver{Secrets: secrets, metadataKey: s.SubjectMetadataKey}
	c := &client{receiver: r, connection: s.Name, pinned: s.APIVersion != ""}
	c.api = provider.NewClient(s, provider.Service{
		Host: host, Header: http.Header{versionHeader: {version}}, Authorize: provider.Bearer(s.APIToken), ReadRefusal: readRefusal,
	})
	if !c.pinned {
		c.api.OutliveVersion(versionHeader)
	}
	return provider.Provider{
		Receiver: r, Signer: r, ExternalIDs: true, Authorized: s.APIToken != "", RateLimit: rateLimit,
		Supported: provider.Capabilities{
			Reader: c, Lister: c, Inspector: c,
			Seller: c, Portal: c, Changer: c, Invoicer: c,
			Catalog: c, Registrar: c, Auditor: c, PolicyReader: c, DeliveryLog: c,
		},
	}, nil
}
