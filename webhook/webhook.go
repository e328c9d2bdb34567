// Package webhook verifies and signs webhook deliveries, on any route and with
// nothing but the standard library.
//
// A [Verifier] checks the raw bytes of a body, so call it before anything
// parses or re-encodes them. It keeps no state: a delivery that verifies may
// still be a repeat, and recognising one is the caller's job.
package webhook

import (
	"crypto/hmac"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Tolerance is how far a delivery's timestamp may lie from the clock, in either
// direction. It is compared in whole seconds, and the limit itself passes.
const Tolerance = 300 * time.Second

// Each step of verification fails with its own error, for use with [errors.Is].
// They are meant for the operator's log; the sender gets only [Refuse]. No
// message holds a secret, a signature, a header's value or a body.
var (
	ErrMissingHeader        = errors.New("webhook: missing header")
	ErrMalformedHeader      = errors.New("webhook: malformed header")
	ErrTimestampTooOld      = errors.New("webhook: timestamp too old")
	ErrTimestampInFuture    = errors.New("webhook: timestamp in the future")
	ErrNoSupportedSignature = errors.New("webhook: no supported signature")
	ErrNoMatch              = errors.New("webhook: no signature matches")
)

// A Verifier checks deliveries against the secrets of one sender. Make one with
// [NewVerifier]. It is safe for concurrent use.
type Verifier struct {
	scheme Scheme
	keys   []key
}

// NewVerifier returns a Verifier that accepts a signature made with any of the
// secrets. Give it the old and the new one while a secret is being replaced.
// It fails if there is no secret, or if one is blank or unfit for the scheme.
func NewVerifier(scheme Scheme, secrets ...string) (*Verifier, error) {
	perSecret, err := scheme.keysOf(secrets)
	if err != nil {
		return nil, err
	}
	v := &Verifier{scheme: scheme}
	for _, keys := range perSecret {
		v.keys = append(v.keys, keys...)
	}
	return v, nil
}

// Verify returns nil if body was signed with one of the secrets, within
// [Tolerance] of now where the scheme signs a time. Otherwise its error wraps one
// of this package's.
//
// Every listed signature is compared with every key in constant time, and the
// body is hashed once per key. A header that lists more than 32 signatures is
// malformed.
func (v *Verifier) Verify(header http.Header, body []byte, now time.Time) error {
	c, err := v.scheme.parse(header)
	if err != nil {
		return err
	}
	if err := checkFresh(c.signedAt, now.Unix()); err != nil && !v.scheme.timeless {
		return err
	}
	if len(c.signatures) == 0 {
		return fmt.Errorf("%w: the header lists no well-formed signature of a supported version; check that the sender uses the %s scheme",
			ErrNoSupportedSignature, v.scheme.name)
	}
	for _, k := range v.keys {
		want := k(c.prefix, body)
		for _, got := range c.signatures {
			if hmac.Equal(got, want) {
				return nil
			}
		}
	}
	return fmt.Errorf("%w: check that the secret is this endpoint's, and that nothing alters the body on its way here",
		ErrNoMatch)
}

// checkFresh works in Unix seconds and does no arithmetic on the sender's
// number, which could overflow a time.Time or a time.Duration.
func checkFresh(signedAt, now int64) error {
	const limit = int64(Tolerance / time.Second)
	switch {
	case signedAt < now-limit:
		return fmt.Errorf("%w: signed more than %d s ago; check this host's clock, then resend from the provider",
			ErrTimestampTooOld, limit)
	case signedAt > now+limit:
		return fmt.Errorf("%w: signed more than %d s ahead; check this host's clock, and that the sender counts in seconds",
			ErrTimestampInFuture, limit)
	}
	return nil
}

// A Message is what [Sign] signs.
type Message struct {
	// ID names the event and stays the same on every attempt. Standard Webhooks
	// requires one, without a full stop. The other schemes have no use for it.
	ID string
	// Time is the time of this attempt, not of the event.
	Time time.Time
	// Body must be sent byte for byte as given here.
	Body []byte
}

// Sign returns the headers that authenticate m, with one signature per secret.
//
// With [Polar] the key is the whole secret, as for Polar's older secrets. To
// sign as Polar does with its newer ones, use [Standard].
func Sign(scheme Scheme, m Message, secrets ...string) (http.Header, error) {
	perSecret, err := scheme.keysOf(secrets)
	if err != nil {
		return nil, err
	}
	if len(secrets) > maxSignatures {
		return nil, fmt.Errorf("webhook: %d secrets, but a header lists at most %d signatures; drop the retired ones",
			len(secrets), maxSignatures)
	}
	if m.Time.Unix() < 0 && !scheme.timeless {
		return nil, errors.New("webhook: Message.Time is unset or before 1970; set it to the time of this attempt")
	}
	keys := make([]key, len(perSecret))
	for i, candidates := range perSecret {
		keys[i] = candidates[0]
	}
	return scheme.sign(m, keys)
}
