package provider

import (
	"crypto/x509"
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
)

// Factory describes a provider, and makes its connections.
type Factory struct {
	// Name is for people, such as "Lemon Squeezy".
	Name string
	// Keys are those of config.ProviderKeys that its connections take.
	Keys []string
	// TokenVariable is where init looks for an API token. It is empty where init can do nothing with one.
	TokenVariable string
	// SampleProduct is the format of a made-up id that an offer could name, given a number. It is empty where init has no sample.
	SampleProduct string
	// RealSettings is what init shows of an app store's connection, whose values no API tells.
	RealSettings string
	// ReviewBuys is true of an app store whose reviewers make test purchases in the live app.
	ReviewBuys bool
	// LinkFields name the fields of its payloads whose links open a portal, an invoice
	// or a receipt with no sign-in, and any other secret ones. Each is a regular expression with no group.
	LinkFields []string
	// HideKeys, unless it is nil, returns a payload without the licence keys that it held. It
	// takes any text, and what it returns must translate the same.
	HideKeys func(payload []byte) []byte
	// Unwrap, unless it is nil, returns a payload with its encoded parts decoded, for a person to
	// read and for the masking to see. It takes any text, and leaves another provider's as it is.
	Unwrap func(payload []byte) []byte
	// New checks the values of Keys, and refuses a wrong or missing one with a
	// SettingError. It makes no call.
	New func(Settings) (Provider, error)
}

// Connect returns the provider of one connection.
func (f Factory) Connect(s Settings) (Provider, error) {
	for _, key := range config.ProviderKeys(s.Connection) {
		if !slices.Contains(f.Keys, key) {
			return Provider{}, &SettingError{Key: key, Message: "is not a setting for " + f.Name + "; remove the key"}
		}
	}
	if s.Now == nil {
		s.Now = time.Now
	}
	p, err := f.New(s)
	p.Name, p.HideKeys, p.ReviewBuys = f.Name, f.HideKeys, f.ReviewBuys
	return p, err
}

// Settings are a connection's, with secrets resolved.
type Settings struct {
	config.Connection
	// Name is the connection's, as in the webhook route.
	Name string
	// WithoutSecrets marks a command that only translates stored payloads. No secret
	// is set then, and none may be asked for.
	WithoutSecrets bool

	// Gate rations the API calls.
	Gate Gate
	// Transport carries the API calls; nil means the default.
	Transport http.RoundTripper
	// Records is nil for a command that opens no database.
	Records Records
	// Now is this host's clock, and by default the real one.
	Now func() time.Time
	// Roots, for tests, are trusted in place of a root that the provider's package pins.
	Roots *x509.CertPool
}

// Live reports whether the connection takes real money.
func (s Settings) Live() bool { return s.Mode == "live" }

// SettingError is a Factory's refusal of one of a connection's keys.
type SettingError struct{ Key, Message string }

func (e *SettingError) Error() string { return e.Key + ": " + e.Message }
