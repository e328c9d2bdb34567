package webhook_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/webhook"
)

// Computed with OpenSSL. It is not among the vectors, whose attempts need a timestamp.
var lemonSqueezy = vector{
	scheme: webhook.LemonSqueezy(), secret: "example-signing-secret",
	body:      `{"meta":{"test_mode":true,"event_name":"order_created"},"data":{"type":"orders","id":"1","links":{"self":"https:\/\/api.lemonsqueezy.com\/v1\/orders\/1"}}}`,
	signature: "4d5fbe52cd1dd1a4e5843e40a10d98b4d00b2c1a8d14d8b585522912f8dbdbe6",
}

func xSignature(value string) http.Header { return http.Header{"X-Signature": {value}} }

func lemonSqueezyAttempts() []attempt {
	const year = 365 * 24 * time.Hour
	body, signature := lemonSqueezy.body, lemonSqueezy.signature
	return []attempt{
		{"as signed", xSignature(signature), body, 0, nil},
		{"sixty years on", xSignature(signature), body, 60 * year, nil},
		{"upper case", xSignature(strings.ToUpper(signature)), body, 0, nil},
		{"no header", http.Header{}, body, 0, webhook.ErrMissingHeader},
		{"not hex", xSignature("sha256=" + signature), body, 0, webhook.ErrNoSupportedSignature},
		{"signature cut short", xSignature(signature[:32]), body, 0, webhook.ErrNoSupportedSignature},
		{"another signature", xSignature("0000" + signature[4:]), body, 0, webhook.ErrNoMatch},
		{"re-serialised", xSignature(signature), strings.ReplaceAll(body, `\/`, "/"), 0, webhook.ErrNoMatch},
	}
}

func TestLemonSqueezyVerifiesTheBodyAlone(t *testing.T) {
	for _, a := range lemonSqueezyAttempts() {
		t.Run(a.name, func(t *testing.T) {
			err := verifier(t, lemonSqueezy.scheme, lemonSqueezy.secret).Verify(a.header, []byte(a.body), lemonSqueezy.now().Add(a.clock))
			if !errors.Is(err, a.want) {
				t.Errorf("got %v, want %v", err, a.want)
			}
		})
	}
}

func TestLemonSqueezyTakesAnyConfiguredSecret(t *testing.T) {
	v := lemonSqueezy
	if err := verifier(t, v.scheme, unrelated, v.secret).Verify(xSignature(v.signature), []byte(v.body), v.now()); err != nil {
		t.Errorf("second secret: %v", err)
	}
	if err := verifier(t, v.scheme, unrelated).Verify(xSignature(v.signature), []byte(v.body), v.now()); !errors.Is(err, webhook.ErrNoMatch) {
		t.Errorf("unrelated secret: got %v, want no match", err)
	}
}

func TestLemonSqueezySignsWithTheFirstSecretAndNeedsNoTime(t *testing.T) {
	v := lemonSqueezy
	got, err := webhook.Sign(v.scheme, webhook.Message{Body: []byte(v.body)}, v.secret, unrelated)
	if diff := cmp.Diff(xSignature(v.signature), got); err != nil || diff != "" {
		t.Errorf("error %v, diff:\n%s", err, diff)
	}
}
