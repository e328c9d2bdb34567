package webhook

import (
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const stripeHeader = "Stripe-Signature"

// Stripe is the scheme of the Stripe-Signature header
// (https://docs.stripe.com/webhooks). The key is the whole secret, never decoded.
// Only v1 signatures count: v0 is a dummy that Stripe adds to test events.
func Stripe() Scheme {
	return Scheme{name: "Stripe", keys: wholeKey, parse: parseStripe, sign: signStripe}
}

func wholeKey(secret string) ([]key, error) {
	return []key{newKey([]byte(secret))}, nil
}

func parseStripe(h http.Header) (claim, error) {
	if err := requireHeaders(h, stripeHeader); err != nil {
		return claim{}, err
	}
	// Room for the timestamp, the limit, and one more that shows it was passed.
	entries := strings.SplitN(h.Get(stripeHeader), ",", maxSignatures+2)
	isTimestamp := func(entry string) bool { return strings.HasPrefix(entry, "t=") }
	at := slices.IndexFunc(entries, isTimestamp)
	if at < 0 || slices.ContainsFunc(entries[at+1:], isTimestamp) {
		return claim{}, malformed(stripeHeader, "needs exactly one timestamp")
	}
	timestamp := strings.TrimPrefix(entries[at], "t=")
	signedAt, err := parseSeconds(stripeHeader, timestamp)
	if err != nil {
		return claim{}, err
	}
	signatures, err := parseSignatures(stripeHeader, slices.Delete(entries, at, at+1), "v1=", hex.DecodeString)
	if err != nil {
		return claim{}, err
	}
	return claim{signedAt: signedAt, prefix: timestamp + ".", signatures: signatures}, nil
}

func signStripe(m Message, keys []key) (http.Header, error) {
	timestamp := strconv.FormatInt(m.Time.Unix(), 10)
	entries := []string{"t=" + timestamp}
	for _, k := range keys {
		entries = append(entries, "v1="+hex.EncodeToString(k(timestamp+".", m.Body)))
	}
	return http.Header{stripeHeader: {strings.Join(entries, ",")}}, nil
}
