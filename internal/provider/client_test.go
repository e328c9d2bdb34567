package provider_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/provider"
)

func TestAnAnswerPastALimitIsMalformed(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for body, says := range map[string]string{
		nested(64): "",
		nested(65): "64 levels",
		strings.Repeat(" ", provider.MaxAnswerBytes) + "1": "16 MiB",
	} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		client := provider.NewClient(provider.Settings{Gate: provider.Unrationed{}}, api.URL, http.Header{}, nil)
		refusal := provider.RefusalOf(client.Do(t.Context(), provider.Request{Path: "/"}, provider.Into(new(any))))
		api.Close()
		if (refusal.Cause == provider.Malformed) != (says != "") || !strings.Contains(refusal.Message, says) {
			t.Errorf("%d bytes: %+v, want %q", len(body), refusal, says)
		}
	}
}
