// Package exampletest runs an example's own paidup.toml against a fake provider.
package exampletest

import (
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// Shop is a running Paidup, and the provider that sells its plans.
type Shop struct {
	Paidup *paidup.Paidup
	Polar  *polarfake.Fake
	t      *testing.T
}

// Open is Start for an example that sells through Polar.
func Open(t *testing.T, changes ...func(*paidup.Config)) Shop {
	t.Helper()
	polar := polarfake.New(books.Options{})
	t.Setenv("POLAR_WEBHOOK_SECRET", polar.Setup().Secret)
	s := Start(t, changes...)
	s.Polar = polar
	return s
}

// Start runs Paidup on a new database, from the paidup.toml beside the test. Its
// shop has no Polar.
func Start(t *testing.T, changes ...func(*paidup.Config)) Shop {
	t.Helper()
	s := Shop{t: t}
	cfg, err := paidup.LoadConfig("paidup.toml")
	s.Must(err)
	cfg.Database = filepath.Join(t.TempDir(), "paidup.db")
	for _, change := range changes {
		change(&cfg)
	}
	s.Paidup, err = paidup.Open(t.Context(), cfg, paidup.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))))
	s.Must(err)
	stopped := make(chan error)
	go func() { stopped <- s.Paidup.Run(t.Context()) }()
	t.Cleanup(func() {
		s.Must(<-stopped)
		s.Must(s.Paidup.Close())
	})
	return s
}

// Must stops the test at an error.
func (s Shop) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Buy has a subject buy the team plan, and returns the subscription's id.
// The webhooks wait for Deliver.
func (s Shop) Buy(subject string, seats int) string {
	s.t.Helper()
	subscription, err := s.Polar.Sell(books.Sale{Items: books.Monthly.Times(int64(seats)), ExternalID: subject})
	s.Must(err)
	return subscription
}

// Deliver sends the waiting webhooks to the server at base.
func (s Shop) Deliver(base string) {
	s.t.Helper()
	for _, event := range s.Polar.Take() {
		s.Want(http.StatusOK, s.Polar.Request(s.t.Context(), base+"/webhooks/polar", event))
	}
}

// Request returns a request with no body, signed in as org unless that is empty.
func (s Shop) Request(method, url, org string) *http.Request {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, url, nil)
	s.Must(err)
	if org != "" {
		r.Header.Set("X-Org", org)
	}
	return r
}

// Want sends a request, checks the status of its answer, and returns the body.
func (s Shop) Want(status int, r *http.Request) string {
	s.t.Helper()
	response, err := http.DefaultClient.Do(r)
	s.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.Must(err)
	if response.StatusCode != status {
		s.t.Fatalf("%s %s: got %s %s, want %d", r.Method, r.URL.Path, response.Status, body, status)
	}
	return string(body)
}
