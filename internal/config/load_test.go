package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/paidup-dev/paidup/internal/config"
)

const (
	day    = 24 * time.Hour
	secret = "whsec_Zq7Xk2Vj9Wb4Yf6Hn8Jm3Kp5"

	// polar is a valid connection of four lines, and features takes three.
	polar    = "[connections.polar]\nprovider = 'polar'\nmode = 'sandbox'\nwebhook_secrets = ['s']\n"
	features = "[features]\npro = { type = 'switch' }\nseats = { type = 'limit' }\n"
)

var sameSettings = cmp.Options{cmpopts.IgnoreUnexported(config.Config{}), cmpopts.EquateComparable(config.Value{}), cmpopts.EquateEmpty()}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// load reads text as paidup.toml in a new current folder.
func load(t *testing.T, text string) (config.Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "paidup.toml", text)
	return config.Load("paidup.toml")
}

func mustLoad(t *testing.T, text string) config.Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v\nwant one with: %s", err, text)
	}
}

func TestEveryKeyReachesItsField(t *testing.T) {
	t.Setenv("TEST_TOKEN", " token\r\n")
	folder := t.TempDir()
	write(t, filepath.Join(folder, "old.secret"), "\n old \n")
	write(t, filepath.Join(folder, "paidup.toml"), `
listen = ":9000"
database = "data/billing.db"
max_body_bytes = 2_048
prune_after = "2w"
keys.ops = { secret = "`+secret+`", scope = "admin" }
[connections.shop]
provider = "polar"
mode = "live"
webhook_secrets = ["new", "file:old.secret"]
api_token = "env:TEST_TOKEN"
api_url = "http://127.0.0.1:9001/"
api_version = "2026-10"
api_requests_per_minute = 30
settle_after = "45s"
past_due_grace = "0"
lapse_after = "1d12h"
subject_metadata_key = "userId"
reconcile_every = "1h"
[features]
pro.type = "switch"
"api.calls" = { type = "limit", combine = "sum" }
seats.type = "limit"
[plans.free]
default = true
features = { seats = 1 }
[plans.team]
features = { pro = true, "api.calls" = "unlimited", seats = "quantity" }
products.shop = { monthly = "m", yearly = ["y", 42] }
`)
	got, err := config.Load(filepath.Join(folder, "paidup.toml"))
	if err != nil {
		t.Fatal(err)
	}
	want := config.Config{
		Listen: ":9000", Database: filepath.Join(folder, "data", "billing.db"), MaxBodyBytes: 2048, PruneAfter: new(14 * day),
		Keys: map[string]config.Key{"ops": {Secret: secret, Scope: "admin"}},
		Connections: map[string]config.Connection{"shop": {
			Provider: "polar", Mode: "live", WebhookSecrets: []string{"new", "old"}, APIToken: "token",
			APIURL: "http://127.0.0.1:9001", APIVersion: "2026-10", APIRequestsPerMinute: 30,
			SettleAfter: 45 * time.Second, PastDueGrace: new(time.Duration), LapseAfter: new(36 * time.Hour),
			SubjectMetadataKey: "userId", ReconcileEvery: new(time.Hour),
		}},
		Features: map[string]config.Feature{
			"pro": {Type: "switch"}, "api.calls": {Type: "limit", Combine: "sum"}, "seats": {Type: "limit", Combine: "max"},
		},
		Plans: map[string]config.Plan{
			"free": {Default: true, Features: map[string]config.Value{"seats": config.Limit(1)}},
			"team": {
				Features: map[string]config.Value{"pro": config.On(), "api.calls": config.Unlimited(), "seats": config.Quantity()},
				Products: map[string]config.Offers{"shop": {"monthly": {"m"}, "yearly": {"y", "42"}}},
			},
		},
	}
	if diff := cmp.Diff(want, got, sameSettings); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !config.HasSecrets(got) {
		t.Error("HasSecrets is false after Load")
	}
}

