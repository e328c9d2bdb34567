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
		client := provider.NewClient(provider.Settings{Gate: provider.Unrationed{}}, provider.Service{Host: api.URL, Header: http.Header{}, Authorize: provider.Bearer("a-token")})
		refusal := provider.RefusalOf(client.Do(t.Context(), provider.Request{Path: "/"}, provider.Into(new(any))))
		api.Close()
		if (refusal.Cause == provider.Malformed) != (says != "") || !strings.Contains(refusal.Message, says) {
			t.Errorf("%d bytes: %+v, want %q", len(body), refusal, says)
		}
	}
}

func TestEachRequestIsAuthorizedByItsProvider(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	}))
	defer api.Close()
	tokens := []string{"first", "second"}
	client := provider.NewClient(provider.Settings{Gate: provider.Unrationed{}}, provider.Service{
		Host: api.URL, Header: http.Header{},
		Authorize: func(r *http.Request) *provider.CallError {
			if len(tokens) == 0 {
				return &provider.CallError{Cause: provider.TokenRefused}
			}
			r.Header.Set("Authorization", tokens[0])
			tokens = tokens[1:]
			return nil
		},
	})
	var sent []string
	var err error
	for range 3 {
		err = client.Do(t.Context(), provider.Request{Path: "/"}, func(body []byte) error {
			sent = append(sent, string(body))
			return nil
		})
	}
	if strings.Join(sent, " ") != "first second" || provider.CauseOf(err) != provider.TokenRefused {
		t.Errorf("sent %q, and then got %v", sent, err)
	}
}
