// Package sdktest has the providers' own Node libraries judge the fakes.
package sdktest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// folder holds the scripts, as any package in internal/sandbox sees it.
const folder = "../emulator/testdata/sdk"

// Run gives a script its input as JSON, and returns what it printed. Without Node it skips the test, except in CI.
func Run(t *testing.T, script string, input any) string {
	t.Helper()
	_, missing := exec.LookPath("node")
	// The test cache sees the files that the test opens, and not those that node does.
	for _, name := range []string{"node_modules", "package-lock.json", "emulator.js", script} {
		_, err := os.Stat(filepath.Join(folder, name))
		missing = cmp.Or(missing, err)
	}
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skipf("install Node, and run npm ci in internal/sandbox/emulator/testdata/sdk: %v", missing)
	}
	text, err := json.Marshal(input)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", script)
	node.Dir, node.Stdin, node.Stderr = folder, bytes.NewReader(text), t.Output()
	output, err := node.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return string(output)
}
