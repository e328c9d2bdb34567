package cli

import (
	"encoding/csv"
	"io"
	"os"

	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

// csvWriter makes every cell text, for a spreadsheet and for a terminal.
type csvWriter struct{ w *csv.Writer }

func newCSV(w io.Writer, header ...string) csvWriter {
	c := csvWriter{csv.NewWriter(w)}
	// The writer keeps its error for flush.
	_ = c.row(header...)
	return c
}

func (c csvWriter) row(cells ...string) error {
	inert := make([]string, len(cells))
	for i, cell := range cells {
		inert[i] = sheet.Escape(printable(cell))
	}
	return c.w.Write(inert)
}

func (c csvWriter) flush() error {
	c.w.Flush()
	return c.w.Error()
}

var errEmptyName = usagef("a file's name is empty; give one, or leave the flag out")

// checkCSV checks a --csv that takes the place of the usual output.
func checkCSV(name *string, o output) error {
	switch {
	case name != nil && *name == "":
		return errEmptyName
	case name != nil && o.JSON:
		return usagef("choose one of --json and --csv")
	}
	return nil
}

// create writes a new file; "-" is standard output.
func (e *env) create(name string, write func(io.Writer) error) error {
	if name == "-" {
		return write(e.stdout)
	}
	return archive.CreateFile(name, func(f *os.File) error { return write(f) })
}

// open opens a file to read; "-" is standard input.
func (e *env) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(e.stdin), nil
	}
	return os.Open(name)
}
