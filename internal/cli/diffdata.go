package cli

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/paidup-dev/paidup/internal/ops/diff"
)

// diffJSON writes one object, with a line for each difference.
type diffJSON struct {
	w     io.Writer
	begun bool
}

const diffJSONStart = `{"differences": [`

func (j *diffJSON) add(d diff.Difference) error {
	before := ","
	if !j.begun {
		before, j.begun = diffJSONStart, true
	}
	text, err := json.Marshal(d)
	if err == nil {
		_, err = fmt.Fprintf(printableJSON{j.w}, "%s\n  %s", before, text)
	}
	return err
}

func (j *diffJSON) finish(s diff.Summary) error {
	before := "\n"
	if !j.begun {
		before = diffJSONStart
	}
	text, err := json.MarshalIndent(s, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(printableJSON{j.w}, "%s],\n\"summary\": %s}\n", before, text)
	}
	return err
}

// diffCSV writes a row for each item of each difference.
type diffCSV struct{ w *csv.Writer }

func newDiffCSV(w io.Writer) diffCSV {
	c := diffCSV{csv.NewWriter(w)}
	// The writer keeps its error for finish.
	_ = c.w.Write([]string{"subject", "effect", "what", "before", "after", "notes"})
	return c
}

func (c diffCSV) add(d diff.Difference) error {
	for _, item := range d.Items {
		cells := []string{d.Subject, string(item.Effect), itemName(item), item.Before, item.After, strings.Join(d.Notes, "; ")}
		for i, cell := range cells {
			cells[i] = inert(cell)
		}
		if err := c.w.Write(cells); err != nil {
			return err
		}
	}
	return nil
}

func (c diffCSV) finish(diff.Summary) error {
	c.w.Flush()
	return c.w.Error()
}

func itemName(item diff.Item) string { return cmp.Or(item.Feature, "plan") }

// formula matches what a spreadsheet would run. After a semicolon counts too,
// since in much of the world a cell starts there.
var formula = regexp.MustCompile(`(^|;)([\p{Zs}"]*[-=+@－＝＋＠])`)

// inert makes a cell text, for a spreadsheet and for a terminal.
func inert(cell string) string { return formula.ReplaceAllString(printable(cell), "$1'$2") }
