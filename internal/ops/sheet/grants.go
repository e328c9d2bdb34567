package sheet

import (
	"errors"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Grant is one row of a seller's spreadsheet of grants.
type Grant struct {
	// Line is where the row starts in the file, from 1.
	Line int
	// Plan is spelled as in the catalog.
	Subject, Plan string
	// Quantity is 1 unless the file has a quantity for the row.
	Quantity int64
	// Until is zero for a grant with no end. It may have passed.
	Until  time.Time
	Reason string
}

// The column "until" is required though its cells may be empty: were it optional,
// a misspelled header would make every grant endless.
var columns = Columns{Required: []string{"subject", "plan", "until", "reason"}, Optional: []string{"quantity"}}

// ReadGrants returns every row of a file, or none and an error that names the bad rows.
// plans are the names in the catalog.
func ReadGrants(r io.Reader, plans []string) ([]Grant, error) {
	var rows []Grant
	_, err := ReadAll(r, columns, func(cells Row) []error {
		row, errs := parseRow(cells, plans)
		rows = append(rows, row)
		return errs
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func parseRow(cells Row, plans []string) (Grant, []error) {
	subject, badSubject := cells.Subject("subject")
	plan, badPlan := cells.Plan("plan", plans)
	quantity, badQuantity := parseQuantity(cells)
	until, badUntil := parseUntil(cells.Text("until"))
	reason := cells.Text("reason")
	return Grant{Line: cells.Line, Subject: subject, Plan: plan, Quantity: quantity, Until: until, Reason: reason},
		[]error{badSubject, badPlan, badQuantity, cells.Problem("until", badUntil), cells.Problem("reason", checkReason(reason))}
}

func parseQuantity(cells Row) (int64, error) {
	if cells.Text("quantity") == "" {
		return 1, nil
	}
	n, err := cells.Count("quantity")
	if err == nil && n == 0 {
		err = cells.Problem("quantity", errors.New("write 1 or more, or remove the row"))
	}
	return n, err
}

// checkReason also refuses the control characters that nobody types into a cell.
// PostgreSQL cannot store a NUL, and would fail the import without naming the row.
func checkReason(reason string) error {
	if strings.ContainsFunc(reason, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return errors.New("this holds a control character; type the text again")
	}
	return fault.CheckReason(reason)
}
