package webhook_test

import (
	"errors"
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
	for _, a := range stripe.attempts() {
		f.Add(a.header.Get("Stripe-Signature"))
	}
	f.Fuzz(func(t *testing.T, value string) {
		entries := strings.Split(strings.ToLower(value), ",")
		signed := slices.Contains(entries, "t=1700000000") && slices.Contains(entries, stripe.signature)
		if verifies(t, stripe, http.Header{"Stripe-Signature": {value}}) && !signed {
			t.Errorf("accepted %q", value)
		}
	})
}
