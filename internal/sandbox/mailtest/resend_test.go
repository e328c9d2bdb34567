package mailtest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
)

// Paidup's sender breaks none of these rules, so its tests cannot show that the
// fake enforces them.
func TestResendEnforcesTheDocumentedRules(t *testing.T) {
	const email = `{"from":"a@example.com","to":["b@example.com"],"subject":"Hello","text":"Hi"}`
	fake := mailtest.NewResend("key", time.Now)
	for _, tt := range []struct {
		header, value, body string
		status              int
		answer              string
	}{
		{"Accept", "*/*", email, 200, `{"id":"00000000-0000-4000-8000-000000000001"}`},
		{"Accept", "*/*", email, 200, `{"id":"00000000-0000-4000-8000-000000000001"}`},
		{"Accept", "*/*", strings.Replace(email, "Hi", "Ho", 1), 409, "invalid_idempotent_request"},
		{"User-Agent", "", email, 403, "User-Agent"},
		{"Authorization", "", email, 401, "missing_api_key"},
		{"Idempotency-Key", "", email, 400, "invalid_idempotency_key"},
		{"Idempotency-Key", strings.Repeat("k", 257), email, 400, "invalid_idempotency_key"},
		{"Idempotency-Key", "2", strings.Replace(email, "Hello", "", 1), 422, "validation_error"},
	} {
		r, w := httptest.NewRequest(http.MethodPost, "/emails", strings.NewReader(tt.body)), httptest.NewRecorder()
		r.Header = http.Header{"Authorization": {"Bearer key"}, "User-Agent": {"test"}, "Idempotency-Key": {"1"}}
		r.Header.Set(tt.header, tt.value)
		fake.ServeHTTP(w, r)
		if w.Code != tt.status || !strings.Contains(w.Body.String(), tt.answer) || len(fake.Sent()) != 1 {
			t.Errorf("%s %q: got %d %s with %d sent", tt.header, tt.value, w.Code, w.Body, len(fake.Sent()))
		}
	}
}
