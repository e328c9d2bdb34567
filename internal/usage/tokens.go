package usage

import (
	"crypto"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"
	json "github.com/go-json-experiment/json/v1"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Tokens signs what lets a program work offline.
type Tokens struct {
	Lifetime time.Duration
	// Public holds every key, so that a token outlives the rotation of the one that signed it.
	Public jose.JSONWebKeySet

	signer jose.Signer
}

// NewTokens returns tokens that the first key signs. With no keys, none can be signed.
func NewTokens(keys []ed25519.PrivateKey, lifetime time.Duration) (t Tokens, err error) {
	t.Lifetime = lifetime
	for _, key := range keys {
		public, err := PublicKey(key)
		if err != nil {
			return t, err
		}
		t.Public.Keys = append(t.Public.Keys, public)
	}
	if len(keys) > 0 {
		private := jose.JSONWebKey{Key: keys[0], KeyID: t.Public.Keys[0].KeyID}
		t.signer, err = jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, new(jose.SignerOptions).WithType("JWT"))
	}
	return t, err
}

// PublicKey returns what a program pins. Its id is its thumbprint, by RFC 7638.
func PublicKey(key ed25519.PrivateKey) (jose.JSONWebKey, error) {
	public := jose.JSONWebKey{Key: key.Public(), Algorithm: string(jose.EdDSA), Use: "sig"}
	thumbprint, err := public.Thumbprint(crypto.SHA256)
	public.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	return public, err
}

// claims are a token's. Programs in buyers' hands read them, so none may ever change.
type claims struct {
	Subject  string                             `json:"sub"`
	Device   string                             `json:"device"`
	Plans    []string                           `json:"plans"`
	Features map[string]entitlement.Entitlement `json:"features"`
	Version  int64                              `json:"version"`
	IssuedAt int64                              `json:"iat"`
	Expires  int64                              `json:"exp"`
}

func (t Tokens) sign(c claims) (string, error) {
	if t.signer == nil {
		return "", errors.New("no signing key is loaded")
	}
	payload, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	signed, err := t.signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}
