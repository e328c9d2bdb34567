package sheet

import "regexp"

// A spreadsheet would run what starts like this. After a semicolon counts too,
// since in much of the world a cell starts there.
const formulaStart = `([\p{Zs}"]*[-=+@－＝＋＠])`

var (
	formula = regexp.MustCompile(`(^|;)` + formulaStart)
	escaped = regexp.MustCompile(`(^|;)'` + formulaStart)
)

// Escape puts an apostrophe before whatever a spreadsheet would run in a cell.
func Escape(cell string) string { return formula.ReplaceAllString(cell, "$1'$2") }

// Unescape undoes Escape.
func Unescape(cell string) string { return escaped.ReplaceAllString(cell, "$1$2") }
