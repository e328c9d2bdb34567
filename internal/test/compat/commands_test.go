package compat

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/cli"
	"github.com/paidup-dev/paidup/internal/config"
)

// completions asks the shell's completion, which knows every command and flag.
func completions(t *testing.T, command string) []string {
	var out strings.Builder
	if cli.Main(t.Context(), []string{"completion", "bash", "--after=" + command}, nil, &out, &out) != 0 {
		t.Fatal(&out)
	}
	return strings.Fields(out.String())
}

func TestTheCommandsKeepTheirFlags(t *testing.T) {
	var lines []string
	for commands := []string{"paidup"}; len(commands) > 0; commands = commands[1:] {
		words := completions(t, commands[0])
		for _, word := range words {
			line := commands[0] + " " + word
			// A word that leads to the same choices is an argument's value.
			lines = append(lines, line)
			if !strings.HasPrefix(word, "-") && !slices.Equal(completions(t, line), words) {
				commands = append(commands, line)
			}
		}
	}
	keepsItsLines(t, "commands.txt", lines)
}

// The message for an unknown key lists the known ones.
func TestTheConfigurationKeepsItsKeys(t *testing.T) {
	var lines []string
	for _, table := range []string{"", "[keys.a]", "[connections.a]", "[features.a]", "[plans.a]", "[pushes.a]", "[mail]"} {
		path := filepath.Join(t.TempDir(), "paidup.toml")
		write(t, path, []byte(table+"\nzzzzzzzz = 1"))
		_, err := config.Load(path)
		for _, key := range regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(regexp.MustCompile(`unknown key.*`).FindString(fmt.Sprint(err)), -1) {
			lines = append(lines, strings.TrimSpace(table+" "+key[1]))
		}
	}
	keepsItsLines(t, "config.txt", lines)
}
