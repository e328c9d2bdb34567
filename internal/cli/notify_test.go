package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestNotifyTestProvesEachChannel(t *testing.T) {
	slack, discord := apptest.NewChat(t), apptest.NewChat(t)
	s := newSite(t)
	s.run("notify", "test").want(1, "add [notify.NAME]")
	s.edit("[features]", "[notify.ops]\nslack_url = '"+slack.URL+"'\n[notify.team]\ndiscord_url = '"+discord.URL+"'\n[features]")
	s.run("notify", "list").want(0, "ops slack 0 - -", "team discord")
	s.run("notify", "test", "nobody").want(1, "no channel of that name")
	s.run("notify", "test", "ops").want(0, "ops sent")
	slack.WantOne("a test", "Channel ops works")
	discord.WantNone()

	discord.Refuse(http.StatusUnauthorized)
	r := s.run("notify", "test").want(1, "the test to team failed")
	slack.WantOne("a test")
	if !strings.Contains(r.stdout, "Discord answered 401") || strings.Contains(r.stdout+r.stderr, apptest.ChatSecret) {
		t.Errorf("the output is:\n%s%s", r.stdout, r.stderr)
	}
}

func TestCommandsReadTheConfigurationFromTheEnvironment(t *testing.T) {
	s := newSite(t)
	t.Chdir(t.TempDir())
	t.Setenv("PAIDUP_CONFIG", "as-the-image-sets-it.toml")
	t.Setenv("DATABASE_URL", filepath.Join(filepath.Dir(s.path), "paidup.db"))
	t.Setenv(config.Variable, strings.Replace(baseConfig, "keys.admin", "keys.hosted", 1))

	run(t, "grants", "add", "acme", "--plan", "team", "--reason", "trial").want(0)
	s.run("entitlements", "acme").want(0, "team")
	run(t, "export").want(0, "acme")
	run(t, "diff", "--catalog", s.path).want(0)
	run(t, "keys").want(0, "hosted admin -")
	s.run("keys").want(0, "admin admin -")
	run(t, "init").want(2, "PAIDUP_CONFIG_TOML is set")
}

func TestServeRefusesAnEmptyFile(t *testing.T) {
	s := newSite(t)
	// It keeps the site's own address, where no second server could listen.
	text := "listen = '" + s.server.Listener.Addr().String() + "'"
	if err := os.WriteFile(s.path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run("serve").want(1, "paidup.toml: has no connections, plans or keys")
}
