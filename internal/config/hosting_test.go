package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
)

func TestSettingsThatDifferBetweenDeploymentsComeFromTheEnvironment(t *testing.T) {
	for name, value := range map[string]string{"TEST_PORT": "9000", "TEST_MODE": "live", "TEST_ID": "p1", "TEST_URL": "https://example.com/"} {
		t.Setenv(name, value)
	}
	c := mustLoad(t, "listen = 'env:TEST_PORT'\npublic_url = 'env:TEST_URL'\n"+strings.Replace(polar, "sandbox", "env:TEST_MODE", 1)+
		"[plans.team]\nproducts.polar.monthly = ['env:TEST_ID', 'file:old']")
	got := append([]string{c.Listen, c.PublicURL, c.Connections["polar"].Mode}, c.Plans["team"].Products["polar"]["monthly"]...)
	if diff := cmp.Diff([]string{":9000", "https://example.com", "live", "p1", "file:old"}, got); diff != "" {
		t.Error(diff)
	}

	t.Setenv("TEST_PORT", "")
	if _, err := config.LoadWithoutSecrets("paidup.toml"); err != nil {
		t.Errorf("a command that opens no port needs one: %v", err)
	}
	t.Setenv("TEST_ID", "")
	_, err := config.LoadWithoutSecrets("paidup.toml")
	wantError(t, err, `plans.team.products.polar.monthly: environment variable "TEST_ID" is empty`)
}

func TestOnlyAConfigurationInTheVariableTakesThePlatformsPortAndDatabase(t *testing.T) {
	t.Setenv("PORT", "5000")
	t.Setenv("DATABASE_URL", "postgres://db.example.com/paidup")
	if c := mustLoad(t, polar); c.Listen != "127.0.0.1:8080" || filepath.Base(c.Database) != "paidup.db" {
		t.Errorf("a file listens on %s, and uses %s", c.Listen, c.Database)
	}
	for text, want := range map[string]string{
		polar: ":5000 postgres://db.example.com/paidup",
		"listen = 6000\ndatabase = 'postgres://own.example.com/x'": ":6000 postgres://own.example.com/x",
	} {
		t.Setenv(config.Variable, text)
		c, err := config.Load(config.FromVariable)
		if got := c.Listen + " " + c.Database; err != nil || got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}

	t.Setenv("DATABASE_URL", "")
	for text, want := range map[string]string{
		polar:                  `$PAIDUP_CONFIG_TOML: database: environment variable "DATABASE_URL" is empty`,
		"\nprune_after = 3":    "$PAIDUP_CONFIG_TOML:2: prune_after:",
		"# on one line [keys]": "has no settings",
	} {
		t.Setenv(config.Variable, text)
		_, err := config.Load(config.FromVariable)
		wantError(t, err, want)
	}
}

func TestMistakesInChannelsAndAddressesAreNamedAndQuoteNoSecret(t *testing.T) {
	const hook = "'https://hooks.example.com/SECRET'"
	for text, want := range map[string]string{
		"[notify.a]": "notify.a: has nowhere to send",
		"[notify.a]\nslack_url = 'hooks.example.com/SECRET'":          "notify.a.slack_url: is not an http or https URL",
		"[notify.a]\nslack_url = 'env:TEST_UNSET'":                    `"TEST_UNSET" is not set`,
		"[notify.a]\nslack_url = " + hook + "\ndiscord_url = " + hook: "is set together with discord_url",
		"[notify.a]\nemail = 'ops@example.com'":                       "notify.a.email: needs a way to send mail",
		"[notify.a]\nemail = [1]":                                     "notify.a.email: is not text",
		"mail = { from = 'a@example.com', resend_api_key = 'k' }\nnotify.a.email = 'a@example.com, b@example.com'": "is not one mail address",
		"public_url = 'example.com'":                   "public_url: is not an http or https URL",
		"public_url = 'https://me:SECRET@example.com'": "public_url: is not an http or https URL",
		"trusted_proxies = ['10.0.0.0/8', 'proxy']":    `trusted_proxies: entry 2: "proxy" is not an address or a network`,
		"trusted_proxies = '0.0.0.0/0'":                "would let every visitor choose an address",
	} {
		_, err := load(t, text)
		wantError(t, err, want)
		if err != nil && (strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "\n")) {
			t.Errorf("%s: want one problem and no secret, got: %v", text, err)
		}
	}
}
