package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The header has to be within this much of the top.
const (
	headBytes = 64 << 10
	headLines = 100
)

// header is the row that names the columns.
type header struct {
	separator rune
	names     []string
	// index has the place of each column that was asked for and found.
	index map[string]int
	// end and lines count the bytes and the lines that come before the first row.
	end, lines int
}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^\n"])`)

// findHeader tries each separator on each line. The header settles which one the
// file uses, so nothing is guessed from the data.
func findHeader(head string, columns Columns) (header, error) {
	if strings.HasPrefix(head, "PK\x03\x04") || strings.HasPrefix(head, "\xd0\xcf\x11\xe0") {
		return header{}, errors.New(`this is a workbook (such as .xlsx) or an archive, not CSV; open it and save the sheet as "CSV UTF-8"`)
	}
	separators := ",;\t"
	if m := separatorLine.FindStringSubmatch(head); m != nil {
		separators = m[1] + separators
	}
	// nearest is the row that lacks the fewest columns, for the error.
	var nearest header
	lacking := columns.Required
	start, number := 0, 0
	for line := range strings.Lines(head) {
		number++
		if number > headLines {
			break
		}
		for _, separator := range separators {
			h := headerAt(head, start, separator)
			missing := slices.DeleteFunc(slices.Clone(columns.Required), func(c string) bool { return h.find(c, 0) >= 0 })
			if len(missing) == 0 {
				return h.with(columns)
			}
			if len(missing) < len(lacking) {
				nearest, lacking = h, missing
			}
		}
		start += len(line)
	}
	need := strings.Join(columns.Required, ", ")
	switch first, _, _ := strings.Cut(trim(head), "\n"); {
	case nearest.names != nil:
		return header{}, fmt.Errorf("line %d: the header has no column named %s; add or rename it, so that there is each of: %s",
			nearest.line(head), strings.Join(lacking, " or "), need)
	case first == "":
		return header{}, fmt.Errorf("the file is empty; start it with a header that names the columns: %s", need)
	case !utf8.ValidString(first) || strings.ContainsRune(first, 0):
		return header{}, errNotUTF8
	}
	return header{}, fmt.Errorf("the first %d lines have no header; add one, separated by commas, semicolons or tabs, that names the columns: %s", headLines, need)
}

// headerAt reads the row at start as a header. One that is not CSV has no names.
func headerAt(head string, start int, separator rune) header {
	c := newCSV(strings.NewReader(head[start:]), separator)
	names, err := c.Read()
	end := start + int(c.InputOffset())
	// A row that reaches the end of a full head may have been cut short.
	if err != nil || end == headBytes {
		return header{}
	}
	for i, name := range names {
		names[i] = trim(name)
	}
	return header{separator: separator, names: names, end: end, lines: strings.Count(head[:end], "\n")}
}

func (h header) line(head string) int {
	return strings.Count(strings.TrimSuffix(head[:h.end], "\n"), "\n") + 1
}

// find returns the place of a column at or after from, or -1. A space counts as an underscore.
func (h header) find(column string, from int) int {
	for i := from; i < len(h.names); i++ {
		if strings.EqualFold(strings.ReplaceAll(h.names[i], " ", "_"), column) {
			return i
		}
	}
	return -1
}

func (h header) with(columns Columns) (header, error) {
	h.index = map[string]int{}
	for _, column := range slices.Concat(columns.Required, columns.Optional) {
		at := h.find(column, 0)
		if at < 0 {
			continue
		}
		if again := h.find(column, at+1); again >= 0 {
			return header{}, fmt.Errorf("columns %d and %d are both named %s; rename or remove one", at+1, again+1, column)
		}
		h.index[column] = at
	}
	return h, nil
}

// repeatedBy reports whether a row is the header again, as where two exports were joined.
func (h header) repeatedBy(cells []string) bool {
	return slices.EqualFunc(h.names, cells, strings.EqualFold)
}
