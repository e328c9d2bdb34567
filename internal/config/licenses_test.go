package config_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
)

func licensed(t *testing.T) (example, key string) {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	key = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	path := filepath.Join(t.TempDir(), "license.pem")
	if err != nil || os.WriteFile(path, []byte(strings.ReplaceAll(key, "\n", "\r\n")), 0o600) != nil {
		t.Fatal("no key was written")
	}
	_, example = pageWithExample(t, "guides/desktop.md")
	t.Setenv("LICENSE_KEY", key)
	return strings.NewReplacer(`"file:.paidup/license.pem"`, strconv.Quote("file:"+path)+`, "env:LICENSE_KEY"`, "file:.paidup/", "whsec_").Replace(example), key
}

func TestASigningKeyHasManyLines(t *testing.T) {
	example, _ := licensed(t)
	c := mustLoad(t, example)
	if keys := config.SigningKeys(c); len(keys) != 2 || keys[0] == nil || !keys[0].Equal(keys[1]) || c.Licenses.TokenLifetime != 30*24*time.Hour {
		t.Errorf("got %d keys, and a lifetime of %s", len(keys), c.Licenses.TokenLifetime)
	}
}

func TestAMistakeInLicencesOrMetersNamesItsRemedy(t *testing.T) {
	example, key := licensed(t)
	t.Setenv("TWO", key+key)
	t.Setenv("PUBLIC", strings.ReplaceAll(key, "MC4", "MC5"))
	for _, tt := range []struct{ from, to, says string }{
		{`devices = "devices"`, ``, "licenses.devices: is missing"},
		{`devices = "devices"`, `devices = "pro"`, `"pro" is not a limit`},
		{`signing_keys =`, `#`, "paidup licenses keygen"},
		{`env:LICENSE_KEY`, `env:TWO`, "entry 2: is not one Ed25519 private key"},
		{`env:LICENSE_KEY`, `env:PUBLIC`, "entry 2: is not one Ed25519 private key"},
		{`seller = "Acme"`, `token_lifetime = "1s"`, "from a minute"},
		{`devices = 3`, `devices = 0`, "gives no devices"},
		{`license = true`, "license = true\naddon = true", "no key of their own"},
		{`[licenses]`, `[licences]`, `did you mean "licenses"`},
		{`{ type = "switch" }`, `{ type = "meter" }`, `features.pro.resets: is missing; set it to "day"`},
		{`{ type = "switch" }`, `{ type = "meter", resets = "monthly" }`, `"monthly" is not a period`},
		{`{ type = "switch" }`, `{ type = "meter", resets = "Month" }`, `is a meter; use a whole number`},
		{`{ type = "limit" }`, `{ type = "limit", resets = "month" }`, `applies only to meters`},
	} {
		_, err := load(t, strings.Replace(example, tt.from, tt.to, 1))
		if err == nil || !strings.Contains(err.Error(), tt.says) || strings.Contains(err.Error(), "MC4") {
			t.Errorf("with %q for %q: got %v, want %q", tt.to, tt.from, err, tt.says)
		}
	}
}
