package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestGrantsAreAddedListedAndRevoked(t *testing.T) {
	s := newSite(t)
	add := func(args ...string) result {
		return s.run(append([]string{"grants", "add", "acme", "--reason", "deal"}, args...)...)
	}
	add("--plan", "team", "--quantity", "40", "--until", "31 Jan 2999").want(0).shows("gr_1 acme plan team × 40 active 2999-02-01T00:00:00Z cli")
	add("--feature", "seats=75", "--until", "30d").want(0).shows("seats=75")
	add("--feature", "projects=Unlimited").want(0).shows("projects=unlimited")
	s.run("entitlements", "acme").want(0).shows("seats 75")

	add().want(2).shows("--plan")
	add("--plan", "team", "--feature", "pro").want(2).shows("together")
	add("--feature", "seats=many").want(2).shows("whole number")
	add("--plan", "gold").want(2).shows("it has free, team")
	add("--plan", "team", "--until", "01/02/2999").want(2).shows("01/02/2999")
	add("--plan", "team", "--until", "").want(2).shows("leave it out")

	s.run("grants", "move-end", "gr_1", "--until", "1 Mar 2999", "--reason", "longer").want(0).shows("2999-03-02T00:00:00Z")
	s.run("grants", "move-end", "gr_1", "--no-end", "--reason", "for good").want(0).shows("active - cli")
	s.run("grants", "move-end", "gr_1", "--reason", "which end?").want(2).shows("--until")
	s.run("grants", "revoke", "gr_2").want(0).shows("revoked")
	s.run("entitlements", "acme").want(0).shows("seats 40")
	s.run("grants", "list", "acme").want(0).shows("gr_1", "gr_2", "gr_3")
	s.run("grants", "list", "nobody").want(0).shows("No grants")
}

func TestGrantsAreImportedFromASpreadsheet(t *testing.T) {
	s := newSite(t)
	file := filepath.Join(t.TempDir(), "comps.csv")
	save := func(text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const sheet = "\ufeffComps for the launch;;;\r\n;;;\r\nSubject;Plan;Until;Reason\r\nacme;Team;31.12.2999;\"beta; thanks\"\r\n"
	save(sheet + "other;team;03/04/2999;x\r\n")
	s.run("grants", "import", file).want(1).shows("nothing was imported", "line 5")
	save(sheet)
	s.run("grants", "import", file, "--dry-run").want(0).shows("To add 1")
	s.run("grants", "import", file).want(0).shows("Added 1")
	s.run("grants", "import", file).want(0).shows("Added 0")
	s.run("grants", "list").want(0).shows("beta; thanks")
}

func TestPushesAndReceiptsCanBeLookedAt(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	s := newSite(t, "[features]", fmt.Sprintf("[pushes.licensing]\nurl = %q\nsecrets = [%q]\n\n[features]", target.URL, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"))
	s.run("test-webhook", "--subject", "acme").want(0)
	s.run("pushes", "list").want(0).shows("licensing 1")
	s.run("pushes", "again").want(2).shows("one subject")
	s.run("pushes", "again", "--all").want(0).shows("Pushes queued 1")
	s.run("receipts", "list").want(0).shows("No receipts")
	s.run("receipts", "retry", "rcp_1").want(1).shows("no receipt")
}

func TestATargetOfNoticesAloneIsListedAndGetsNoPushes(t *testing.T) {
	s := newSite(t, "[features]", `[pushes.ops]
url = "http://127.0.0.1:1"
secrets = ["whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"]
events = ["alert.opened"]

[features]`)
	s.run("test-webhook", "--subject", "acme").want(0)
	s.run("pushes", "list").want(0).shows("ops 0", "NOTICES TO")
	s.run("pushes", "again", "--all").want(1).shows("only for notices")
}
