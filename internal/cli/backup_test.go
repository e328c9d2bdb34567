package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// useDatabase points the file at another database, and not the running server.
func (s *site) useDatabase(database string) {
	s.t.Helper()
	s.edit("[keys.admin]", "database = '"+database+"'\n[keys.admin]")
}

func TestABackupCanTakeTheDatabasesPlace(t *testing.T) {
	t.Parallel()
	s, backup := newSite(t), filepath.Join(t.TempDir(), "monday.db")
	s.run("test-webhook", "--subject", "before").want(0)
	s.run("backup", backup).want(0, "Backed up", backup)
	s.run("test-webhook", "--subject", "after").want(0)
	s.run("backup", backup).want(1, "exists already")
	s.run("backup", "").want(2, "name the file")
	s.run("backup", "-").want(2, "name the file")

	s.useDatabase(backup)
	s.run("entitlements", "before").want(0, "team")
	s.run("entitlements", "after").want(0, "free")
}

func TestCopyingAMistypedDatabaseCreatesNothing(t *testing.T) {
	t.Parallel()
	s, folder := newSite(t), t.TempDir()
	s.useDatabase(filepath.Join(folder, "mistyped.db"))
	target := refusingServer(t)
	for _, args := range [][]string{
		{"backup", filepath.Join(folder, "backup.db")}, {"export", "--output", filepath.Join(folder, "all.jsonl")}, {"export"},
		{"clone", "--to", "postgres://paidup@" + target + "/paidup"},
	} {
		if r := s.run(args...).want(1, "mistyped.db", "check the database setting"); r.stdout != "" {
			t.Errorf("%s printed %s", strings.Join(args, " "), r.stdout)
		}
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
}