func TestOtherSpellingsMeanTheSame(t *testing.T) {
	const plain = "database = 'postgres://db/paidup'\n" + polar + "reconcile_every = '0'\n" + features +
		"[plans.team] # für Teams\nfeatures = { seats = 'unlimited' }\nproducts.polar = { once = ['p'] }\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(plain)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := mustLoad(t, plain)
	for name, text := range map[string]string{
		"byte-order mark":      "\uFEFF" + plain,
		"CRLF":                 strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16 little endian": utf16(unicode.LittleEndian),
		"UTF-16 big endian":    utf16(unicode.BigEndian),
		"letter case": strings.NewReplacer("'sandbox'", "'Sandbox'", "'polar'", "'Polar'", "'limit'", "'LIMIT'",
			"'unlimited'", "'Unlimited'", "postgres:", "Postgres:").Replace(plain),
		"a bare 0":             strings.Replace(plain, "'0'", "0", 1),
		"one value for a list": strings.NewReplacer("['s']", "'s'", "['p']", "'p'").Replace(plain),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustLoad(t, text), sameSettings); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestDatabaseIsAPathFromTheFilesFolderOrAURL(t *testing.T) {
	folder := t.TempDir()
	elsewhere := filepath.Join(t.TempDir(), "x.db")
	t.Setenv("TEST_PATH", "env.db")
	t.Setenv("TEST_URL", "postgresql://u:p@one:5432,two:5432/paidup?sslmode=require")
	for line, want := range map[string]string{
		"":                               filepath.Join(folder, "paidup.db"),
		"database = '" + elsewhere + "'": elsewhere,
		"database = 'env:TEST_PATH'":     filepath.Join(folder, "env.db"),
		"database = 'env:TEST_URL'":      os.Getenv("TEST_URL"),
	} {
		write(t, filepath.Join(folder, "paidup.toml"), line)
		c, err := config.Load(filepath.Join(folder, "paidup.toml"))
		if err != nil || c.Database != want {
			t.Errorf("%s: database = %q, %v; want %q", line, c.Database, err, want)
		}
	}
}

func TestSecretFileHoldsOneLineInAnyWindowsEncoding(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	text := polar + "api_token = 'file:" + path + "'"
	for _, content := range []string{"ab", "\uFEFFab\r\n", "\xff\xfea\x00b\x00\r\x00\n\x00"} {
		write(t, path, content)
		if got := mustLoad(t, text).Connections["polar"].APIToken; got != "ab" {
			t.Errorf("file %q gives %q, want ab", content, got)
		}
	}
	for _, content := range []string{"", " \n", "a\nb", "SQLite format 3\x00"} {
		write(t, path, content)
		_, err := load(t, text)
		wantError(t, err, "does not hold one line of text")
	}
}

func TestLoadWithoutSecretsNeedsOnlyTheDatabase(t *testing.T) {
	t.Setenv("TEST_URL", "postgres://db/paidup")
	path := filepath.Join(t.TempDir(), "paidup.toml")
	text := "database = 'env:TEST_URL'\nkeys.app = { secret = 'env:TEST_UNSET', scope = 'app' }\n" + polar + "api_token = 'file:missing'\n"
	write(t, path, text)
	c, err := config.LoadWithoutSecrets(path)
	if err != nil {
		t.Fatal(err)
	}
	c, err = config.Check(c)
	if err != nil {
		t.Fatal(err)
	}
	conn := c.Connections["polar"]
	if config.HasSecrets(c) || c.Database != "postgres://db/paidup" || len(c.Keys) > 0 || conn.Mode != "sandbox" || conn.WebhookSecrets != nil || conn.APIToken != "" {
		t.Errorf("got %+v", c)
	}

	write(t, path, strings.NewReplacer("TEST_URL", "TEST_UNSET", "'app'", "'root'").Replace(text))
	_, err = config.LoadWithoutSecrets(path)
	wantError(t, err, `:1: database: environment variable "TEST_UNSET" is not set`)
	wantError(t, err, `:2: keys.app.scope: "root" is not a scope`)
}

func TestUnreadableFileSaysWhatToDo(t *testing.T) {
	_, err := config.Load(filepath.Join(t.TempDir(), "paidup.toml"))
	wantError(t, err, "or name another file with --config or PAIDUP_CONFIG")
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
	_, err = config.Load(t.TempDir())
	wantError(t, err, "name a TOML file")

	mustLoad(t, strings.Repeat("#", 256<<10))
	_, err = load(t, strings.Repeat("#", 256<<10+1))
	wantError(t, err, "paidup.toml: the file is larger than 256 KiB")
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{twoConnections, "a = [{ b = 1 }]\n[[c]]\nd.e = {\n# f\ng = {} }", "a = \"", "a =", "[\n", "\xff\xfea"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "paidup.toml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file:") {
			t.Skip("would read a file that the test did not make")
		}
		write(t, path, text)
		c, err := config.Load(path)
		if err != nil {
			if !strings.HasPrefix(err.Error(), path+":") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		if diff := cmp.Diff(c, mustCheck(t, c), sameSettings); diff != "" {
			t.Fatalf("(-loaded +checked):\n%s", diff)
		}
	})
}
