package sampletest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of name, a slash-separated path inside the
// folder "shared" beside the checkout. It skips the test if there is no such
// folder, and fails it if the folder lacks name, so that a typo cannot pass as
// a skip.
func Path(t testing.TB, name string) string {
	t.Helper()
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for missing(filepath.Join(root, "go.mod")) {
		parent := filepath.Dir(root)
		if parent == root {
			t.Fatal("no go.mod above the working directory; call sampletest.Path before changing it")
		}
		root = parent
	}
	shared := filepath.Join(filepath.Dir(root), "shared")
	if missing(filepath.Join(shared, "providers")) {
		t.Skip("no shared folder beside the checkout")
	}
	path := filepath.Join(shared, filepath.FromSlash(name))
	if missing(path) {
		t.Fatalf("the shared folder has no %s", name)
	}
	return path
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
