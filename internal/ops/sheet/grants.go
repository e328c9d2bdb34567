package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// A file is imported in one transaction, so its size is bounded.
const (
	MaxGrants     = 10_000
	MaxGrantBytes = 10 << 20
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
	content, err := io.ReadAll(io.LimitReader(r, MaxGrantBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > MaxGrantBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB; split it, or drop the columns that are not needed", MaxGrantBytes>>20)
	}
	file, err := NewReader(bytes.NewReader(content), columns)
	if err != nil {
		return nil, err
	}
	var (
		rows   []Grant
		report Report
		count  int
	)
	for cells, err := range file.Rows() {
		count++
		if count > MaxGrants {
			return nil, fmt.Errorf("the file has more than %d rows; split it at line %d", MaxGrants, cells.Line)
		}
		if report.Add(err) {
			continue
		}
		if row, errs := parseRow(cells, plans); !report.Add(errs...) {
			rows = append(rows, row)
		}
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file has a header and no rows; check that the right sheet was saved")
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
