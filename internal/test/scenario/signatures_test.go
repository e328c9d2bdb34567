package scenario

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// These vectors were computed with OpenSSL, and never by Paidup's own signer.
const (
	vectorBody       = `{"type":"order.paid","data":{}}`
	vectorTime       = 1798200000
	wholeKeySecret   = "whsec_AAAAAAAAAAAAAAAAAAAAAbbbbbbbbbbbbbbbbbbbbbb"
	wholeKeySig      = "v1,GM1XJ6LFjwoMfEfNLXSrhQgB6UXxXHXbkD1HHwqAtVM="
	standardSecret   = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	decodedKeySig    = "v1,kMPg2lCp/Eokf6ctSoQsxz9GEntBfWyqeG14w4dbpwM="
	standardWholeSig = "v1,xARCzxz3qmWHBVDq6SJ/OCg+2533RXPPTjCiWhjpcVs="
)

func withSecrets(secrets ...string) apptest.Option {
	return apptest.Connection(func(c *config.Connection) { c.WebhookSecrets = secrets })
}

// vector returns the vectors' delivery, and sets the clock that far after it.
func vector(w *world, signature string, age time.Duration) *http.Request {
	w.Clock.Advance(time.Unix(vectorTime, 0).Add(age).Sub(w.Clock.Now()))
	req := w.Request("", http.MethodPost, "/webhooks/polar", vectorBody)
	req.Header.Set("webhook-id", "00000000-0000-4000-8000-000000000001")
	req.Header.Set("webhook-timestamp", strconv.Itoa(vectorTime))
	req.Header.Set("webhook-signature", signature)
	return req
}

func wantNoSecrets(w *world, text string, more ...string) {
	w.T.Helper()
	for _, secret := range append(more, w.Polar.Setup().Token, w.Polar.Setup().Secret, apptest.AdminKey) {
		if strings.Contains(text, secret) {
			w.T.Errorf("%q leaked into:\n%s", secret, text)
		}
	}
}

func TestOneSecretAcceptsBothOfPolarsKeys(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		want(t, "status for an unrelated key", w.Do(vector(w, wholeKeySig, 0)).Status, 401)
		want(t, "events stored", len(w.Events("")), 0)
		want(t, "status for the decoded key", w.Do(vector(w, decodedKeySig, 0)).Status, 200)
		want(t, "status for the whole string", w.Do(vector(w, standardWholeSig, 0)).Status, 200)
	}, withSecrets(standardSecret))
}

func TestAnyListedSignatureMayMatchAnySecret(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		want(t, "status", w.Do(vector(w, decodedKeySig+" v2,abc "+wholeKeySig, 300*time.Second)).Status, 200)
	}, withSecrets("a-retired-secret-that-signs-nothing", wholeKeySecret))
}

func TestEveryVerificationFailureGetsTheSame401(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		var first string
		for _, tt := range []struct {
			step  string
			age   time.Duration
			spoil func(*http.Request)
		}{
			{"too old", 301 * time.Second, func(*http.Request) {}},
			{"future", -301 * time.Second, func(*http.Request) {}},
			{"match", time.Hour, func(r *http.Request) { r.Header.Set("webhook-timestamp", strconv.Itoa(vectorTime+3600)) }},
			{"missing header", 0, func(r *http.Request) { r.Header.Del("webhook-id") }},
			{"match", 0, func(r *http.Request) {
				r.Body, r.ContentLength = io.NopCloser(strings.NewReader(strings.ReplaceAll(vectorBody, ":", ": "))), -1
			}},
			{"supported", 0, func(r *http.Request) { r.Header.Set("webhook-signature", "v0"+wholeKeySig[2:]) }},
		} {
			req, logged := vector(w, wholeKeySig, tt.age), len(w.Log())
			tt.spoil(req)
			a := w.Do(req)
			if first == "" {
				first = a.Body
			}
			want(t, tt.step+": status", a.Status, 401)
			want(t, tt.step+": code", a.Field("code"), "webhook_unverified")
			want(t, tt.step+": body", a.Body, first)
			wantText(t, "the log", w.Log()[logged:], tt.step)
		}
		want(t, "events stored", len(w.Events("")), 0)
		wantNoSecrets(w, w.Log(), wholeKeySecret, wholeKeySig[3:], "order.paid")
	}, withSecrets(wholeKeySecret))
}

func TestABlankSecretStopsTheStart(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for _, secrets := range [][]string{nil, {""}, {wholeKeySecret, " \t"}} {
			_, err := w.TryReplica(app.Options{Publish: true}, withSecrets(secrets...))
			if err == nil || !strings.Contains(err.Error(), "connections.polar.webhook_secrets") {
				t.Errorf("start with secrets %q: %v", secrets, err)
			}
		}
	})
}

func TestBodiesAreAcceptedUpToTheLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		sized := func(size int) event {
			e := buyer("acme").order("order.paid", t1, nil)
			e.Body = append(e.Body, bytes.Repeat([]byte(" "), size-len(e.Body))...)
			return e
		}
		for _, size := range []int{22_000, 200_000, 1 << 20} {
			want(t, "outcome", w.Deliver(sized(size)), "processed")
		}
		for _, chunked := range []bool{false, true} {
			req, logged := w.Polar.Request(t.Context(), w.URL+"/webhooks/polar", sized(1<<20+1)), len(w.Log())
			if chunked {
				req.ContentLength = -1
			}
			a := w.Do(req)
			want(t, "status", a.Status, 413)
			want(t, "code", a.Field("code"), "body_too_large")
			wantText(t, "the log", w.Log()[logged:], "size")
			want(t, "logged as a bad signature", strings.Contains(w.Log(), "verif"), false)
		}
	})
}
