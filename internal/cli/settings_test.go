package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

// loadConnection reads a file of one connection, whose further keys start on line 4.
func loadConnection(t *testing.T, provider, keys string) config.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "paidup.toml")
	if err := os.WriteFile(path, []byte("[connections.shop]\nprovider = '"+provider+"'\nmode = 'sandbox'\n"+keys), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestAProviderSaysWhichKeysItTakesAndNeeds(t *testing.T) {
	for _, tt := range []struct{ provider, keys, want string }{
		{"polar", "webhook_secrets = []", ":4: connections.shop.webhook_secrets: is missing or empty"},
		{"stripe", "", ":1: connections.shop.webhook_secrets: is missing or empty"},
		{"paddle", "", ":1: connections.shop.webhook_secrets: is missing or empty"},
		{"lemonsqueezy", "store_id = 1", ":1: connections.shop.webhook_secrets: is missing or empty"},
		{"polar", "store_id = 1", ":4: connections.shop.store_id: is not a setting for Polar"},
		{"lemonsqueezy", "api_version = '1'", ":4: connections.shop.api_version: is not a setting for Lemon Squeezy"},
	} {
		if _, err := app.Provider(loadConnection(t, tt.provider, tt.keys), "shop"); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s with %q: got %v, want %s", tt.provider, tt.keys, err, tt.want)
		}
	}
}

func TestTheEmulatorNeedsASecretToSignWith(t *testing.T) {
	cfg := loadConnection(t, "polar", "api_url = 'http://127.0.0.1:9000'\napi_token = 'any'")
	if err := emulator.Check(cfg, "shop"); err == nil || !strings.Contains(err.Error(), "webhook_secrets: is missing") {
		t.Errorf("got %v", err)
	}
}
