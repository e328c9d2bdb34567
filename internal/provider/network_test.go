package provider_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

func TestANetworkFailureIsToldInPlainWords(t *testing.T) {
	hangs := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer hangs.Close()
	drops := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer drops.Close()
	selfSigned := httptest.NewTLSServer(http.NotFoundHandler())
	defer selfSigned.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()

	for url, want := range map[string]string{
		hangs.URL:      "no answer came in time",
		drops.URL:      "the connection broke",
		selfSigned.URL: "its TLS certificate",
		closed.URL:     "the connection was refused",
		strings.Replace(drops.URL, "http", "https", 1): "does not speak TLS",
	} {
		var client http.Client
		if url == hangs.URL {
			client.Timeout = 20 * time.Millisecond
		}
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		resp, err := client.Do(req)
		if err == nil {
			resp.Body.Close()
		}
		if got := provider.NetworkCause(err); !strings.Contains(got, want) {
			t.Errorf("%v is told as %q, want %q", err, got, want)
		}
	}
}
