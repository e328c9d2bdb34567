package books

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// JSON encodes a fake's own value, which cannot fail.
func JSON(v any) []byte { return Must(json.Marshal(v)) }

// Answer writes a JSON answer.
func Answer(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A client that has gone needs no answer.
	_, _ = w.Write(JSON(v))
}

// HexMAC returns the HMAC-SHA256 of a prefix and a body, keyed on the whole secret.
func HexMAC(secret, prefix string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(prefix))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

const serialDigits = 8

// ID returns an id for the nth part of an object.
func ID(prefix string, n int) string { return fmt.Sprintf("%s%0*d", prefix, serialDigits, n) }

// NumberIn undoes ID, and returns zero for an id with another prefix.
func NumberIn(id, prefix string) (n int) {
	_, _ = fmt.Sscanf(id, prefix+"%d", &n)
	return n
}

// IsHTTP reports whether a text is an absolute http or https URL.
func IsHTTP(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// OrNull returns nil for a zero value.
func OrNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// Must is for work on a fake's own constants, which cannot fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OpenJWT decodes a token's header and claims. It returns the signature unchecked, with the
// SHA-256 of what that signs.
func OpenJWT(token string, header, claims any) (digest, signature []byte, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil, nil, false
	}
	for i, into := range []any{header, claims} {
		if text, err := base64.RawURLEncoding.DecodeString(parts[i]); err != nil || json.Unmarshal(text, into) != nil {
			return nil, nil, false
		}
	}
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	return sum[:], signature, err == nil
}
