package license

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// clockLeeway lets a device whose clock is a little slow use a token that was just made.
const clockLeeway = 5 * time.Minute

// License is what a verified token gave at the moment of the call. A program that
// runs for days should ask again now and then.
type License struct {
	Subject  string
	Plans    []string
	Features map[string]Feature
	IssuedAt time.Time
	// ExpiresAt is when the program stops working unless it has refreshed.
	ExpiresAt time.Time
	// RefreshErr says why [Client.Refresh] stored no fresh token. The licence is good all the same.
	RefreshErr error
}

// Feature is what a licence gives of one feature. Once Until has passed it gives nothing, even offline.
type Feature struct {
	// Granted is true where the switch is on, or the limit is above zero.
	Granted bool `json:"granted"`
	// Limit is 0 for a switch, and when unlimited.
	Limit     int64 `json:"limit"`
	Unlimited bool  `json:"unlimited"`
	// Until is the feature's end, also once it has passed. It is zero where none is due.
	Until time.Time `json:"until,omitzero"`
}

// Has reports whether a switch is on, or a limit is above zero.
func (l License) Has(feature string) bool { return l.Features[feature].Granted }

// Allows reports whether the buyer may have n of a limit in all.
func (l License) Allows(feature string, n int64) bool {
	f := l.Features[feature]
	return f.Unlimited || n <= f.Limit
}

// Covers reports whether a feature, such as a year of updates, had not yet ended when
// the program was built. That stays true after the feature ends.
func (l License) Covers(feature string, built time.Time) bool {
	f := l.Features[feature]
	if f.Until.IsZero() {
		return f.Granted
	}
	return built.Before(f.Until)
}

func parseKeys(jwks []byte) (map[string]ed25519.PublicKey, error) {
	// The decoder's own words could quote a private key that was given by mistake.
	wrong := errors.New("license: Config.PublicKeys must be the JSON of /.well-known/jwks.json: Ed25519 public keys, each with a kid")
	var set jose.JSONWebKeySet
	if json.Unmarshal(jwks, &set) != nil || len(set.Keys) == 0 {
		return nil, wrong
	}
	keys := map[string]ed25519.PublicKey{}
	for _, k := range set.Keys {
		public, ok := k.Key.(ed25519.PublicKey)
		if !ok || k.KeyID == "" {
			return nil, wrong
		}
		keys[k.KeyID] = public
	}
	return keys, nil
}

type claims struct {
	Subject  string             `json:"sub"`
	Device   string             `json:"device"`
	Plans    []string           `json:"plans"`
	Features map[string]Feature `json:"features"`
	IssuedAt int64              `json:"iat"`
	Expires  int64              `json:"exp"`
}

// open returns a token's claims if a pinned key signed them.
func (c *Client) open(token string) (cl claims, err error) {
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.EdDSA})
	if _, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return cl, ErrAlgorithm
	}
	if err != nil {
		return cl, ErrAltered
	}
	key, ok := c.keys[signed.Signatures[0].Protected.KeyID]
	if !ok {
		return cl, ErrUnknownSigner
	}
	payload, err := signed.Verify(key)
	if err != nil || json.Unmarshal(payload, &cl) != nil {
		return cl, ErrAltered
	}
	return cl, nil
}

func (c *Client) verify(token string) (License, error) {
	cl, err := c.open(token)
	now, issued, expires := c.now(), time.Unix(cl.IssuedAt, 0), time.Unix(cl.Expires, 0)
	switch {
	case err != nil:
		return License{}, err
	case cl.Device != c.device:
		return License{}, ErrOtherDevice
	case now.Add(clockLeeway).Before(issued):
		return License{}, ErrClock
	case !now.Before(expires):
		return License{}, ErrExpired
	}
	for name, f := range cl.Features {
		if !f.Until.IsZero() && !now.Before(f.Until) {
			cl.Features[name] = Feature{Until: f.Until}
		}
	}
	return License{Subject: cl.Subject, Plans: cl.Plans, Features: cl.Features, IssuedAt: issued, ExpiresAt: expires}, nil
}

// judge goes by the newer of the key's token and an installed one, among those that are good.
func (c *Client) judge(s state) (own License, err error) {
	switch {
	case s.Refusal != nil:
		err = s.Refusal
	case s.Key != "":
		own, err = c.verify(s.Token)
	case s.Installed != "":
		return c.verify(s.Installed)
	default:
		err = ErrNoLicense
	}
	installed, errInstalled := c.verify(s.Installed)
	if errInstalled == nil && installed.IssuedAt.After(own.IssuedAt) {
		return installed, nil
	}
	return own, err
}
