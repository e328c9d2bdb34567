package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Problem returns an error about one key, with the file and line where c came
// from a file. The message should end with the remedy, and quote no secret.
func Problem(c Config, message string, key ...string) error {
	return c.origin.problem(key, message)
}

// keyPath leads from the top of the configuration to one key.
type keyPath []string

func (k keyPath) with(names ...string) keyPath { return slices.Concat(k, names) }

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// String spells the path as TOML does, which also keeps control characters
// away from the terminal.
func (k keyPath) String() string {
	parts := slices.Clone(k)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

type problem struct {
	path    string
	line    int
	key     keyPath
	message string
}

func (o origin) problem(key keyPath, message string) *problem {
	return &problem{path: o.path, line: o.places.lineOf(key), key: key, message: message}
}

func (p *problem) Error() string {
	where := p.path
	if p.line > 0 {
		where += ":" + strconv.Itoa(p.line)
	}
	parts := []string{where, p.key.String(), p.message}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// report collects every problem, so that one edit can fix them all.
type report struct {
	origin   origin
	problems []*problem
	// unread holds the keys whose values could not be read. Checks stay quiet
	// about them: one mistake should give one message.
	unread map[string]bool
}

func newReport(o origin) *report { return &report{origin: o, unread: map[string]bool{}} }

// addf records a broken rule.
func (r *report) addf(key keyPath, format string, args ...any) {
	if !r.isUnread(key) {
		r.problems = append(r.problems, r.origin.problem(key, fmt.Sprintf(format, args...)))
	}
}

// unreadable records a value that could not be read.
func (r *report) unreadable(key keyPath, message string) {
	r.problems = append(r.problems, r.origin.problem(key, message))
	r.unread[key.String()] = true
}

func (r *report) isUnread(key keyPath) bool {
	for i := range key {
		if r.unread[key[:i+1].String()] {
			return true
		}
	}
	return false
}

// err returns the problems in line order, one a line, or nil.
func (r *report) err() error {
	slices.SortStableFunc(r.problems, func(a, b *problem) int { return cmp.Compare(a.line, b.line) })
	errs := make([]error, len(r.problems))
	for i, p := range r.problems {
		errs[i] = p
	}
	return errors.Join(errs...)
}

// shown quotes a wrong value, unless it is long enough to be a secret that was
// pasted on the wrong line.
func shown(value string) string {
	if len(value) >= minKeyLength {
		return "this value"
	}
	return strconv.Quote(value)
}

// either lists choices as `"a", "b" or "c"`.
func either(choices []string) string {
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = strconv.Quote(choice)
	}
	last := len(quoted) - 1
	if last < 1 {
		return strings.Join(quoted, "")
	}
	return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
}

// nearest returns the known word that a typing mistake could have turned into
// word, or "".
func nearest(word string, known []string) string {
	if len(word) > maxNameLength {
		return ""
	}
	best, cutoff := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		d := editDistance(strings.ToLower(word), strings.ToLower(candidate))
		if d < cutoff && d < len(candidate) {
			best, cutoff = candidate, d
		}
	}
	return best
}

// editDistance is Levenshtein's, over bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
