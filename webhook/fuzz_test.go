package webhook_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/webhook"
)

// verifies reports whether header passes, and checks that a failure names a step.
func verifies(t *testing.T, v vector, header http.Header) bool {
	t.Helper()
	err := verifier(t, v.scheme, v.secret).Verify(header, []byte(v.body), v.now())
	steps := []error{
		nil, webhook.ErrMissingHeader, webhook.ErrMalformedHeader, webhook.ErrTimestampTooOld,
		webhook.ErrTimestampInFuture, webhook.ErrNoSupportedSignature, webhook.ErrNoMatch,
	}
	if !slices.ContainsFunc(steps, func(step error) bool { return errors.Is(err, step) }) {
		t.Fatalf("error names no step: %v", err)
	}
	return err == nil
}

func FuzzStandardHeadersPassOnlyAsSigned(f *testing.F) {
	for _, a := range polarNew.attempts() {
		f.Add(a.header.Get("Webhook-Id"), a.header.Get("Webhook-Timestamp"), a.header.Get("Webhook-Signature"))
	}
	f.Fuzz(func(t *testing.T, id, timestamp, signature string) {
		header := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature}}
		// Base64 ignores line breaks, and the spare bits of its last character.
		listed := strings.Contains(strings.NewReplacer("\r", "", "\n", "").Replace(signature), polarNew.signature[:45])
		if verifies(t, polarNew, header) && (id != polarID || timestamp != "1798200000" || !listed) {
			t.Errorf("accepted %q", header)
		}
	})
}

func FuzzStripeHeaderPassesOnlyAsSigned(f *testing.F) {
	fuzzListing(f, stripe, "Stripe-Signature", ",")
}

func FuzzPaddleHeaderPassesOnlyAsSigned(f *testing.F) {
	fuzzListing(f, paddle, "Paddle-Signature", ";")
}

func fuzzListing(f *testing.F, v vector, name, separator string) {
	for _, a := range v.attempts() {
		f.Add(a.header.Get(name))
	}
	f.Fuzz(func(t *testing.T, value string) {
		entries := strings.Split(strings.ToLower(value), separator)
		signed := slices.Contains(entries, v.stamp(fmt.Sprint(v.at))) && slices.Contains(entries, v.signature)
		if verifies(t, v, http.Header{name: {value}}) && !signed {
			t.Errorf("accepted %q", value)
		}
	})
}

func FuzzLemonSqueezyHeaderPassesOnlyAsSigned(f *testing.F) {
	for _, a := range lemonSqueezyAttempts() {
		f.Add(a.header.Get("X-Signature"))
	}
	f.Fuzz(func(t *testing.T, value string) {
		if got := verifies(t, lemonSqueezy, xSignature(value)); got != (strings.ToLower(value) == lemonSqueezy.signature) {
			t.Errorf("%q accepted: %t", value, got)
		}
	})
}
