package config_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
)

func inGo() config.Config {
	return config.Config{
		Keys: map[string]config.Key{"app": {Secret: secret, Scope: "App"}},
		Connections: map[string]config.Connection{
			"polar": {Provider: "Polar", Mode: "Live", WebhookSecrets: []string{" s "}, PastDueGrace: new(day)},
		},
		Features: map[string]config.Feature{"seats": {Type: "limit"}},
		Plans: map[string]config.Plan{"team": {
			Features: map[string]config.Value{"seats": config.Quantity()},
			Products: map[string]config.Offers{"polar": {"monthly": {"m"}}},
		}},
	}
}

func mustCheck(t *testing.T, c config.Config) config.Config {
	t.Helper()
	checked, err := config.Check(c)
	if err != nil {
		t.Fatal(err)
	}
	return checked
}

func TestCheckFillsInDefaults(t *testing.T) {
	want := config.Config{Listen: "127.0.0.1:8080", Database: "paidup.db", MaxBodyBytes: 1 << 20, PruneAfter: new(90 * day)}
	if diff := cmp.Diff(want, mustCheck(t, config.Config{}), sameSettings); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	wantConn := config.Connection{
		Provider: "polar", Mode: "live", WebhookSecrets: []string{"s"}, PastDueGrace: new(day),
		SettleAfter: 2 * time.Minute, ReconcileEvery: new(6 * time.Hour),
	}
	if diff := cmp.Diff(wantConn, mustCheck(t, inGo()).Connections["polar"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestZeroDurationIsNotTheDefault(t *testing.T) {
	c := mustCheck(t, mustLoad(t, "prune_after = '0'\n"+polar+"reconcile_every = '0'"))
	if prune, reconcile := *c.PruneAfter, *c.Connections["polar"].ReconcileEvery; prune != 0 || reconcile != 0 {
		t.Errorf("prune after %s, reconcile every %s; want both 0", prune, reconcile)
	}
}

func TestCheckingTwiceChangesNothing(t *testing.T) {
	once := mustCheck(t, inGo())
	if diff := cmp.Diff(once, mustCheck(t, once), sameSettings); diff != "" {
		t.Errorf("(-once +twice):\n%s", diff)
	}
}

func TestCheckSharesNothingWithItsInput(t *testing.T) {
	input := inGo()
	checked := mustCheck(t, input)
	checked.Connections["polar"].WebhookSecrets[0] = "changed"
	*checked.Connections["polar"].PastDueGrace = 0
	checked.Plans["team"].Features["seats"] = config.Limit(0)
	checked.Plans["team"].Products["polar"]["monthly"][0] = "changed"
	if diff := cmp.Diff(inGo(), input, sameSettings); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}

	reviewers := []string{"reviewer"}
	input.Connections["ios"] = config.Connection{Provider: "appstore", Mode: input.Connections["polar"].Mode, TestSubjects: reviewers}
	mustCheck(t, input).Connections["ios"].TestSubjects[0] = "all"
	if reviewers[0] != "reviewer" {
		t.Errorf("the input's test subjects became %q", reviewers)
	}
}

func TestCheckRefusesWhatOnlyGoCanSay(t *testing.T) {
	for want, edit := range map[string]func(*config.Connection){
		"webhook_secrets: is a reference":      func(c *config.Connection) { c.WebhookSecrets = []string{"env:SECRET"} },
		"webhook_secrets: is missing or blank": func(c *config.Connection) { c.WebhookSecrets = []string{""} },
		"api_token: is missing or blank":       func(c *config.Connection) { c.APIToken = " " },
		"settle_after: is out of range":        func(c *config.Connection) { c.SettleAfter = -1 },
		"past_due_grace: is negative":          func(c *config.Connection) { c.PastDueGrace = new(-day) },
	} {
		c := inGo()
		conn := c.Connections["polar"]
		edit(&conn)
		c.Connections["polar"] = conn
		_, err := config.Check(c)
		wantError(t, err, "connections.polar."+want)
	}
}
