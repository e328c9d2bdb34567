package compat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.String("record", "", "write the record of a release to testdata/`NAME`, before the checks")

func TestMain(m *testing.M) {
	flag.Parse()
	// Recording over a release would make every break of it pass.
	if *record != "" {
		folder := filepath.Join("testdata", *record)
		if _, err := os.Stat(folder); err == nil {
			fmt.Fprintf(os.Stderr, "%s is recorded already; choose another name, or delete the folder if that release is not out yet\n", folder)
			os.Exit(2)
		}
	}
	m.Run()
}

func TestARecordIsNeverOverwritten(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	recordKeys := func() ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestTheConfigurationKeepsItsKeys$", "-record=v1")
		cmd.Dir = dir
		return cmd.CombinedOutput()
	}
	if out, err := recordKeys(); err != nil {
		t.Fatalf("a new record: %v: %s", err, out)
	}
	path := filepath.Join(dir, "testdata", "v1", "config.txt")
	write(t, path, []byte("promised"))
	if out, err := recordKeys(); err == nil || !strings.Contains(string(out), "delete the folder") {
		t.Errorf("recording again gave %v, and no remedy: %s", err, out)
	}
	if got := string(read(t, path)); got != "promised" {
		t.Errorf("the record became %q", got)
	}
}

// laterFiles are those that the first record lacks.
var laterFiles = []string{"json.txt", "emulator.txt", "typescript.txt"}

// eachRecord runs a check on one file of every release's record. With -record, it
// first writes that file from what is current.
func eachRecord(t *testing.T, name string, current func() []byte, check func(t *testing.T, path string)) {
	t.Helper()
	if *record != "" {
		write(t, filepath.Join("testdata", *record, name), current())
	}
	releases, err := filepath.Glob("testdata/*")
	if must(t, err); len(releases) == 0 {
		t.Fatal("there is no record of a release")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			path := filepath.Join(release, name)
			if filepath.Base(release) == "first" && slices.Contains(laterFiles, name) {
				t.Skipf("that release has no %s", name)
			}
			check(t, path)
		})
	}
}

// keepsItsLines fails for each recorded line that the current ones lack. More may come.
func keepsItsLines(t *testing.T, name string, current []string) {
	slices.Sort(current)
	current = slices.Compact(current)
	eachRecord(t, name, func() []byte { return []byte(strings.Join(current, "\n") + "\n") }, func(t *testing.T, path string) {
		for _, line := range missing(strings.Split(strings.TrimSpace(string(read(t, path))), "\n"), current) {
			t.Errorf("this was promised, and is gone or changed: %s", line)
		}
	})
}

func missing(promised, current []string) []string {
	return slices.DeleteFunc(slices.Clone(promised), func(line string) bool { return slices.Contains(current, line) })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, content, 0o600)))
}
