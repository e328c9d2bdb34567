package cli

import (
	"encoding/json"
	"fmt"
	"io"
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
type diffCSV struct{ csvWriter }

func newDiffCSV(w io.Writer) diffCSV {
	return diffCSV{newCSV(w, "subject", "effect", "what", "before", "after", "notes")}
}

func (c diffCSV) add(d diff.Difference) error {
	for _, item := range d.Items {
		if err := c.row(d.Subject, string(item.Effect), item.Name(), item.Before, item.After, strings.Join(d.Notes, "; ")); err != nil {
			return err
		}
	}
	return nil
}

func (c diffCSV) finish(diff.Summary) error { return c.flush() }
