package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Row is one row of a file. The errors of its methods are Problems.
type Row struct {
	// Line is where the row starts in the file, from 1.
	Line  int
	cells []string
	index map[string]int
}

// Text returns a cell without its padding. It is empty where the file lacks the
// column, or the row stops short of it.
func (r Row) Text(column string) string {
	if at, ok := r.index[column]; ok && at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

// Problem returns cause as a *Problem with one of the row's cells, and nil for nil.
func (r Row) Problem(column string, cause error) error {
	if cause == nil {
		return nil
	}
	return &Problem{Line: r.Line, Column: column, Value: r.Text(column), Cause: cause}
}

var (
	rounded = regexp.MustCompile(`^-?\d([.,]\d+)?[Ee]\+\d+$`)
	// formatted is a whole number with decimals or thousands marks. Three points
	// would be an IP address.
	formatted     = regexp.MustCompile(`^(\d+[.,]00?|[1-9]\d{0,2}(([,'’\p{Zs}]\d{3})+|(\.\d{3}){1,2})([.,]00?)?)$`)
	formulaErrors = []string{"#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#DIV/0!", "#SPILL!", "#ERROR!"}
)

// Subject returns a cell as a subject id. Any id is somebody's, so one that a
// spreadsheet has damaged is refused rather than taken for a new subject.
func (r Row) Subject(column string) (string, error) {
	subject := r.Text(column)
	cause := billing.CheckSubject(subject)
	switch {
	case subject == "":
		cause = errors.New("fill in the application's id for the subject")
	case rounded.MatchString(subject):
		cause = errors.New("a spreadsheet took this id for a number and dropped digits; format the column as text, and enter the ids again from their source")
	case formatted.MatchString(subject):
		cause = errors.New("a spreadsheet took this id for a number and added marks to it; format the column as text, with the id as the application writes it")
	case slices.Contains(formulaErrors, subject):
		cause = errors.New("this is a formula's error, not an id; repair the formula and save again")
	case strings.ContainsRune(subject, utf8.RuneError):
		cause = errors.New(`a character of this id was lost in an earlier save; enter it again, and save as "CSV UTF-8"`)
	}
	if cause != nil {
		return "", r.Problem(column, cause)
	}
	return subject, nil
}

// Plan returns the catalog's spelling of the plan that a cell names in any letter case.
func (r Row) Plan(column string, plans []string) (string, error) {
	plan, err := MatchPlan(r.Text(column), plans)
	if len(plans) == 0 {
		err = errors.New("the catalog has no plans; add one to the configuration")
	} else if plan == "" && err == nil {
		err = fmt.Errorf("name one of the catalog's plans: %s", strings.Join(slices.Sorted(slices.Values(plans)), ", "))
	}
	return plan, r.Problem(column, err)
}

// MatchPlan is Plan for a name that may be no plan's, for which it returns "".
func MatchPlan(name string, plans []string) (string, error) {
	if slices.Contains(plans, name) {
		return name, nil
	}
	alike := slices.DeleteFunc(slices.Clone(plans), func(plan string) bool { return !strings.EqualFold(plan, name) })
	switch len(alike) {
	case 0:
		return "", nil
	case 1:
		return alike[0], nil
	}
	return "", fmt.Errorf("this could be %s; write it in the same letter case", strings.Join(alike, " or "))
}

var (
	// whole is digits, plain or in thousands, and perhaps the zeros of a number format.
	whole = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:['’\p{Zs}]\d{3})+))([.,]00?)?$`)
	// oneMark is a thousand and more in one country, and a fraction in the next.
	oneMark  = regexp.MustCompile(`^\+?\d+[.,]\d{3}$`)
	notDigit = regexp.MustCompile(`\D`)
)

// Count returns a cell as a whole number that is not negative.
func (r Row) Count(column string) (int64, error) {
	text := r.Text(column)
	if rounded.MatchString(text) {
		return 0, r.Problem(column, errors.New("scientific notation may have dropped digits; format the column as a plain number"))
	}
	m := whole.FindStringSubmatch(text)
	if m == nil {
		return 0, r.Problem(column, errors.New("write a whole number in plain digits, such as 25"))
	}
	if oneMark.MatchString(text) {
		return 0, r.Problem(column, errors.New("the mark could be for thousands or for decimals; write a whole number in plain digits"))
	}
	n, err := strconv.ParseInt(notDigit.ReplaceAllString(m[1], ""), 10, 64)
	if err != nil {
		return 0, r.Problem(column, errors.New("the number is too large; check that the row's cells are in the right columns"))
	}
	return n, nil
}
