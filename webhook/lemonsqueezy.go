package webhook

import (
	"encoding/hex"
	"net/http"
)

const lemonSqueezyHeader = "X-Signature"

// LemonSqueezy is the scheme of Lemon Squeezy's X-Signature header
// (https://docs.lemonsqueezy.com/help/webhooks/signing-requests). It signs the body
// alone, so a delivery verifies for ever: make sure that an old one is harmless.
// The header holds one signature, so [Sign] uses only the first secret.
func LemonSqueezy() Scheme {
	return Scheme{name: "Lemon Squeezy", keys: wholeKey, parse: parseLemonSqueezy, sign: signLemonSqueezy, timeless: true}
}

func parseLemonSqueezy(h http.Header) (claim, error) {
	if err := requireHeaders(h, lemonSqueezyHeader); err != nil {
		return claim{}, err
	}
	signatures, err := parseSignatures(lemonSqueezyHeader, []string{h.Get(lemonSqueezyHeader)}, "", hex.DecodeString)
	return claim{signatures: signatures}, err
}

func signLemonSqueezy(m Message, keys []key) (http.Header, error) {
	return http.Header{lemonSqueezyHeader: {hex.EncodeToString(keys[0]("", m.Body))}}, nil
}
