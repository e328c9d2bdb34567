package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

const publicURL = "https://new.example.com"

func (s *seller) init(args ...string) result {
	return s.keepsSecrets(s.run(append([]string{"init", "--api-url", s.server.URL}, args...)...))
}

func (s *seller) withToken() *seller {
	s.t.Setenv("POLAR_ACCESS_TOKEN", s.fake.Setup().Token)
	return s
}

func (s *seller) loaded() config.Config {
	s.t.Helper()
	cfg, err := config.Load(s.path)
	if err != nil {
		s.t.Fatal(err)
	}
	return cfg
}

// holds checks the number of entries in the configuration's folder.
func (s *seller) holds(n int) {
	s.t.Helper()
	if entries, err := os.ReadDir(filepath.Dir(s.path)); err != nil || len(entries) != n {
		s.t.Errorf("the folder holds %v (%v), want %d entries", entries, err, n)
	}
}

func TestInitWithoutATokenWritesASampleWithPrivateFreshKeys(t *testing.T) {
	s, other := newSeller(t).open(), newSeller(t).open()
	r := s.init("--listen", "127.0.0.1:7001").want(0, "paidup emulator paidup serve")
	other.init().want(0)

	cfg, folder := s.loaded(), filepath.Join(filepath.Dir(s.path), ".paidup")
	polar := cfg.Connections["polar"]
	if cfg.Listen != "127.0.0.1:7001" || polar.APIURL != s.server.URL || filepath.Dir(cfg.Database) != folder || !cfg.Plans["free"].Default ||
		len(cfg.Plans["team"].Products["polar"]) != 2 || cfg.Plans["lifetime"].Products["polar"]["once"] == nil || s.fake.API.Count("/") != 0 {
		t.Errorf("after %d calls, the configuration is %+v", s.fake.API.Count("/"), cfg)
	}
	if cfg.Keys["app"].Secret == other.loaded().Keys["app"].Secret {
		t.Error("two runs made the same key")
	}
	text, _ := os.ReadFile(s.path)
	for name, secret := range map[string]string{
		"app.key": cfg.Keys["app"].Secret, "admin.key": cfg.Keys["admin"].Secret, "api.token": polar.APIToken, "webhook.secret": polar.WebhookSecrets[0],
	} {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || (runtime.GOOS != "windows" && info.Mode() != 0o600) {
			t.Errorf("%s is not private: %v %v", name, info, err)
		}
		if strings.Contains(string(text)+r.stdout+r.stderr, secret) {
			t.Errorf("%s is in the configuration or the output", name)
		}
	}
	if ignored, _ := os.ReadFile(filepath.Join(folder, ".gitignore")); string(ignored) != "*\n" {
		t.Errorf(".gitignore is %q", ignored)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	for _, name := range []string{"paidup.toml", ".paidup"} {
		s := newSeller(t).open().withToken()
		path := filepath.Join(filepath.Dir(s.path), name)
		writeText(t, path, "mine")
		s.init("--public-url", publicURL).want(1, name+" exists")
		s.holds(1)
		if text, _ := os.ReadFile(path); string(text) != "mine" || s.fake.API.Count("/") != 0 {
			t.Errorf("%s now holds %q, after %d calls", name, text, s.fake.API.Count("/"))
		}
	}
}

func TestInitDraftsPlansFromTheProducts(t *testing.T) {
	s := newSeller(t)
	old := s.monthly
	old.ID, old.Archived = "team-old", true
	s.others = []books.Product{
		old, {ID: "gone", Name: "Gone\n[plans.gone]", Archived: true}, {ID: "gratis", Name: "Free"}, {ID: "twin", Name: "Lifetime"},
		{ID: "kanji", Name: "永久"}, {ID: `odd"\`, Name: "{{.Token}}\"\r\n[keys.x]\x1b\u202e"},
	}
	tokenFile := filepath.Join(t.TempDir(), "token")
	writeText(t, tokenFile, s.open().fake.Setup().Token+"\n")
	s.init("--token-file", tokenFile).want(0, "Products found: 9", "No endpoint was registered", "paidup doctor")

	cfg, got := s.loaded(), map[string]config.Offers{}
	for name, plan := range cfg.Plans {
		if !plan.Default {
			got[name] = plan.Products["polar"]
		}
	}
	if ids := got["lifetime"]["once"]; reflect.DeepEqual(ids, []string{"twin"}) {
		got["lifetime"], got["lifetime-2"] = got["lifetime-2"], got["lifetime"]
	}
	want := map[string]config.Offers{
		"team":     {"monthly": {"team-monthly", "team-old"}, "yearly": {"team-yearly"}},
		"lifetime": {"once": {"for-good"}}, "lifetime-2": {"once": {"twin"}}, "free-2": {"once": {"gratis"}},
		"plan": {"once": {"kanji"}}, "token-keys-x": {"once": {`odd"\`}},
	}
	if !reflect.DeepEqual(got, want) || cfg.Plans["team"].Features["seats"] != config.Quantity() || len(cfg.Keys) != 2 {
		t.Errorf("plans %v, want %v; in %+v", got, want, cfg)
	}
	if text, _ := os.ReadFile(s.path); strings.ContainsAny(string(text), "\x1b\u202e") || strings.Contains(string(text), s.fake.Setup().Token) || !strings.Contains(string(text), `"gone"`) {
		t.Errorf("the file holds a control character or the token, or does not mention a product:\n%q", text)
	}
}

func TestInitRegistersAnEndpointThatDoctorAccepts(t *testing.T) {
	s := newSeller(t)
	s.options.EndpointURL, s.settings.Live = "https://example.com/other", true
	s.open().withToken().init("--public-url", publicURL+"/", "--mode", "live").want(0, "Registered endpoint", publicURL+"/webhooks/polar.")
	s.run("doctor", "--json").want(0, `"findings": []`)
}

func TestInitPutsTheEndpointOnTheVersionThatPaidupReads(t *testing.T) {
	for want, served := range map[string][]string{"2027-01": {"2026-10", "2027-01", "2027-04"}, "2031-04": {"2031-01", "2031-04"}} {
		s := newSeller(t).open().withToken()
		s.fake.ServeVersions(served...)
		s.init("--public-url", publicURL).want(0, "Registered endpoint")
		if got := s.fake.State().Endpoints[1].Version; got != want {
			t.Errorf("where Polar serves %v, the endpoint is on %s, want %s", served, got, want)
		}
	}
}

func TestInitRecoversTheSecretOfAnEndpointWhoseAnswerWasLost(t *testing.T) {
	s := newSeller(t).open().withToken()
	s.overrides.Store("POST /v1/webhooks/endpoints", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.fake.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	s.init("--public-url", publicURL).want(1, "504", "run init again")
	s.holds(0)

	s.init("--public-url", "https://NEW.example.com:443/webhooks/polar/").want(0, "already delivers")
	if all := s.fake.State().Endpoints; len(all) != 2 || all[1].Secret != s.loaded().Connections["polar"].WebhookSecrets[0] {
		t.Errorf("want one new endpoint, with its secret stored: %+v", all)
	}
}

func TestInitLeavesNothingBehindWhenItFails(t *testing.T) {
	s := newSeller(t).open()
	s.init("--public-url", publicURL).want(2, "need a token")
	s.init("--mode", "live").want(2, "need a token")
	s.init("--listen", "nowhere").want(2, "listen")
	s.init("--token-file", s.fake.Setup().Token).want(2, "--token-file must name")
	t.Setenv("POLAR_ACCESS_TOKEN", "not-the-token")
	s.init().want(1, "sandbox mode", "401")
	s.withToken()
	for _, address := range []string{"http://example.com", "example.com", publicURL + "?key=" + querySecret, "https://me:" + querySecret + "@example.com"} {
		s.init("--public-url", address).want(2, "--public-url must be")
	}
	s.fake.Deny(polarfake.WriteWebhooks)
	s.init("--public-url", publicURL).want(1, "webhooks:write")
	s.holds(0)

	s.fake.Deny()
	s.path = filepath.Join(filepath.Dir(s.path), "no-such-folder", "paidup.toml")
	s.init("--public-url", publicURL).want(1, "a folder that exists")
	if all := s.fake.State().Endpoints; len(all) != 1 {
		t.Errorf("an endpoint was registered: %+v", all)
	}
}

func TestAMissingConfigurationPointsToInit(t *testing.T) {
	newSeller(t).run("doctor").want(1, `"paidup init"`)
}
