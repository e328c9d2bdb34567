package config_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
)

// manual returns the configuration page and its example, with the example's
// environment set.
func manual(t *testing.T) (page, example string) {
	t.Helper()
	return pageWithExample(t, "reference/configuration.md")
}

func pageWithExample(t *testing.T, name string) (page, example string) {
	t.Helper()
	raw, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	page = strings.ReplaceAll(string(raw), "\r\n", "\n")
	_, example, _ = strings.Cut(page, "```toml")
	_, example, _ = strings.Cut(example, "\n")
	example, _, _ = strings.Cut(example, "```")
	for _, variable := range regexp.MustCompile(`env:(\w+)`).FindAllStringSubmatch(example, -1) {
		t.Setenv(variable[1], secret+variable[1])
	}
	return page, example
}

func TestManualsExampleLoads(t *testing.T) {
	_, example := manual(t)
	if c := mustLoad(t, example); len(c.Plans["team"].Products["polar"]) != 2 {
		t.Errorf("the team plan has lost its offers: %+v", c.Plans)
	}
}

func TestHostingRecipeLoads(t *testing.T) {
	_, example := pageWithExample(t, "operations/install.md")
	for name, value := range map[string]string{
		config.Variable: example, "PORT": "10000", "DATABASE_URL": "postgres://db.example.com/paidup",
		"PUBLIC_URL": "https://example.com", "POLAR_MODE": "live", "SLACK_URL": "https://hooks.example.com/x",
	} {
		t.Setenv(name, value)
	}
	c, err := config.Load(config.FromVariable)
	if err != nil || c.Listen != ":10000" || c.Notify["ops"].SlackURL == "" {
		t.Errorf("got %+v and %v", c, err)
	}
}

func TestManualShowsRealMessages(t *testing.T) {
	page, example := manual(t)
	_, err := load(t, strings.NewReplacer("sandbox", "prod", "grace", "grase").Replace(example))
	if err == nil || !strings.Contains(page, "```\n"+err.Error()+"\n```") {
		t.Errorf("the page does not show:\n%v", err)
	}
}

// The message for an unknown key lists the known ones, so it tells which keys
// the page has to cover.
func TestManualCoversEveryKey(t *testing.T) {
	page, _ := manual(t)
	for _, table := range []string{"", "[keys.a]", "[connections.a]", "[features.a]", "[plans.a]", "[pushes.a]", "[mail]", "[notify.a]", "[licenses]"} {
		_, err := load(t, table+"\nzzzzzzzz = 1")
		if err == nil {
			t.Fatalf("%s took an unknown key", table)
		}
		known := regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(regexp.MustCompile(`unknown key.*`).FindString(err.Error()), -1)
		if len(known) == 0 {
			t.Fatalf("no keys are listed in: %v", err)
		}
		for _, key := range known {
			if !strings.Contains(page, "| `"+key[1]+"` |") && !strings.Contains(page, "`["+key[1]) {
				t.Errorf("the page does not cover %s %s", table, key[1])
			}
		}
	}
}
