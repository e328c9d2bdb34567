package appstore

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/paidup-dev/paidup/internal/provider"
)

var hosts = map[string]string{production: "https://api.storekit.apple.com", sandbox: "https://api.storekit-sandbox.apple.com"}

// tokenLife leaves room for a clock that is wrong either way, within Apple's hour.
const tokenLife = 20 * time.Minute

// newAPIs returns a client for each environment. With api_url, both call that.
func newAPIs(s provider.Settings) (map[string]*provider.Client, error) {
	signer, err := newSigner(s)
	if err != nil {
		return nil, err
	}
	authorize := func(r *http.Request) *provider.CallError {
		now := s.Now()
		token, err := jwt.Signed(signer).Claims(struct {
			Issuer   string `json:"iss"`
			IssuedAt int64  `json:"iat"`
			Expires  int64  `json:"exp"`
			Audience string `json:"aud"`
			BundleID string `json:"bid"`
		}{s.IssuerID, now.Unix(), now.Add(tokenLife).Unix(), "appstoreconnect-v1", s.BundleID}).Serialize()
		if err != nil {
			return &provider.CallError{Cause: provider.TokenRefused, Message: "nothing could be signed with private_key; download a new key"}
		}
		return provider.Bearer(token)(r)
	}
	apis := map[string]*provider.Client{}
	for environment, host := range hosts {
		settings := s
		if s.Live() && environment == sandbox {
			settings.Gate = &sandboxGate{Gate: s.Gate, now: s.Now}
		}
		apis[environment] = provider.NewClient(settings, provider.Service{
			Host: host, Header: http.Header{}, Authorize: authorize,
			ReadRefusal: func(status int, body []byte) provider.Refusal { return readRefusal(environment, status, body) },
		})
	}
	return apis, nil
}

func newSigner(s provider.Settings) (jose.Signer, error) {
	var key *ecdsa.PrivateKey
	if block, _ := pem.Decode([]byte(s.PrivateKey)); block != nil {
		// A failure leaves no key.
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		key, _ = parsed.(*ecdsa.PrivateKey)
	}
	if key == nil || key.Curve != elliptic.P256() {
		return nil, &provider.SettingError{Key: "private_key", Message: `is not an In-App Purchase key; name the .p8 file as it was downloaded, like "file:AuthKey.p8"`}
	}
	return jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, new(jose.SignerOptions).WithType("JWT").WithHeader("kid", s.KeyID))
}

// passing lists the errors with a status of 404 that Apple asks to have tried again.
var passing = []int64{4040002, 4040004, 4040006}

func readRefusal(environment string, status int, body []byte) (r provider.Refusal) {
	var said struct {
		Code int64 `json:"errorCode"`
	}
	if provider.Decode(body, &said) == nil && said.Code != 0 {
		r.Code = strconv.FormatInt(said.Code, 10)
	}
	switch {
	case status == http.StatusUnauthorized && environment == production:
		r.Message = "Apple refused the key (401); check issuer_id, key_id, private_key and bundle_id. Before an app's first release, Apple refuses any key in production"
	case status == http.StatusUnauthorized:
		r.Message = "Apple's sandbox refused the key (401); check issuer_id, key_id, private_key and bundle_id"
	case slices.Contains(passing, said.Code):
		r.Cause = provider.Unreachable
	case status == http.StatusBadRequest:
		r.Message = "Apple refused the request (400); check bundle_id and this host's clock"
	case status == http.StatusNotFound:
		r.Message = "Apple has no such purchase yet (404); if this lasts, check bundle_id"
	}
	return r
}
