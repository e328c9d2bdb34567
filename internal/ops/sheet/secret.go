package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A spreadsheet keeps 15 digits of a number, and writes the rest as zeros or as an exponent.
var secretAsNumber = regexp.MustCompile(`^(\d{15}0+|\d[.,]\d+[Ee]\d+|\d+[.,]0+)$`)

// Secret returns a cell that a spreadsheet has not damaged. Pass its error through Unquoted.
func (r Row) Secret(column string) (string, error) {
	text := r.Text(column)
	switch {
	case rounded.MatchString(text) || formatted.MatchString(text) && strings.ContainsAny(text, ",.'’") || secretAsNumber.MatchString(text):
		return "", r.Problem(column, errors.New("a spreadsheet took this for a number, which drops digits; format the column as text, "+
			"and enter it again from its source. If it is right as it is, put a dash in it"))
	case slices.Contains(formulaErrors, text):
		return "", r.Problem(column, errors.New("this is a formula's error; repair the formula and save again"))
	}
	return text, nil
}

// Yes returns a cell as a yes or a no. An empty one is a no.
func (r Row) Yes(column string) (bool, error) {
	switch strings.ToLower(r.Text(column)) {
	case "yes", "y", "true", "t", "1", column:
		return true, nil
	case "no", "n", "false", "f", "0", "":
		return false, nil
	}
	return false, r.Problem(column, errors.New("write yes or no, or leave it empty for no"))
}

// Unquoted returns a Problem without its cell's text. It is for every cell of a file that holds
// secrets, since one may be in the wrong column.
func Unquoted(err error) error {
	if p, ok := errors.AsType[*Problem](err); ok && p.Value != "" {
		return &Problem{Line: p.Line, Cause: fmt.Errorf("%s: %w", p.Column, p.Cause)}
	}
	return err
}
