package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnExportIsTheSameOnATerminalAndInAFile(t *testing.T) {
	t.Parallel()
	s, path := newSite(t), filepath.Join(t.TempDir(), "all.jsonl")
	const subject = "org\u202e42"
	s.run("test-webhook", "--subject", subject).want(0)

	printed := s.run("export").want(0, `{"format":"paidup-export","version":1,`, `"subject":"org\u202e42"`).stdout
	if strings.Contains(printed, subject) {
		t.Error("a change of direction reaches the terminal")
	}
	s.run("export", "--output", path).want(0)
	if saved, err := os.ReadFile(path); err != nil || string(saved) != printed {
		t.Errorf("the file has %s %v, want %s", saved, err, printed)
	}
	s.run("export", "--output", path).want(1, "exists already")
	s.run("export", "--output", "").want(2, "--output is empty")
}
