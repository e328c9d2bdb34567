package sheet

import (
	"fmt"
	"strings"
)

// Problem is what is wrong with one row, or with one of its cells.
type Problem struct {
	Line int
	// Column and Value are empty where the row as a whole is at fault.
	Column, Value string
	// Cause includes the remedy.
	Cause error
}

// Error quotes the value, so that no cell can write to a terminal.
func (p *Problem) Error() string {
	const shown = 60
	value := []rune(p.Value)
	switch {
	case p.Column == "":
		return fmt.Sprintf("line %d: %v", p.Line, p.Cause)
	case len(value) == 0:
		return fmt.Sprintf("line %d: %s is empty: %v", p.Line, p.Column, p.Cause)
	case len(value) > shown:
		value = append(value[:shown], '…')
	}
	return fmt.Sprintf("line %d: %s %q: %v", p.Line, p.Column, string(value), p.Cause)
}

func (p *Problem) Unwrap() error { return p.Cause }

// maxListed is how many bad rows a Report describes. It counts the rest.
const maxListed = 50

// Report gathers the bad rows of a file, so that all can be repaired in one go.
// The zero value is empty.
type Report struct {
	rows  int
	lines []string
}

// Add takes the errors of one row, and reports whether any is not nil.
func (r *Report) Add(errs ...error) (bad bool) {
	for _, err := range errs {
		if err == nil {
			continue
		}
		bad = true
		if r.rows < maxListed {
			r.lines = append(r.lines, err.Error())
		}
	}
	if bad {
		r.rows++
	}
	return bad
}

// Err describes the bad rows, a problem to a line, or is nil where there are none.
// It wraps nothing: no one cause stands for the file.
func (r *Report) Err() error {
	list := strings.Join(r.lines, "\n  ")
	switch {
	case r.rows == 0:
		return nil
	case r.rows == 1:
		return fmt.Errorf("1 bad row:\n  %s", list)
	case r.rows > maxListed:
		list += fmt.Sprintf("\n  and %d more", r.rows-maxListed)
	}
	return fmt.Errorf("%d bad rows:\n  %s", r.rows, list)
}
