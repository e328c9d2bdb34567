// Package sheet streams the CSV that a seller saves from a spreadsheet. It takes
// whatever can mean only one thing, and refuses the rest with its line and remedy.
package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Columns names the columns to read. A file may have others, and any order.
type Columns struct{ Required, Optional []string }

// Reader reads the rows below a header.
type Reader struct {
	header
	csv   *csv.Reader
	meter *meter
}

// NewReader reads as far as the header, which is the first line to name every
// required column.
func NewReader(r io.Reader, columns Columns) (*Reader, error) {
	text := bufio.NewReaderSize(decode(r), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	h, err := findHeader(string(head), columns)
	if err != nil {
		return nil, err
	}
	if _, err := text.Discard(h.end); err != nil {
		return nil, err
	}
	m := &meter{r: text}
	return &Reader{header: h, csv: newCSV(m, h.separator), meter: m}, nil
}

// newCSV is strict about quotes: a lenient reader takes an unclosed one to hold
// the rest of the file, and those rows would be lost without a word.
func newCSV(r io.Reader, separator rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord = separator, -1
	// Trimming would take an empty cell's tab for padding.
	c.TrimLeadingSpace = !unicode.IsSpace(separator)
	return c
}

// Has reports whether the file has one of the optional columns.
func (r *Reader) Has(column string) bool {
	_, ok := r.index[column]
	return ok
}

// Others returns the names of the file's columns that were not asked for.
func (r *Reader) Others() (names []string) {
	read := slices.Collect(maps.Values(r.index))
	for i, name := range r.names {
		if name != "" && !slices.Contains(read, i) {
			names = append(names, strings.ToValidUTF8(name, "?"))
		}
	}
	return names
}

// Rows yields each row that is neither empty nor a repeat of the header. An error
// that is a *Problem concerns one row, and more may follow; any other is the last.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for {
			row, err := r.read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && (blank(row.cells) || r.repeatedBy(row.cells)) {
				continue
			}
			if _, oneRow := errors.AsType[*Problem](err); !yield(row, err) || err != nil && !oneRow {
				return
			}
		}
	}
}

func (r *Reader) read() (Row, error) {
	r.meter.used = 0
	cells, err := r.csv.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		row := Row{Line: r.lines + bad.StartLine}
		if r.meter.used > maxRowBytes {
			return row, fmt.Errorf("line %d: %w", row.Line, errLongRow)
		}
		return row, &Problem{Line: row.Line, Cause: errQuote}
	}
	if errors.Is(err, errLongRow) {
		line, _ := r.csv.FieldPos(0)
		return Row{}, fmt.Errorf("line %d: %w", r.lines+line, err)
	}
	if err != nil {
		return Row{}, err
	}
	line, _ := r.csv.FieldPos(0)
	row := Row{Line: r.lines + line, cells: cells, index: r.index}
	for i, cell := range cells {
		cells[i] = trim(cell)
	}
	// Excel's plain CSV is in a local code page, which does no harm in a column of names that is not read.
	for _, at := range r.index {
		if at < len(cells) && !utf8.ValidString(cells[at]) {
			return row, fmt.Errorf("line %d: %w", row.Line, errNotUTF8)
		}
	}
	if len(cells) > len(r.names) && !blank(cells[len(r.names):]) {
		return row, &Problem{Line: row.Line, Cause: fmt.Errorf(
			"the row has %d cells and the header has %d; put double quotes around a cell that holds %q", len(cells), len(r.names), r.separator)}
	}
	return row, nil
}

var errQuote = errors.New(`a double quote is stray or never closed; put quotes around the whole cell, and write one inside it as ""`)

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

// trim drops padding, with the invisible kinds that come from pasting.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}
