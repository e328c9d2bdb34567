//go:build unix

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const (
	adminKey      = "the-admin-key-of-these-tests"
	webhookSecret = "whsec_dGhlIHdlYmhvb2sgc2VjcmV0IG9mIHRoZXNlIHRlc3Rz"
	apiToken      = "polar_oat_the_token_of_these_tests"
	teamProduct   = "team-monthly"
	teamForLife   = "team-lifetime"
	noRateLimit   = "api_requests_per_minute = 10_000_000"
)

const baseConfig = `listen = "127.0.0.1:0"
database = "env:DATABASE"

[keys.admin]
secret = "env:ADMIN_KEY"
scope = "admin"

[connections.polar]
provider = "polar"
mode = "sandbox"
webhook_secrets = ["env:WEBHOOK_SECRET"]

[features]
pro = { type = "switch" }
seats = { type = "limit" }

[plans.free]
default = true

[plans.team]
features = { pro = true, seats = "quantity" }
products.polar = { monthly = "` + teamProduct + `", once = "` + teamForLife + `" }
`

// site is an installation: a folder with a paidup.toml, and its environment.
type site struct {
	t      testing.TB
	folder string
	env    []string
	config string
}

// newSite installs baseConfig, which has no API token, on a database.
func newSite(t testing.TB, database string) *site {
	t.Helper()
	s := &site{t: t, folder: t.TempDir(), env: []string{
		"DATABASE=" + database, "ADMIN_KEY=" + adminKey, "WEBHOOK_SECRET=" + webhookSecret, "API_TOKEN=" + apiToken,
	}}
	s.save(baseConfig)
	return s
}

func (s *site) save(config string) {
	s.t.Helper()
	s.config = config
	if err := os.WriteFile(filepath.Join(s.folder, "paidup.toml"), []byte(config), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// edit replaces pairs of old and new text in the configuration.
func (s *site) edit(oldAndNew ...string) {
	s.t.Helper()
	s.save(strings.NewReplacer(oldAndNew...).Replace(s.config))
}

// newPolar returns a fake that sells the team plan by the seat, and signs for any site.
func newPolar(t testing.TB) *polarfake.Fake {
	t.Helper()
	return polarfake.New(books.Options{Secret: webhookSecret, Token: apiToken, Catalog: []books.Product{
		{ID: teamProduct, Months: 1, Pricing: books.PerSeat, Amount: 1000},
		{ID: teamForLife, Pricing: books.PerUnit, Amount: 9000},
	}})
}

// subscribe gives a subject five seats at Polar.
func subscribe(t testing.TB, polar *polarfake.Fake, subject string) books.Subscription {
	t.Helper()
	subscription, err := polar.Sell(books.Sale{Items: books.Product{Key: teamProduct}.Times(5), ExternalID: subject})
	if err != nil {
		t.Fatal(err)
	}
	return polar.Subscription(subscription)
}

// newAccount returns a fake whose subscribers, org_0 and so on, have five seats
// each. No webhook tells of them.
func newAccount(t testing.TB, subscribers int) *polarfake.Fake {
	t.Helper()
	polar := newPolar(t)
	polar.DisableEndpoint()
	for i := range subscribers {
		subscribe(t, polar, "org_"+strconv.Itoa(i))
	}
	polar.EnableEndpoint()
	return polar
}

// connect serves the fake's API on loopback, and gives the site its token and
// any further settings of the connection.
func (s *site) connect(polar http.Handler, settings ...string) {
	s.t.Helper()
	api := httptest.NewServer(polar)
	s.t.Cleanup(api.Close)
	settings = append(settings, "api_token = 'env:API_TOKEN'", "api_url = '"+api.URL+"'")
	s.edit("[connections.polar]", "[connections.polar]\n"+strings.Join(settings, "\n"))
}

func (s *site) start(args ...string) *process {
	s.t.Helper()
	return start(s.t, s.folder, s.env, args...)
}

// run returns the output of a command that must succeed.
func (s *site) run(args ...string) string {
	s.t.Helper()
	return s.start(args...).wantExit(0)
}

// server is a running "paidup serve".
type server struct {
	*process
	address string
	client  *http.Client
}

// serve starts a server, and waits until it listens.
func (s *site) serve(flags ...string) *server {
	s.t.Helper()
	return s.listening(s.start(append([]string{"serve"}, flags...)...))
}

// listening learns from a server's log which port it got.
func (s *site) listening(p *process) *server {
	s.t.Helper()
	client := &http.Client{Timeout: patience, Transport: &http.Transport{}}
	s.t.Cleanup(client.CloseIdleConnections)
	return &server{process: p, client: client, address: p.await(`listening\W+address\W+([\d.]+:\d+)\W`)}
}

func (s *server) url() string        { return "http://" + s.address }
func (s *server) webhookURL() string { return s.url() + "/webhooks/polar" }

func (s *server) request(method, path string, header http.Header, body string) *http.Request {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url()+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	r.Header = header
	return r
}

// do returns the body of an answer, which must have the status.
func (s *server) do(r *http.Request, status int) string {
	s.t.Helper()
	response, err := s.client.Do(r)
	if err != nil {
		s.t.Fatalf("%v: %s", err, s)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s %s: %s %s %v, want %d: %s", r.Method, r.URL.Path, response.Status, body, err, status, s)
	}
	return string(body)
}

// get reads a route with the admin key.
func get[T any](s *server, path string) T {
	s.t.Helper()
	return decode[T](s.t, s.do(s.asAdmin(path), http.StatusOK))
}

func (s *server) asAdmin(path string) *http.Request {
	s.t.Helper()
	return s.request(http.MethodGet, path, http.Header{"Authorization": {"Bearer " + adminKey}}, "")
}

func (s *server) seats(subject string) int {
	s.t.Helper()
	return int(*get[entitlement.Entitlements](s, "/v1/subjects/"+subject+"/entitlements").Features["seats"].Limit)
}

// awaitFinished waits until no event is unfinished.
func (s *server) awaitFinished() {
	s.t.Helper()
	s.until("every event to finish", func() bool {
		return len(get[ids.Page[inbox.Event]](s, "/v1/events?state=unfinished&limit=1").Items) == 0
	})
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// deliver sends the fake's events, which must all be accepted.
func (s *server) deliver(polar *polarfake.Fake, events []books.Event) {
	s.t.Helper()
	for _, event := range events {
		s.do(polar.Request(s.t.Context(), s.webhookURL(), event), http.StatusOK)
	}
}

func wantText(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}
