package cli

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandHasHelpWithAnExampleThatParses(t *testing.T) {
	var visit func(*kong.Node)
	visit = func(node *kong.Node) {
		var help, stderr strings.Builder
		command := node.FullPath()
		if code := Main(t.Context(), append(strings.Fields(command)[1:], "--help"), nil, &help, &stderr); code != exitOK || stderr.Len() > 0 {
			t.Errorf("%s --help: exit %d, %s", command, code, &stderr)
		}
		_, examples, _ := strings.Cut(help.String(), "Example:\n\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		if !strings.Contains(examples, command) {
			t.Errorf("%s --help has no example of it:\n%s", command, &help)
		}
		for example := range strings.Lines(examples) {
			// Splitting on spaces is right only where the shell would do no more.
			if strings.ContainsAny(example, `"'<>|$\`) {
				continue
			}
			if _, err := kong.Must(&root{}).Parse(strings.Fields(example)[1:]); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(example), err)
			}
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(kong.Must(&root{}, kong.Name("paidup")).Model.Node)
}
