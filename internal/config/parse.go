package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// parse returns a TOML document's values and the place of each key.
func parse(path string, text []byte) (map[string]any, *place, error) {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return nil, nil, syntaxProblem(path, text, err)
	}
	return values, findPlaces(text), nil
}

const backslashRemedy = `put a Windows path, or any value with a backslash, in single quotes: 'C:\Users\paidup.db'`

// syntaxAdvice turns the parser's messages into ours; the first match counts.
// Its own are never shown, because they quote characters of the value, and the
// value may be a secret.
var syntaxAdvice = []struct {
	match  *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`already|should be a table`), "this key or table is defined twice; keep one definition"},
	{regexp.MustCompile(`escape`), "in double quotes a backslash starts an escape; " + backslashRemedy},
	{regexp.MustCompile(`UTF-8`), "this line is not UTF-8; save the file as UTF-8"},
	{regexp.MustCompile(`control characters|carriage returns`), "this line has a control character; remove it, and end lines with LF or CRLF"},
	{regexp.MustCompile(`terminated|new lines`), "the closing quote is missing; end the value with the quote that starts it"},
	{regexp.MustCompile(`array|inline table|table name`), "a bracket, brace or comma is missing or misplaced; check this line and those above it"},
	{regexp.MustCompile(`too large`), `the number is too large; use a smaller one, or "unlimited" for a limit`},
}

// assignedKey matches only what one of our keys could be, never a stray secret.
var assignedKey = regexp.MustCompile(`^\s*([a-z_.]{1,23})\s*=`)

// lookalike matches what a word processor or a web page leaves in pasted text.
var lookalike = regexp.MustCompile(`^([\p{Pi}\p{Pf}\p{Cf}]|[^\P{Z} ]|\r.)`)

func syntaxProblem(path string, text []byte, err error) error {
	p := &problem{path: path, message: "this is not valid TOML"}
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return p
	}
	line, column := decodeErr.Position()
	p.line = line
	source := bytes.Split(text, []byte("\n"))[line-1]
	if key := assignedKey.FindSubmatch(source); key != nil {
		p.key = strings.Split(string(key[1]), ".")
	}
	if lookalike.Match(source[min(column-1, len(source)):]) {
		p.message = fmt.Sprintf("column %d has a curly quote or an invisible character, such as a non-breaking space or a lone CR; retype it in a plain text editor", column)
		return p
	}
	for _, s := range syntaxAdvice {
		if s.match.MatchString(decodeErr.Error()) {
			p.message = s.advice
			return p
		}
	}
	p.message += fmt.Sprintf(` at column %d; write key = "value", with text and durations in quotes, and start comments with #`, column)
	return p
}

// place is the line of a key, and the places of the keys inside it.
type place struct {
	line   int
	inside map[string]*place
}

// lineOf returns the line of a key; for a missing key, the line of its table;
// and 0 where there is neither.
func (p *place) lineOf(key keyPath) int {
	if p == nil {
		return 0
	}
	if len(key) > 0 && p.inside[key[0]] != nil {
		return p.inside[key[0]].lineOf(key[1:])
	}
	return p.line
}

// findPlaces walks a document that is known to be valid.
func findPlaces(text []byte) *place {
	var parser unstable.Parser
	parser.Reset(text)
	w := placeWalker{text: text, line: 1}
	top := &place{}
	current := top
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			w.keyValue(current, node)
		} else {
			current = w.key(top, node)
		}
	}
	return top
}

// placeWalker counts lines as it goes; keys come in the order of the text.
type placeWalker struct {
	text   []byte
	offset uint32
	line   int
}

func (w *placeWalker) keyValue(in *place, node *unstable.Node) {
	at := w.key(in, node)
	if value := node.Value(); value.Kind == unstable.InlineTable {
		for children := value.Children(); children.Next(); {
			w.keyValue(at, children.Node())
		}
	}
}

// key records each part of a dotted key, and returns the place of the last.
func (w *placeWalker) key(at *place, node *unstable.Node) *place {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		w.line += bytes.Count(w.text[w.offset:part.Raw.Offset], []byte("\n"))
		w.offset = part.Raw.Offset
		name := string(part.Data)
		if at.inside == nil {
			at.inside = map[string]*place{}
		}
		if at.inside[name] == nil {
			at.inside[name] = &place{line: w.line}
		}
		at = at.inside[name]
	}
	// A table's own header counts over an earlier mention as a parent.
	at.line = w.line
	return at
}
