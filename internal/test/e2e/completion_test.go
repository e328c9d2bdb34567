//go:build unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestBashCompletesCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	const script = `source <(paidup completion bash); COMP_WORDS=(paidup "$@"); COMP_CWORD=$#; _paidup; echo "${COMPREPLY[*]}"`
	for line, want := range map[string]string{
		"exp":                          "explain export",
		"--config events gr":           "grants",
		"events re":                    "retry replay",
		"explain org_42 --a":           "--at",
		"serve --log-format ":          "text json",
		"serve --log-format json --ac": "--accept-access-loss",
		"serve --log-format = j":       "json",
		"serve --log-format =":         "text json",
		"alerts --j":                   "--json",
		"diff --against ":              "",
		"backup ":                      "",
	} {
		bash := exec.CommandContext(t.Context(), "bash", append([]string{"-c", script, "bash"}, strings.Split(line, " ")...)...)
		bash.Env = []string{"PATH=" + filepath.Dir(binary)}
		if out, err := bash.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("paidup %s<Tab> gives %q, %v; want %q", line, out, err, want)
		}
	}
}
