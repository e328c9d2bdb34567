package googleplayfake

import (
	"crypto"
	"crypto/hmac"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// PushToken is the bearer token of a push, before it is signed.
type PushToken struct {
	// Algorithm is RS256, RS512, HS256 (keyed on the public key) or none.
	Algorithm string `json:"-"`
	KeyID     string `json:"-"`
	// Forged has a key sign it that is not published.
	Forged bool `json:"-"`

	Issuer        string `json:"iss,omitempty"`
	Audience      string `json:"aud,omitempty"`
	Subject       string `json:"sub,omitempty"`
	Email         string `json:"email,omitempty"`
	EmailVerified bool   `json:"email_verified,omitempty"`
	IssuedAt      int64  `json:"iat,omitempty"`
	Expires       int64  `json:"exp,omitempty"`
}

// pusher is Pub/Sub's side of a push.
type pusher struct {
	rotations int
	// token is used again until it expires.
	token    string
	issuedAt time.Time

	fetches, keysStatus int
}

func (p *pusher) key() *rsa.PrivateKey { return pushKeys[p.rotations%len(pushKeys)]() }

func (d *dialect) Sign(_ books.Event, _ books.Endpoint, now time.Time) http.Header {
	p := &d.push
	if age := now.Sub(p.issuedAt); p.token == "" || age < 0 || age >= time.Hour {
		p.token, p.issuedAt = p.sign(d.pushToken(now)), now.Truncate(time.Second)
	}
	return http.Header{"Authorization": {"Bearer " + p.token}}
}

func (d *dialect) pushToken(now time.Time) PushToken {
	return PushToken{
		Algorithm: "RS256", KeyID: keyID(d.push.key()), Issuer: "https://accounts.google.com", Audience: d.PushAudience,
		Subject: "100000000000000000001", Email: d.PushServiceAccount, EmailVerified: true, IssuedAt: now.Unix(), Expires: now.Add(time.Hour).Unix(),
	}
}

func (p *pusher) sign(t PushToken) string {
	key, encode := p.key(), base64.RawURLEncoding.EncodeToString
	if t.Forged {
		key = accountKey()
	}
	signed := encode(books.JSON(map[string]string{"alg": t.Algorithm, "kid": t.KeyID, "typ": "JWT"})) + "." + encode(books.JSON(t))
	var signature []byte
	switch t.Algorithm {
	case "RS256":
		sum := sha256.Sum256([]byte(signed))
		signature = books.Must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:]))
	case "RS512":
		sum := sha512.Sum512([]byte(signed))
		signature = books.Must(rsa.SignPKCS1v15(nil, key, crypto.SHA512, sum[:]))
	case "HS256":
		mac := hmac.New(sha256.New, x509.MarshalPKCS1PublicKey(&key.PublicKey))
		mac.Write([]byte(signed))
		signature = mac.Sum(nil)
	}
	return signed + "." + encode(signature)
}

func (p *pusher) serveKeys(w http.ResponseWriter) {
	p.fetches++
	if p.keysStatus != 0 {
		http.Error(w, http.StatusText(p.keysStatus), p.keysStatus)
		return
	}
	books.Answer(w, http.StatusOK, map[string][]map[string]string{"keys": {{
		"kty": "RSA", "alg": "RS256", "use": "sig", "kid": keyID(p.key()), "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(p.key().N.Bytes()),
	}}})
}
