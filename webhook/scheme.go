package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// maxSignatures bounds the work that a stranger's header can cause. Real senders
// list two or three, and only while a secret is being replaced.
const maxSignatures = 32

// A Scheme is a sender's way of signing: its headers, the bytes that it signs,
// and how a secret becomes a key. Get one from [Standard], [Polar], [Stripe],
// [Paddle] or [LemonSqueezy].
type Scheme struct {
	name string
	// keys gives every key that a secret may stand for. Sign uses the first.
	keys  func(secret string) ([]key, error)
	parse func(http.Header) (claim, error)
	sign  func(Message, []key) (http.Header, error)
	// timeless marks a scheme that signs no timestamp.
	timeless bool
}

// A claim is what a delivery's headers assert, before any of it is believed.
type claim struct {
	signedAt   int64    // Unix seconds
	prefix     string   // signed ahead of the body
	signatures [][]byte // only those of a supported version
}

// A key computes the HMAC-SHA256 of prefix and body. It is a closure so that
// printing a Verifier cannot show a secret.
type key func(prefix string, body []byte) []byte

func newKey(material []byte) key {
	return func(prefix string, body []byte) []byte {
		mac := hmac.New(sha256.New, material)
		mac.Write([]byte(prefix))
		mac.Write(body)
		return mac.Sum(nil)
	}
}

// keysOf returns each secret's keys. Errors name a secret by its position only.
func (s Scheme) keysOf(secrets []string) ([][]key, error) {
	if s.keys == nil {
		return nil, errors.New("webhook: no scheme; pass the sender's, such as webhook.Standard()")
	}
	if len(secrets) == 0 {
		return nil, errors.New("webhook: no secret; pass the endpoint's signing secret")
	}
	perSecret := make([][]key, len(secrets))
	for i, secret := range secrets {
		if strings.TrimSpace(secret) == "" {
			return nil, fmt.Errorf("webhook: secret %d is blank, which would let anyone sign; set it to the endpoint's signing secret", i+1)
		}
		keys, err := s.keys(secret)
		if err != nil {
			return nil, fmt.Errorf("webhook: secret %d: %w", i+1, err)
		}
		perSecret[i] = keys
	}
	return perSecret, nil
}

func requireHeaders(h http.Header, names ...string) error {
	for _, name := range names {
		if h.Get(name) == "" {
			return fmt.Errorf("%w: no %s; check that the scheme is the sender's, and that no proxy drops the header",
				ErrMissingHeader, name)
		}
	}
	return nil
}

func malformed(name, fault string) error {
	return fmt.Errorf("%w: %s %s; check that the scheme is the sender's, and that no proxy rewrites the header",
		ErrMalformedHeader, name, fault)
}

// parseSeconds drops strconv's error, which would quote the header's value.
func parseSeconds(name, text string) (int64, error) {
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || seconds < 0 {
		return 0, malformed(name, "holds no time in Unix seconds")
	}
	return seconds, nil
}

// parseSignatures decodes the entries that start with tag. It skips the others,
// so that a sender can add a new version beside the one we know.
func parseSignatures(name string, entries []string, tag string, decode func(string) ([]byte, error)) ([][]byte, error) {
	if len(entries) > maxSignatures {
		return nil, malformed(name, fmt.Sprintf("lists more than %d signatures", maxSignatures))
	}
	var signatures [][]byte
	for _, entry := range entries {
		text, ok := strings.CutPrefix(entry, tag)
		if !ok {
			continue
		}
		if signature, err := decode(text); err == nil && len(signature) == sha256.Size {
			signatures = append(signatures, signature)
		}
	}
	return signatures, nil
}
