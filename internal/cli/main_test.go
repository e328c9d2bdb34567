package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/cli"
	"github.com/paidup-dev/paidup/internal/config"
)

const (
	adminKey      = "an-admin-key-of-24-characters"
	webhookSecret = "the-webhook-secret"
)

const baseConfig = `
[keys.admin]
secret = "` + adminKey + `"
scope = "admin"

[connections.polar]
provider = "polar"
mode = "sandbox"
webhook_secrets = ["` + webhookSecret + `"]

[features]
pro = { type = "switch" }
projects = { type = "limit" }
seats = { type = "limit" }

[plans.free]
default = true
features = { projects = 3 }

[plans.team]
features = { pro = true, projects = "unlimited", seats = "quantity" }
products.polar = { monthly = "team-monthly" }
`

// site is a configuration file and its running server. "listen" is that
// server's own port, so no command can reach any other.
type site struct {
	t      *testing.T
	path   string
	server *httptest.Server
}

// newSite serves baseConfig, changed by pairs of old and new text.
func newSite(t *testing.T, edits ...string) *site {
	t.Helper()
	s := &site{t: t, path: filepath.Join(t.TempDir(), "paidup.toml"), server: httptest.NewUnstartedServer(nil)}
	text := fmt.Sprintf("listen = %q\n", s.server.Listener.Addr()) + baseConfig
	if err := os.WriteFile(s.path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s.edit(edits...)
	cfg, err := config.Load(s.path)
	if err != nil {
		t.Fatal(err)
	}
	a, err := app.Open(t.Context(), cfg, app.Options{Publish: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	s.server.Config.Handler = a.Handler()
	s.server.Start()
	t.Cleanup(func() { s.server.Close(); a.Close() })
	return s
}

// edit changes the file, and not the running server.
func (s *site) edit(oldAndNew ...string) {
	s.t.Helper()
	text, err := os.ReadFile(s.path)
	if err == nil {
		err = os.WriteFile(s.path, []byte(strings.NewReplacer(oldAndNew...).Replace(string(text))), 0o600)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) run(args ...string) result {
	return run(s.t, append([]string{"--config", s.path}, args...)...)
}

// do returns the server's answer to a request, which must be a 200.
func (s *site) do(method, path string, header http.Header, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header = header
	response, err := s.server.Client().Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s %s: %s %s %v", method, path, response.Status, answer, err)
	}
	return string(answer)
}

type result struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func run(t *testing.T, args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.Main(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return result{t: t, args: args, code: code, stdout: stdout.String(), stderr: stderr.String()}
}

// want checks the exit code, and phrases of stdout after success or of stderr
// after failure. All runs of white space are alike.
func (r result) want(code int, phrases ...string) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("%q: exit %d, want %d\n%s%s", r.args, r.code, code, r.stdout, r.stderr)
	}
	text := r.stdout
	if code != 0 {
		text = r.stderr
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			r.t.Errorf("%q lacks %q in:\n%s", r.args, phrase, text)
		}
	}
	return r
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}
