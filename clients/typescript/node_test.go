package typescript_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needNode(t *testing.T) {
	t.Helper()
	_, noNode := exec.LookPath("node")
	_, noNPM := exec.LookPath("npm")
	_, noModules := os.Stat("node_modules")
	if err := cmp.Or(noNode, noNPM, noModules); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("run npm ci in clients/typescript: %v", err)
		}
		t.Skipf("install Node 20, and run npm ci in clients/typescript: %v", err)
	}
	// The test cache sees the files that the test opens, and not those that node does.
	must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if path == "node_modules" || path == "dist" {
			return fs.SkipDir
		}
		_, noFile := os.Stat(path)
		return cmp.Or(err, noFile)
	}))
}

// tool returns the path of something in the client's node_modules.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("node_modules", name))
	must(t, err)
	return path
}

func command(t *testing.T, folder, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = folder
	return cmd
}

// output runs a command that has to succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}
