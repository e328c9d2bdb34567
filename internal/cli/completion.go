package cli

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	// After is how the scripts ask what may follow the words so far.
	After *string `hidden:""`
	// Word is what has been typed of the next one.
	Word *string `hidden:""`
}

func (*completionCommand) Help() string {
	return `Load it from your shell's start-up file. In fish: paidup completion fish | source

Example:

	source <(paidup completion bash)`
}

// The scripts ask the program, so they never go out of date. Where it offers
// nothing, the shell completes a file's name.
var completionScripts = map[string]string{
	"bash": `_paidup() {
  local word=${COMP_WORDS[COMP_CWORD]#=}
  local words=$("${COMP_WORDS[0]/#\~/$HOME}" completion bash --after="${COMP_WORDS[*]:1:COMP_CWORD-1}" --word="$word")
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _paidup paidup
`,
	"zsh": `_paidup() {
  compadd -- $(${~words[1]} completion zsh --after="${words[2,CURRENT-1]}" --word="$PREFIX") || _files
}
compdef _paidup paidup
`,
	"fish": `complete -c paidup -a '(paidup completion fish --after=(string join " " -- "" (commandline -opc)[2..]) --word=(string join "" -- "" (commandline -ct)))'
`,
}

func (c *completionCommand) Run(e *env, parsed *kong.Context) error {
	text := completionScripts[c.Shell]
	if c.After != nil {
		next := candidates(parsed.Model.Node, strings.Fields(*c.After))
		if c.Word != nil && !strings.HasPrefix(*c.Word, "-") {
			// Flags would keep the shell from offering files.
			next = slices.DeleteFunc(next, func(word string) bool { return strings.HasPrefix(word, "-") })
		}
		text = strings.Join(append(next, ""), "\n")
	}
	_, err := io.WriteString(e.stdout, text)
	return err
}

// candidates returns the commands, flags or values that may follow some words.
func candidates(command *kong.Node, words []string) (next []string) {
	var awaiting *kong.Flag
	for _, word := range words {
		child := slices.IndexFunc(command.Children, func(n *kong.Node) bool { return n.Name == word })
		flags := slices.Concat(command.AllFlags(true)...)
		flag := slices.IndexFunc(flags, func(f *kong.Flag) bool { return "--"+f.Name == word && !f.IsBool() })
		switch {
		case word == "=":
			// Bash makes three words of --flag=value.
		case awaiting != nil:
			awaiting = nil
		case child >= 0:
			command = command.Children[child]
		case flag >= 0:
			awaiting = flags[flag]
		}
	}
	if awaiting != nil {
		return choices(awaiting.Value)
	}
	for _, child := range command.Children {
		next = append(next, child.Name)
	}
	for _, argument := range command.Positional {
		next = append(next, choices(argument)...)
	}
	for _, flag := range slices.Concat(cmp.Or(command.DefaultCmd, command).AllFlags(true)...) {
		next = append(next, "--"+flag.Name)
	}
	return next
}

func choices(v *kong.Value) []string {
	return slices.DeleteFunc(v.EnumSlice(), func(s string) bool { return s == "" })
}
