package cli_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnEmptyConfigurationIsSaidToHaveNoPlansOrFeatures(t *testing.T) {
	s := newSeller(t)
	if err := os.WriteFile(s.path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{"--plan", "--feature"} {
		s.run("grants", "add", "acme", flag, "team", "--reason", "trial").want(2, "it has none; add one to the configuration")
	}
	grants := filepath.Join(t.TempDir(), "grants.csv")
	if err := os.WriteFile(grants, []byte("subject,plan,until,reason\nacme,team,,trial\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run("grants", "import", grants).want(1, "the catalog has no plans")
}
