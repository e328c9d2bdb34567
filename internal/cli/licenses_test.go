package cli_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/cli"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// keygen returns a new signing key's setting, and the JWKS to pin.
func keygen(t *testing.T) (setting, jwks string) {
	path := filepath.Join(t.TempDir(), "license.pem")
	return fmt.Sprintf("%q", "file:"+path), run(t, "licenses", "keygen", path).want(0).stdout
}

// siteWithKeys gives acme two devices until 2090.
func siteWithKeys(t *testing.T, signingKey string, edits ...string) *site {
	s := newSite(t, append(edits, "[features]", "[licenses]\ndevices = \"seats\"\nsigning_keys = ["+signingKey+"]\n\n[features]")...)
	s.run("grants", "add", "acme", "--feature", "seats=2", "--until", "2090-01-01T00:00:00Z", "--reason", "a test").want(0)
	return s
}

func (s *site) activate(key usage.Key, device string) usage.Code {
	body := fmt.Sprintf(`{"key":%q,"device":%q}`, string(key), device)
	return decode[usage.Verdict](s.t, s.do(http.MethodPost, "/licenses/activate", http.Header{"Content-Type": {"application/json"}}, body)).Code
}

func TestKeygenNeedsNothingAndOverwritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	made := run(t, "licenses", "keygen", "--json").want(0).shows(`signing_keys = ["file:license.pem"]`)
	apptest.Want(t, "only the public key is printed", decode[jose.JSONWebKeySet](t, made.stdout).Keys[0].IsPublic(), true)
	first, errRead := os.ReadFile("license.pem")
	run(t, "licenses", "keygen").want(1, "never overwritten")
	run(t, "licenses", "keygen", "-").want(2, "name a new file")
	second, errAgain := os.ReadFile("license.pem")
	info, err := os.Stat("license.pem")
	if err := errors.Join(errRead, errAgain, err); err != nil {
		t.Fatal(err)
	}
	apptest.Want(t, "the file", string(second), string(first))
	apptest.Want(t, "only its owner reads it", info.Mode().Perm() == 0o600 || runtime.GOOS == "windows", true)
}

func TestKeysOnTheCommandLine(t *testing.T) {
	signingKey, _ := keygen(t)
	s := siteWithKeys(t, signingKey)
	issue := func() usage.Key {
		r := s.run("licenses", "issue", "acme", "--json").want(0)
		apptest.Want(t, "warnings", r.stderr, "")
		return decode[usage.IssuedKey](t, r.stdout).Key
	}
	piped, spaced := issue(), issue()
	apptest.Want(t, "a new key", s.activate(piped, "pc"), usage.Valid)
	s.run("licenses", "list", "acme").want(0, "lk_1 acme - active", "Devices: 1, with a limit of 2.", "LAST SEEN pc active")
	s.run("explain", strings.ToLower(string(piped))).want(0, "The licence key that you gave is lk_1.")

	var out strings.Builder
	code := cli.Main(t.Context(), []string{"--config", s.path, "licenses", "revoke", "-", "--reason", "leaked"}, strings.NewReader(string(piped)+"\r\n"), &out, &out)
	apptest.Want(t, "exit, and whether it repeats the key", fmt.Sprint(code, strings.Contains(out.String(), string(piped))), "0 false")
	apptest.Want(t, "a revoked key", s.activate(piped, "pc"), usage.RevokedKey)
	s.run("licenses", "revoke", "lk_1", "--json").want(0, `"revoke_reason": "leaked"`).shows("revoked already")
	slip := s.run("licenses", "revoke", string(spaced[1:])).want(1, "no licence key matches")
	apptest.Want(t, "the error repeats the key", strings.Contains(slip.stderr, string(spaced[6:11])), false)
	s.run(append([]string{"licenses", "revoke"}, strings.Split(string(spaced), "-")...)...).want(0, "lk_2 acme - revoked")
	s.run("licenses", "revoke", "-").want(2, "no key was given")
	s.run("licenses", "list", "acme", "--json", "--limit", "1").want(0, `"next_cursor": "`, `"seen_at"`)

	s.run("licenses", "issue").want(2, "give a subject or --purchase")
	s.run("licenses", "issue", "acne").want(0).shows("gives nothing now", "paidup explain lk_3")
	s.run("entitlements", "acne").want(0, "seen only through holders, spending or keys")
	newSite(t).run("licenses", "issue", "acme").want(1, "add [licenses]")
}

