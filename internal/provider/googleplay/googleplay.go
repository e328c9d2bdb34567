// Package googleplay receives Google Play's real-time developer notifications from Pub/Sub, and
// reads and acknowledges purchases through the Play Developer API. A notification holds no state
// and its body is not signed, so only a read ever gives access.
package googleplay

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Name is the provider's word in a configuration.
const Name = "googleplay"

const (
	// host serves real purchases and testers' alike.
	host    = "https://androidpublisher.googleapis.com"
	keysURL = "https://www.googleapis.com/oauth2/v3/certs"
	// fetchTimeout bounds a call for keys or for an access token, within Pub/Sub's ten seconds.
	fetchTimeout = 5 * time.Second
)

// Factory makes Google Play connections.
func Factory() provider.Factory {
	return provider.Factory{
		Name: "Google Play", New: connect, Unwrap: unwrap, SampleProduct: "sample_%d", RealSettings: realSettings,
		Keys:       []string{"package_name", "service_account", "push_audience", "push_service_account", "jwks_url", "test_subjects"},
		LinkFields: []string{"[a-z][A-Za-z]*Token"},
	}
}

// receiver takes a connection's notifications.
type receiver struct {
	keys                           *keys
	packageName, audience, account string
}

// client calls its API.
type client struct {
	*receiver
	api     *provider.Client
	records provider.Records
	live    bool
}

func connect(s provider.Settings) (provider.Provider, error) {
	if err := check(s); err != nil {
		return provider.Provider{}, err
	}
	fetcher := &http.Client{
		Transport: s.Transport, Timeout: fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	r := &receiver{keys: &keys{url: cmp.Or(s.JWKSURL, keysURL), http: fetcher}, packageName: s.PackageName, audience: s.PushAudience, account: s.PushServiceAccount}
	c := &client{receiver: r, records: s.Records, live: s.Live()}
	if !s.WithoutSecrets {
		account, err := newAccount(s.ServiceAccount, fetcher)
		if err != nil {
			return provider.Provider{}, err
		}
		c.api = provider.NewClient(s, provider.Service{Host: host, Header: http.Header{}, Authorize: account.authorize, ReadRefusal: readRefusal})
	}
	return provider.Provider{
		Receiver: r, Authorized: !s.WithoutSecrets, RateLimit: 3000,
		Supported: provider.Capabilities{Reader: c, Lister: c, Store: c, Acknowledger: c, SettingsChecker: c},
	}, nil
}

var packageFormat = regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`)

func check(s provider.Settings) error {
	const application = `use the app's application id, such as "com.example.app"`
	switch {
	case s.JWKSURL != "" && s.Live():
		return &provider.SettingError{Key: "jwks_url", Message: "would let others than Google send notifications; remove it from a live connection"}
	case s.PackageName != "" && !packageFormat.MatchString(s.PackageName):
		return &provider.SettingError{Key: "package_name", Message: "is not a package's name; " + application}
	}
	return provider.CheckStore(s,
		provider.Setting{Key: "package_name", Value: s.PackageName, Remedy: application},
		provider.Setting{Key: "service_account", Value: s.ServiceAccount, Remedy: `download a service account's JSON key from Google Cloud, and name it like "file:account.json"`},
		provider.Setting{Key: "push_audience", Value: s.PushAudience, Remedy: "use the audience of the Pub/Sub subscription, which by default is its endpoint's URL"},
		provider.Setting{Key: "push_service_account", Value: s.PushServiceAccount, Remedy: "use the address of the service account that the Pub/Sub subscription authenticates as"},
	)
}

// idOf returns a purchase's id. Its token cannot be that: whoever holds one can submit it.
func idOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// tokenFormat is any text that is fit for a path. Google documents no limit, and tokens have a few hundred bytes.
var tokenFormat = regexp.MustCompile(`^[[:graph:]]*[[:alnum:]][[:graph:]]*$`)

const maxTokenBytes = 4096

func validToken(token string) bool {
	return len(token) <= maxTokenBytes && tokenFormat.MatchString(token)
}

// named returns the copy of a purchase that is known only by its token.
func named(kind billing.Kind, token string) billing.Copy {
	c := billing.Copy{Ref: billing.Ref{Kind: kind, ID: idOf(token)}, Handle: token}
	c.Facts.Store = true
	if kind == billing.Order {
		c.Facts.Billing, c.Facts.RefundsApart = billing.OneTime, true
	}
	return c
}

// ManageURL leads to one subscription where its product is known, and else to all of them.
func (r *receiver) ManageURL(product string) string {
	const all = "https://play.google.com/store/account/subscriptions"
	if product == "" {
		return all
	}
	return all + "?" + url.Values{"sku": {product}, "package": {r.packageName}}.Encode()
}
