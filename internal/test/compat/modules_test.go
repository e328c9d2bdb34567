package compat

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The driver is C that was translated against one version of libc, and its authors
// promise nothing for another: https://gitlab.com/cznic/sqlite/-/issues/177
func TestLibcIsTheVersionThatTheSQLiteDriverAsksFor(t *testing.T) {
	driver, err := exec.Command("go", "list", "-m", "-f", "{{.GoMod}}", "modernc.org/sqlite").Output()
	must(t, err)
	libc := regexp.MustCompile(`modernc\.org/libc v\S+`)
	have, want := string(libc.Find(read(t, "../../../go.mod"))), string(libc.Find(read(t, strings.TrimSpace(string(driver)))))
	if have != want || have == "" {
		t.Errorf("go.mod has %q, and the driver asks for %q; hold back whichever module asks for another (go mod graph)", have, want)
	}
}
