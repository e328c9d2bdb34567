package compat

import (
	"cmp"
	"fmt"
	"go/types"
	"path/filepath"
	"reflect"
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

func TestTheCommandsKeepTheirJSON(t *testing.T) {
	s := loadSource(t, "/internal/cli")
	named := func(name string) types.Type { return s.Types.Scope().Lookup(name).Type() }
	var lines []string
	var walk func(command string, of types.Type)
	walk = func(command string, of types.Type) {
		fields := of.Underlying().(*types.Struct)
		for i := range fields.NumFields() {
			tag := reflect.StructTag(fields.Tag(i))
			if _, isCommand := tag.Lookup("cmd"); isCommand {
				word := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(fields.Field(i).Name(), "-$0"))
				walk(command+" "+cmp.Or(tag.Get("name"), word), fields.Field(i).Type())
			}
		}
		run := s.method(of, "Run")
		if run == nil || !slices.Contains(completions(t, command), "--json") {
			return
		}
		for _, result := range s.written(run, map[string]int{"print": 1, "printPage": 2, "writeJSON": 1}) {
			lines = append(lines, shape(command+" ", result)...)
		}
		if command == "paidup diff" {
			// It writes as it goes.
			for method, at := range map[string]string{"add": " .differences[]", "finish": " .summary"} {
				lines = append(lines, shape(command+at, s.written(s.method(named("diffJSON"), method), map[string]int{"Marshal": 0, "MarshalIndent": 0})[0])...)
			}
		}
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, command+" .") }) {
			t.Errorf("%s has --json, and what it prints was not found; use print or printPage, with a struct", command)
		}
	}
	walk("paidup", named("root"))
	keepsItsLines(t, "json.txt", lines)
}

// The message for an unknown key lists the known ones.
func TestTheConfigurationKeepsItsKeys(t *testing.T) {
	var lines []string
	for _, table := range []string{"", "[keys.a]", "[connections.a]", "[features.a]", "[plans.a]", "[pushes.a]", "[mail]", "[notify.a]", "[licenses]", "[plans.a.trial]"} {
		path := filepath.Join(t.TempDir(), "paidup.toml")
		write(t, path, []byte(table+"\nzzzzzzzz = 1"))
		_, err := config.Load(path)
		keys := regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(regexp.MustCompile(`unknown key.*`).FindString(fmt.Sprint(err)), -1)
		if len(keys) == 0 {
			t.Errorf("no key of %s is listed: %v", table, err)
		}
		for _, key := range keys {
			lines = append(lines, strings.TrimSpace(table+" "+key[1]))
		}
	}
	keepsItsLines(t, "config.txt", lines)
}
