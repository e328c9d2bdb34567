// Package appstore receives the App Store's Server Notifications V2 and an app's signed
// transactions, and reads the App Store Server API.
package appstore

import (
	"crypto/x509"
	_ "embed"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// Name is the provider's word in a configuration.
const Name = "appstore"

// The environments that Apple signs for. It signs nothing of Xcode's or of local testing.
const (
	production = "Production"
	sandbox    = "Sandbox"
)

// appleRoot is "Apple Root CA - G3", from https://www.apple.com/certificateauthority/. It expires in 2039.
//
//go:embed root.pem
var appleRoot []byte

// Factory makes App Store connections.
func Factory() provider.Factory {
	return provider.Factory{
		Name: "App Store", New: connect, Unwrap: unwrap, SampleProduct: "sample_%d", RealSettings: realSettings, ReviewBuys: true,
		Keys: []string{"bundle_id", "app_id", "issuer_id", "key_id", "private_key", "root_certificate", "test_subjects"},
		// What is signed and could not be unwrapped may still serve as a proof.
		LinkFields: []string{"appAccountToken", "signed[A-Z][A-Za-z]*"},
	}
}

// receiver takes a connection's notifications.
type receiver struct {
	*chains
	bundleID string
	// appID may be zero in a sandbox.
	appID int64
	live  bool
}

// client calls its API, in both environments.
type client struct {
	*receiver
	// name is the connection's.
	name    string
	apis    map[string]*provider.Client
	now     func() time.Time
	records provider.Records
}

func connect(s provider.Settings) (provider.Provider, error) {
	if err := check(s); err != nil {
		return provider.Provider{}, err
	}
	roots, err := rootsOf(s)
	if err != nil {
		return provider.Provider{}, err
	}
	r := &receiver{chains: newChains(roots), bundleID: s.BundleID, appID: s.AppID, live: s.Live()}
	c := &client{receiver: r, name: s.Name, now: s.Now, records: s.Records}
	if !s.WithoutSecrets {
		if c.apis, err = newAPIs(s); err != nil {
			return provider.Provider{}, err
		}
	}
	// Apple allows 50 reads a second, and a tenth of that in the sandbox.
	limit := 300
	if s.Live() {
		limit = 3000
	}
	return provider.Provider{
		Receiver: r, Authorized: !s.WithoutSecrets, RateLimit: limit,
		Supported: provider.Capabilities{Reader: c, Lister: c, Store: c, SettingsChecker: c},
	}, nil
}

func check(s provider.Settings) error {
	const keys = " from Users and Access > Integrations > In-App Purchase in App Store Connect"
	needed := []provider.Setting{
		{Key: "bundle_id", Value: s.BundleID, Remedy: `use the app's, such as "com.example.app"`},
		{Key: "issuer_id", Value: s.IssuerID, Remedy: "copy it" + keys},
		{Key: "key_id", Value: s.KeyID, Remedy: "copy it" + keys},
		{Key: "private_key", Value: s.PrivateKey, Remedy: "download a key" + keys + `, and name it like "file:AuthKey.p8"`},
	}
	switch {
	case s.AppID < 0 || s.AppID == 0 && s.Live():
		return &provider.SettingError{Key: "app_id", Message: "is missing, and a live connection needs it; use the number under App Information > Apple ID in App Store Connect"}
	case s.RootCertificate != "" && s.Live():
		return &provider.SettingError{Key: "root_certificate", Message: "would let others than Apple sign real purchases; remove it from a live connection"}
	}
	return provider.CheckStore(s, needed...)
}

func rootsOf(s provider.Settings) (*x509.CertPool, error) {
	if s.Roots != nil {
		return s.Roots, nil
	}
	roots, root := x509.NewCertPool(), appleRoot
	if s.RootCertificate != "" {
		root = []byte(s.RootCertificate)
	}
	if !roots.AppendCertsFromPEM(root) {
		return nil, &provider.SettingError{Key: "root_certificate", Message: `is not a certificate in PEM; name one like "file:root.pem", or remove the key to trust Apple's`}
	}
	return roots, nil
}

// ManageURL is one page for all of an Apple Account's subscriptions.
func (*client) ManageURL(string) string { return "https://apps.apple.com/account/subscriptions" }
