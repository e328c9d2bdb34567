// Package releasetest builds earlier releases from the repository's history.
package releasetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// First is the commit of the first release.
const First = "e38bac3a87fc25ebe35c37166b1a522d7465c589"

// Remedy is what to do where Build finds no commit.
const Remedy = "use a full clone, or run git fetch --unshallow"

// Build compiles a commit's Paidup into a folder, unless it is there. It returns the program,
// or "" if the history lacks the commit. The caller is a package in internal/test.
func Build(t testing.TB, commit, folder string) string {
	t.Helper()
	program := filepath.Join(folder, commit)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	if exec.CommandContext(t.Context(), "git", "cat-file", "-e", commit).Run() != nil {
		return ""
	}
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	for _, words := range [][]string{
		{"git", "-C", "../../..", "archive", "--output", archive, commit},
		{"tar", "-xf", archive, "-C", source},
		{"go", "build", "-C", source, "-buildvcs=false", "-ldflags=-w", "-o", program, "./cmd/paidup"},
	} {
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
	}
	return program
}
