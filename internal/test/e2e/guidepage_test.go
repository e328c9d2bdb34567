//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const endOfBlock = "(end of block)"

var (
	// part is a fenced block, or a step that only the test takes.
	part       = regexp.MustCompile("(?ms)^( *)```(\\w*) ?([^\n]*)\n(.*?)^ *```$|<!-- test:(.*?)-->")
	background = regexp.MustCompile(`^(.*\bpaidup (serve|emulator)\b.*?) &(?: +#.*)?$`)
	refusal    = regexp.MustCompile(`(?s)^(.*?) +# (answers|exits) ([45]\d\d|[1-9])\b`)
	// varying is what differs from run to run: a time, a date, a version, or what the page leaves out.
	varying = regexp.MustCompile(`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*Z?)?|\b\d{13}\b|…`)
)

// guide is a page as a script.
type guide struct {
	addresses map[string]string // where each program listens
	skipped   map[string]bool   // whether each command that is not run was met
	script    strings.Builder
	outputs   []output // one for each block of commands
}

// output is what a page shows beneath a block of commands.
type output struct{ language, text string }

func (g *guide) read(page string) {
	var before string // the language of the last block
	for {
		m := part.FindStringSubmatch(page)
		if m == nil {
			return
		}
		between, rest, _ := strings.Cut(page, m[0])
		indent, language, attribute, hidden := m[1], m[2], m[3], m[5]
		text := strings.ReplaceAll("\n"+m[4], "\n"+indent, "\n")[1:]
		verb, file, _ := strings.Cut(attribute, "=")
		switch redirect := map[string]string{"file": ">", "append": ">>"}[verb]; {
		case redirect != "":
			fmt.Fprintf(&g.script, "cat %s%s <<'END_OF_FILE'\n%sEND_OF_FILE\n", redirect, file, text)
		case verb == "received":
			fmt.Fprintf(&g.script, "eventually curl '%s/?shown=%s'\n", g.addresses["application"], url.QueryEscape(text))
		case hidden != "":
			g.script.WriteString("{\n")
			g.add(hidden)
			g.script.WriteString("} >&2\n")
		case language == "sh":
			g.add(text)
			fmt.Fprintf(&g.script, "echo '%s'\n", endOfBlock)
			g.outputs = append(g.outputs, output{})
		case before == "sh" && strings.TrimSpace(between) == "" && slices.Contains([]string{"json", "text", ""}, language):
			g.outputs[len(g.outputs)-1] = output{language, text}
		}
		before, page = language, rest
	}
}

func (g *guide) add(commands string) {
lines:
	for line := range strings.SplitSeq(strings.ReplaceAll(commands, "\\\n", ""), "\n") {
		for command := range g.skipped {
			if strings.HasPrefix(strings.TrimSpace(line), command) {
				g.skipped[command] = true
				continue lines
			}
		}
		if m := background.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			line = fmt.Sprintf("%s >&2 &\nlistening %s", m[1], g.addresses[m[2]])
		} else if m := refusal.FindStringSubmatch(line); m != nil && m[2] == "exits" {
			line = fmt.Sprintf(`exited=0; %s || exited=$?; [ $exited = %s ]`, m[1], m[3])
		} else if m != nil {
			line = fmt.Sprintf(`{ %s; } 2>~/refusal || true; grep -q 'error: %s' ~/refusal`, m[1], m[3])
		}
		g.script.WriteString(line + "\n")
	}
}

// matches reports whether the commands printed what the page shows, which may leave out fields and lines.
func (o output) matches(printed string) bool {
	if o.language != "json" {
		printed = strings.Join(strings.Fields(printed), " ")
		for line := range strings.Lines(o.text) {
			if !regexp.MustCompile(pattern(strings.Join(strings.Fields(line), " "))).MatchString(printed) {
				return false
			}
		}
		return true
	}
	var shown any
	if json.Unmarshal([]byte(o.text), &shown) != nil {
		return false
	}
	for answers := json.NewDecoder(strings.NewReader(printed)); ; {
		var answer any
		if answers.Decode(&answer) != nil {
			return false
		}
		if within(shown, answer) {
			return true
		}
	}
}

func pattern(shown string) string {
	fixed := varying.Split(shown, -1)
	for i := range fixed {
		fixed[i] = regexp.QuoteMeta(fixed[i])
	}
	return strings.Join(fixed, ".*")
}

// within reports whether a JSON value has all that is shown of it.
func within(shown, got any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range shown {
			field, has := object[key]
			ok = ok && has && within(value, field)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		for _, value := range shown {
			ok = ok && slices.ContainsFunc(list, func(item any) bool { return within(value, item) })
		}
		return ok && (len(shown) > 0 || len(list) == 0)
	}
	a, _ := json.Marshal(shown) // Both were decoded from JSON.
	b, _ := json.Marshal(got)
	return regexp.MustCompile("^" + pattern(string(a)) + "$").Match(b)
}

func TestAGuidesWrongOutputIsNoticed(t *testing.T) {
	const printed = `{"ok":true} {"plans":["team"],"limit":50,"version":1798225200001,"at":"2027-01-01T10:00:00Z"}`
	for shown, want := range map[output]bool{
		{"json", `{"plans":["team"],"version":1798225200000,"at":"2026-12-02T09:00:00Z"}`}: true,

		{"json", `{"limit":5}`}:        false,
		{"json", `{"plans":[]}`}:       false,
		{"json", `{"plans":["free"]}`}: false,
		{"json", `{"until":null}`}:     false,
		{"text", `"plans":…50`}:        true,
		{"text", "team\nfree"}:         false,
	} {
		if shown.matches(printed) != want {
			t.Errorf("%v: want %v", shown, want)
		}
	}
}