func TestAKeyIsIssuedForAPurchase(t *testing.T) {
	signingKey, _ := keygen(t)
	s := siteWithKeys(t, signingKey, "[plans.team]", "[plans.team]\nlicense = true", `monthly = "team-monthly"`, `once = "team-once"`)
	s.run("test-webhook", "--subject", "someone").want(0)
	key := decode[usage.IssuedKey](t, s.run("licenses", "issue", "--purchase", "pur_1", "--json").want(0).stdout).Key
	s.run("assign", "pur_1", "heir", "--reason", "sold on").want(0)
	apptest.Want(t, "the key", s.activate(key, "pc"), usage.Valid)
	s.run("licenses", "list", "heir").want(0, "lk_1 heir pur_1 active", "pc active")
}

func TestALongTokenSaysWhenItReallyExpires(t *testing.T) {
	signingKey, _ := keygen(t)
	s := siteWithKeys(t, signingKey)
	asked := s.run("licenses", "token", "acme", "lab", "--until", "2080-01-01T00:00:00Z", "--reason", "air gap", "--json").want(0, `"shortened": false`)
	apptest.Want(t, "its expiry", decode[usage.LongToken](t, asked.stdout).ExpiresAt.Format("2006-01-02 15:04"), "2080-01-01 00:00")
	s.run("licenses", "token", "acme", "lab", "--until", "2099-01-01", "--reason", "air gap").want(0).shows("expires at 2090-01-01T00:00:00Z", "sooner than you asked")

	cfg, err := config.LoadWithoutSecrets(s.path)
	if err != nil {
		t.Fatal(err)
	}
	a, err := app.Open(t.Context(), cfg, app.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	_, err = a.Licenses.LongToken(t.Context(), "acme", usage.OfflineRequest{Device: "other", Until: a.DB.Now().AddDate(1, 0, 0), Reason: "a test"}, "test")
	apptest.WantText(t, fmt.Sprint(err), "no signing key")
	s.edit(signingKey, `"file:gone.pem"`)
	s.run("licenses", "token", "acme", "other", "--until", "2080-01-01", "--reason", "air gap").want(1, "signing_keys")
	s.run("licenses", "list", "acme").want(0, "Devices: 1,")
}

func TestTheDocumentedRotationKeepsTokensAndProgramsWorking(t *testing.T) {
	old, oldProgram := keygen(t)
	fresh, _ := keygen(t)
	s := siteWithKeys(t, old)
	token := func() string {
		return strings.TrimSpace(s.run("licenses", "token", "acme", "lab", "--until", "2080-01-01", "--reason", "a test").want(0).stdout)
	}
	accepts := func(pinned, token string) bool {
		signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.EdDSA})
		if err == nil {
			_, err = signed.Verify(decode[jose.JSONWebKeySet](t, pinned))
		}
		return err == nil
	}
	apptest.Want(t, "the configured keys", s.run("licenses", "public-keys").want(0).stdout, oldProgram)
	before := token()

	s.edit(old, old+", "+fresh)
	newProgram, during := s.run("licenses", "public-keys").want(0).stdout, token()
	apptest.Want(t, "both programs, while the new key is second", accepts(oldProgram, during) && accepts(newProgram, during), true)

	s.edit(old+", "+fresh, fresh+", "+old)
	after := token()
	apptest.Want(t, "the new program, with an old token and a new one", accepts(newProgram, before) && accepts(newProgram, after), true)
	apptest.Want(t, "a program that was not updated in time", accepts(oldProgram, after), false)
}
