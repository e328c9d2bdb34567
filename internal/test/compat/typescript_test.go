package compat

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheTypeScriptClientKeepsItsExports(t *testing.T) {
	const client, script = "../../../clients/typescript", "exports.mjs"
	_, noNode := exec.LookPath("node")
	_, noCompiler := os.Stat(client + "/node_modules/typescript")
	if err := cmp.Or(noNode, noCompiler); err != nil {
		stop := t.Skipf
		if *record != "" || os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("install Node 20, and run npm ci in clients/typescript: %v", err)
	}
	t.Parallel()
	// The test cache sees the files that the test opens, and not those that node does.
	for _, path := range []string{script, client + "/package.json", client + "/src"} {
		must(t, filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
			_, noFile := os.Stat(path)
			return cmp.Or(err, noFile)
		}))
	}
	node := exec.CommandContext(t.Context(), "node", script, client)
	node.Stderr = t.Output()
	lines, err := node.Output()
	must(t, err)
	keepsItsLines(t, "typescript.txt", strings.Split(strings.TrimSpace(string(lines)), "\n"))
}
