package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

// newMeteredSite has meters that no test outlives a window of, but for "exports".
func newMeteredSite(t *testing.T) *site {
	return newSite(t, "[plans.free]", `credits = { type = "meter", resets = "never" }
exports = { type = "meter", resets = "month" }

[plans.bundle]
addon = true
features = { credits = 50 }

[plans.free]`, "{ projects = 3 }", "{ projects = 3, credits = 100 }")
}

func (s *site) line(command string, more ...string) result {
	return s.run(append(strings.Fields(command), more...)...)
}

func TestHoldersAreAddedListedAndFreed(t *testing.T) {
	s := newMeteredSite(t)
	s.line("holders list org projects").want(0, "Limit 3 Holders 0")
	s.line("grants add org --feature projects=4 --reason pilot").want(0)
	for _, id := range []string{"a", "b", "c", "d"} {
		s.line("holders take org projects", id).want(0, id+" active")
	}
	apptest.WantText(t, s.line("holders take org projects a --label Jo").want(0, "Jo").stderr, "a holder already")
	s.line("holders take org projects e").want(1, "the limit on projects is 4")
	s.line("grants revoke gr_1").want(0)
	s.line("holders list org projects").want(0, "Limit 3 Holders 4", "c active", "d inactive")
	apptest.WantText(t, s.line("holders list org projects --limit 1").want(0).stderr, "--cursor")

	s.line("holders free org projects b").want(2, "--reason")
	s.line("holders free org projects b --reason", " ").want(2, "reason")
	s.line("holders free org projects b --reason departed --json").want(0, `"freed": "b"`)
	s.line("holders free org projects b --reason departed").want(1, "no such holder")
	s.line("explain org").want(0, "departed")
	page := decode[usage.Holders](t, s.line("holders list org projects --json").want(0).stdout)
	if page.Used != 3 || page.Items[2].ID != "d" || !page.Items[2].Active {
		t.Errorf("after freeing one: %+v", page)
	}
	s.line("holders list org credits").want(2, "is a meter")
	s.line("holders list org projects --json --csv -").want(2, "choose one")
}

func TestALabelStaysTextUntilItIsErased(t *testing.T) {
	s := newMeteredSite(t)
	s.line("holders take org projects a --label", "=1+1,\u202eJo").want(0, `=1+1,\u202eJo`)
	s.line("holders take org projects b --label", "\x1b[2J").want(2, "one line")
	s.line("holders take org projects @b").want(0)
	s.line("holders list org projects --json").want(0, `\u202eJo`)
	file := s.line("holders list org projects --limit 1 --csv -").want(0).stdout
	apptest.Want(t, "the CSV", regexp.MustCompile(`\d{4}-\S{15}`).ReplaceAllString(file, "T"),
		"holder,active,since,label\na,true,T,\"'=1+1,\\u202eJo\"\n'@b,true,T,\n")

	apptest.Want(t, "doubts", s.line("erase org").want(0, "Labels erased 1").stderr, "")
	apptest.WantText(t, s.line("holders take org projects a --label Jo --json").want(0, `"label": ""`).stderr, "was not kept")
}

func TestARefusedSpendingHasItsOwnExitCode(t *testing.T) {
	s := newMeteredSite(t)
	for range 2 {
		s.line("usage spend org credits 70 --idempotency-key a").want(0, "Allowed yes Remaining 30 Resets never")
	}
	refused := s.line("usage spend org credits 31 --idempotency-key b --json").want(3, "nothing was spent")
	if got := decode[usage.Spending](t, refused.stdout); got.Allowed || *got.Remaining != 30 {
		t.Errorf("the refusal is %s", refused.stdout)
	}
	s.line("usage spend org credits 1").want(2, "--idempotency-key")
	s.line("usage spend org credits 1 --idempotency-key", "").want(2, "Idempotency-Key")
	s.line("usage spend org credits 0 --idempotency-key c").want(2, "whole number")
	s.line("usage spend org credits 1.5 --idempotency-key c").want(2)
	s.line("usage spend org credits 1 --idempotency-key a").want(2, "use a new key")
	s.line("usage spend org projects 1 --idempotency-key c").want(2, "is a limit")

	s.line("usage spend org credits 31 --idempotency-key b --force").want(0, "Remaining 0")
	s.line("usage release org --idempotency-key a --amount 20").want(0, "Released 20 credits", "Used of it 81 Remaining 19")
	s.line("usage release org --idempotency-key b --json").want(0, `"released": 31`, `"remaining": 50`)
	s.line("usage release org --idempotency-key c").want(1, "no spending with that key")
}

func TestAGrantSaysWhetherItIsAPackOrAnAllowance(t *testing.T) {
	s := newMeteredSite(t)
	s.line("grants add org --feature exports --amount 5 --reason r").want(0, "pack of 5 exports")
	s.line("entitlements org").want(0, "credits 100 in all exports 0 a month, and has a pack")
	s.line("grants add org --feature exports=20 --reason r").want(0, "allowance of 20 exports a month")
	s.line("grants add org --plan bundle --quantity 2 --reason r").want(0, "pack of plan bundle × 2")
	s.line("grants list org").want(0, "pack of 5 exports", "allowance of 20 exports a month")
	s.line("entitlements org").want(0, "exports 20 a month pro")
	s.line("usage show org exports").want(0, "Allowance 20 Used of it 0 Remaining 25", "gr_1 - 5 5 -")
	s.line("usage show org credits --json").want(0, `"limit": 100`, `"remaining": 200`)

	s.line("grants add org --feature exports --reason r").want(2, "--amount")
	for _, what := range []string{"--feature exports=1", "--feature projects", "--plan bundle"} {
		s.line("grants add org --amount 5 --reason r "+what).want(2, "an amount is a pack of a meter")
	}
}

func TestDiffTellsOfHoldersSpendingAndTypes(t *testing.T) {
	s := newMeteredSite(t)
	s.line("holders take org projects a").want(0)
	s.line("holders take org projects b").want(0)
	s.line("usage spend org credits 70 --idempotency-key a").want(0)
	text, err := os.ReadFile(s.path)
	edited := filepath.Join(t.TempDir(), "new.toml")
	if err == nil {
		edit := strings.NewReplacer("projects = 3, credits = 100", "projects = 1, credits = 50", `"month"`, `"week"`)
		err = os.WriteFile(edited, []byte(edit.Replace(string(text))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	apptest.WantText(t, strings.Join(strings.Fields(s.line("diff --catalog", edited).want(1).stdout), " "),
		"credits (overspent) 0 20", "projects (active holders) 2 1", "Holders who would become inactive: 1.",
		"The feature exports goes from a meter that resets each month to a meter that resets each week.")
	apptest.WantText(t, s.line("diff --csv - --catalog", edited).want(1).stdout, "org,loses,projects (active holders),2,1,")
	apptest.WantText(t, s.line("diff --json --catalog", edited).want(1).stdout, `"feature":"credits","part":"overspent"`, `"inactive_holders": 1`)
}
