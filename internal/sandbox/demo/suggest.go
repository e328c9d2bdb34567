package demo

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/paidup-dev/paidup/internal/web/console"
)

// suggest prints commands that work when pasted into another terminal.
func (s *story) suggest(program, linkToken string) {
	curl := `curl -H "Authorization: Bearer ` + s.key + `" ` + s.url
	paidup := shellWord(program) + " --config " + shellWord(s.configPath)
	s.printf("\nThe server is still running at %s. Try these in another terminal.\n", s.url)
	for _, try := range []struct {
		what     string
		commands []string
	}{
		{"Ask as your application would", []string{
			curl + "/v1/subjects/" + subscriber + "/entitlements",
			curl + "/v1/subjects/" + person,
		}},
		{"Buy 12 seats for a customer of your own, then refund them", []string{
			paidup + " test-webhook --subject me --plan team --quantity 12 --order mine",
			paidup + " entitlements me",
			paidup + " test-webhook --subject me --plan team --order mine --refund",
		}},
		{"See why a customer has what they have, and what arrived", []string{
			paidup + " explain " + subscriber,
			paidup + " events list",
			paidup + " events show ev_1",
		}},
	} {
		s.printf("\n%s:\n  %s\n", try.what, strings.Join(try.commands, "\n  "))
	}
	s.printf("\nOr open the console, where a few alerts await you. This link signs you in once:\n%s\n", s.url+console.LinkPath+linkToken)
	s.printf("\nCtrl-C stops the demo and removes its database.\n")
}

// program returns a short name that runs this very program from any folder. Under
// "go run" it is not on the PATH, and its own path is a line long.
func program(folder string) string {
	const name = "paidup"
	self, err := os.Executable()
	if err != nil {
		return name
	}
	if found, err := exec.LookPath(name); err == nil && sameFile(found, self) {
		return name
	}
	if link := filepath.Join(folder, name+filepath.Ext(self)); os.Symlink(self, link) == nil {
		return link
	}
	return self
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// shellWord quotes a path where the shell would not take it as it is.
func shellWord(path string) string {
	switch {
	case plainWord.MatchString(filepath.ToSlash(path)):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
