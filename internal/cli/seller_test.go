package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// querySecret stands for a credential in an endpoint's URL.
const querySecret = "a-secret-in-the-url"

// seller is a fake Polar account and a configuration for it. It is sound until a
// test changes it, between newSeller and open.
type seller struct {
	site
	options                   books.Options
	settings                  polarfake.Settings
	endpoint                  books.Endpoint
	monthly, yearly, lifetime books.Product
	others                    []books.Product

	fake *polarfake.Fake
	// overrides maps a request's method and path to a handler that replaces the fake's.
	overrides sync.Map
}

func seatTiers(first, second, third int64) []books.Tier {
	return []books.Tier{{Min: 1, Max: 199, Amount: first}, {Min: 200, Max: 999, Amount: second}, {Min: 1000, Amount: third}}
}

func newSeller(t *testing.T) *seller {
	t.Setenv("POLAR_ACCESS_TOKEN", "")
	s := &seller{
		site:     site{t: t, path: filepath.Join(t.TempDir(), "paidup.toml")},
		options:  books.Options{Secret: webhookSecret, EndpointURL: "https://billing.example.com/webhooks/polar?key=" + querySecret},
		settings: polarfake.Settings{GraceDays: 7, AllowMultipleSubscriptions: true, Versions: []string{"2026-04", "2026-10", "2027-01"}},
		monthly: books.Product{
			ID: "team-monthly", Name: "Team Monthly", Months: 1,
			Pricing: books.PerSeat, Graduated: true, Tiers: seatTiers(300, 225, 125),
		},
		lifetime: books.Product{ID: "for-good", Name: "Lifetime", Amount: 9900},
	}
	s.yearly = s.monthly
	s.yearly.ID, s.yearly.Name, s.yearly.Months, s.yearly.Tiers = "team-yearly", "Team (billed annually)", 12, seatTiers(3000, 2250, 1250)
	return s
}

// open starts the fake.
func (s *seller) open() *seller {
	s.options.Catalog = append([]books.Product{s.monthly, s.yearly, s.lifetime}, s.others...)
	s.fake = polarfake.New(s.options)
	s.fake.Set(func(usual *polarfake.Settings) { *usual = s.settings })
	s.fake.Locked(func(d *books.Desk) {
		d.Endpoints[0].Format, d.Endpoints[0].Version = s.endpoint.Format, s.endpoint.Version
	})
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler, ok := s.overrides.Load(r.Method + " " + r.URL.Path); ok {
			handler.(http.Handler).ServeHTTP(w, r)
			return
		}
		s.fake.API.ServeHTTP(w, r)
	}))
	s.t.Cleanup(s.server.Close)
	return s
}

// configure writes the configuration.
func (s *seller) configure() *seller {
	writeText(s.t, s.path, baseConfig+"\n[plans.lifetime]\nproducts.polar.once = \"for-good\"\n")
	s.edit(`"team-monthly"`, `"team-monthly", yearly = "team-yearly"`,
		"webhook_secrets", fmt.Sprintf("api_url = %q\napi_token = %q\nwebhook_secrets", s.server.URL, s.fake.Setup().Token))
	return s
}

// listMonthlyAt lists the monthly product alone, at prices that the fake cannot have.
func (s *seller) listMonthlyAt(prices ...string) {
	s.overrides.Store("GET /v1/products/", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"pagination": {"total_count": 1, "max_page": 1}, "items": [
			{"id": "team-monthly", "name": "Team", "recurring_interval": "month", "visibility": "private", "prices": [%s]}]}`, strings.Join(prices, ","))
	}))
}

// keepsSecrets checks that neither stream shows one.
func (s *seller) keepsSecrets(r result) result {
	s.t.Helper()
	secrets := []string{s.fake.Setup().Token, webhookSecret, querySecret, adminKey}
	for _, e := range s.fake.State().Endpoints {
		secrets = append(secrets, e.Secret)
	}
	for _, secret := range secrets {
		if strings.Contains(r.stdout+r.stderr, secret) {
			s.t.Errorf("%q shows the secret %s", r.args, secret)
		}
	}
	return r
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
