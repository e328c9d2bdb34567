package cli_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestATestOrderIsListedAndIsNotPaying(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("test-webhook", "--subject", "acme", "--plan", "team").want(0)
	s.run("subjects", "--plan", "team").want(0, "acme free team")
	apptest.WantText(t, s.run("subjects", "--status", "paying").want(0).stderr, "No subjects match")
	s.run("subjects", "--status", "rich").want(2, "use one of paying")
	s.run("stats", "--history", "7").want(0, "Paying 0, of which 0 past due", "One-time 0", "DAY PAYING")

	apptest.Want(t, "subjects", decode[overview.Stats](t, s.run("stats", "--json").want(0).stdout).Subjects, 1)
	apptest.Want(t, "items", len(decode[ids.Page[overview.ListedSubject]](t, s.run("subjects", "--json").want(0).stdout).Items), 1)
}
