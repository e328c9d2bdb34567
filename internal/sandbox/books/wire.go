package books

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
)

// JSON encodes a fake's own value, which cannot fail.
func JSON(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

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
