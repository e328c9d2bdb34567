package webhook

import (
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Stripe is the scheme of the Stripe-Signature header
// (https://docs.stripe.com/webhooks). The key is the whole secret, never decoded.
// Only v1 signatures count: v0 is a dummy that Stripe adds to test events.
func Stripe() Scheme {
	return stamped{header: "Stripe-Signature", separator: ",", timeTag: "t=", signatureTag: "v1=", joint: "."}.scheme("Stripe")
}

// Paddle is the scheme of Paddle Billing's Paddle-Signature header
// (https://developer.paddle.com/webhooks/signature-verification). The key is the
// whole secret. Paddle's own libraries allow five seconds, which a slow proxy can
// use up; this allows [Tolerance], like the other schemes.
func Paddle() Scheme {
	return stamped{header: "Paddle-Signature", separator: ";", timeTag: "ts=", signatureTag: "h1=", joint: ":"}.scheme("Paddle")
}

func wholeKey(secret string) ([]key, error) {
	return []key{newKey([]byte(secret))}, nil
}

// stamped is one header that lists a timestamp and hex signatures, each over the
// timestamp, the joint and the body.
type stamped struct{ header, separator, timeTag, signatureTag, joint string }

func (s stamped) scheme(name string) Scheme {
	return Scheme{name: name, keys: wholeKey, parse: s.parse, sign: s.sign}
}

func (s stamped) parse(h http.Header) (claim, error) {
	if err := requireHeaders(h, s.header); err != nil {
		return claim{}, err
	}
	// Room for the timestamp, the limit, and one more that shows it was passed.
	entries := strings.SplitN(h.Get(s.header), s.separator, maxSignatures+2)
	isTimestamp := func(entry string) bool { return strings.HasPrefix(entry, s.timeTag) }
	at := slices.IndexFunc(entries, isTimestamp)
	if at < 0 || slices.ContainsFunc(entries[at+1:], isTimestamp) {
		return claim{}, malformed(s.header, "needs exactly one timestamp")
	}
	timestamp := strings.TrimPrefix(entries[at], s.timeTag)
	signedAt, err := parseSeconds(s.header, timestamp)
	if err != nil {
		return claim{}, err
	}
	signatures, err := parseSignatures(s.header, slices.Delete(entries, at, at+1), s.signatureTag, hex.DecodeString)
	if err != nil {
		return claim{}, err
	}
	return claim{signedAt: signedAt, prefix: timestamp + s.joint, signatures: signatures}, nil
}

func (s stamped) sign(m Message, keys []key) (http.Header, error) {
	timestamp := strconv.FormatInt(m.Time.Unix(), 10)
	entries := []string{s.timeTag + timestamp}
	for _, k := range keys {
		entries = append(entries, s.signatureTag+hex.EncodeToString(k(timestamp+s.joint, m.Body)))
	}
	return http.Header{s.header: {strings.Join(entries, s.separator)}}, nil
}
