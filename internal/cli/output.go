package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/ids"
)

// output gives a command the --json flag.
type output struct {
	JSON bool `help:"Print JSON, for scripts."`
}

// print writes a result as JSON, or else as forPeople lays it out.
func (o output) print(e *env, result any, forPeople func(*table)) error {
	if o.JSON {
		return writeJSON(e.stdout, result)
	}
	t := &table{}
	forPeople(t)
	return t.write(e.stdout)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(printableJSON{w})
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// table is text for people. Adjacent rows are aligned, and every cell is made
// printable.
type table struct{ rows []string }

// row adds a line. One with no cells is blank, and starts a new alignment.
func (t *table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = printable(cell)
	}
	t.rows = append(t.rows, strings.TrimRight(strings.Join(shown, "\t"), "\t"))
}

// field adds a name and its value, unless there is none.
func (t *table) field(name, value string) {
	if value != "" {
		t.row(name, value)
	}
}

func (t *table) write(w io.Writer) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range t.rows {
		if _, err := fmt.Fprintln(aligned, row); err != nil {
			return err
		}
	}
	return aligned.Flush()
}

// paging gives a list its flags.
type paging struct {
	Limit  int    `placeholder:"N" help:"Rows on a page, up to 500; the default is 50."`
	Cursor string `placeholder:"CURSOR" help:"Continue after an earlier page."`
}

// printPage prints the result of a list, or returns its error.
func printPage[T any](e *env, o output, page ids.Page[T], err error, what string, forPeople func(*table)) error {
	switch {
	case err != nil:
		return err
	case o.JSON:
	case len(page.Items) == 0:
		fmt.Fprintf(e.stderr, "No %s match.\n", what)
		return nil
	default:
		defer hintAtMore(e, page.NextCursor)
	}
	return o.print(e, page, forPeople)
}

func hintAtMore(e *env, next *string) {
	if next != nil {
		fmt.Fprintf(e.stderr, "There are more: add --cursor %s\n", *next)
	}
}

func number[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// dryOr picks the words for a dry run or a real one.
func dryOr(dryRun bool, would, did string) string {
	if dryRun {
		return would
	}
	return did
}

// orDash fills a cell that would be empty.
func orDash(s string) string { return cmp.Or(s, "-") }

// timestamp is empty for the zero time.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// printable escapes whatever a terminal might obey rather than show: control
// characters, changes of direction, and bytes that are not UTF-8.
func printable(s string) string {
	var shown strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		char := s[:size]
		if !unicode.IsGraphic(r) || !utf8.ValidString(char) {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		shown.WriteString(char)
		s = s[size:]
	}
	return shown.String()
}

// printableJSON escapes the characters that JSON allows in a string and a
// terminal might obey. The value stays the same. Each write must be whole UTF-8.
type printableJSON struct{ w io.Writer }

func (p printableJSON) Write(text []byte) (int, error) {
	var shown bytes.Buffer
	for _, r := range string(text) {
		// Valid JSON has characters below DEL escaped already, or between its tokens.
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	if _, err := p.w.Write(shown.Bytes()); err != nil {
		return 0, err
	}
	return len(text), nil
}
