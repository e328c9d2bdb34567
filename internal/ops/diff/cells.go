package diff

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

const (
	// notGiven is the limit of an empty cell, which is not compared.
	notGiven = -1
	// namedAtMost bounds the unknown plans that a summary lists.
	namedAtMost = 20
	// maxPlanCells is far more than any catalog can give, so the column holds something else.
	maxPlanCells = 10_000
)

var (
	// nothing is how databases and people write an empty cell.
	nothing = regexp.MustCompile(`^(?i:|null|\\N|nil|n/a|[-–—])$`)
	noLimit = regexp.MustCompile(`^(?i:unlimited|no limit|inf|infinite|infinity|∞)$`)
	totals  = regexp.MustCompile(`^(?i:(grand |sub)?totals?|sum):?$`)
	// betweenPlans needs spaces around a plus, since "Pro+" is not "Pro".
	betweenPlans = regexp.MustCompile(`[,;|\n]|\s[+&]\s`)
)

func parseRow(cells sheet.Row, plans *planReader, limits []string) (row, []error) {
	subject, badSubject := cells.Subject("subject")
	held, badPlan := plans.read(cells.Text("plan"))
	if cells.Text("plan") == "" && totals.MatchString(subject) {
		badSubject = cells.Problem("subject", errors.New("this looks like a row of totals; remove it, or name a plan if it is a subject"))
	}
	// A cell shares its memory with the whole line.
	w := row{subject: strings.Clone(subject), line: cells.Line, plans: held, limits: make([]int64, len(limits))}
	errs := []error{badSubject, cells.Problem("plan", badPlan)}
	for i, column := range limits {
		var err error
		w.limits[i], err = parseLimit(cells, column)
		errs = append(errs, err)
	}
	return w, errs
}

func parseLimit(cells sheet.Row, column string) (int64, error) {
	switch text := cells.Text(column); {
	case nothing.MatchString(text):
		return notGiven, nil
	case noLimit.MatchString(text):
		return unlimited, nil
	case strings.HasPrefix(text, "-"):
		return 0, cells.Problem(column, errors.New(`a limit is not negative; if this stands for no limit, write "unlimited"`))
	}
	return cells.Count(column)
}

// planReader reads each distinct cell of the column "plan" once.
type planReader struct {
	defaultPlan string
	names       []string
	seen        map[string][]string
	unknown     []string
}

func newPlanReader(c *entitlement.Catalog) *planReader {
	return &planReader{defaultPlan: c.Default, names: slices.Sorted(maps.Keys(c.Plans)), seen: map[string][]string{}, unknown: []string{}}
}

// read returns the plans in a cell, but for the default one. A plan that the
// catalog lacks is kept, in lower case: it is a difference, not a mistake in the file.
func (p *planReader) read(cell string) ([]string, error) {
	if plans, ok := p.seen[cell]; ok {
		return plans, nil
	}
	if len(p.seen) == maxPlanCells {
		return nil, fmt.Errorf("the column has over %d different values; check that it holds the names of plans", maxPlanCells)
	}
	cell = strings.Clone(cell)
	var plans []string
	// The brackets and quotes are those of a JSON or PostgreSQL array.
	for _, part := range betweenPlans.Split(strings.Trim(cell, "[]{}"), -1) {
		plan, err := p.plan(strings.Trim(strings.TrimSpace(part), `"'`))
		if err != nil {
			return nil, err
		}
		if plan != "" && plan != p.defaultPlan {
			plans = append(plans, plan)
		}
	}
	slices.Sort(plans)
	p.seen[cell] = slices.Compact(plans)
	return p.seen[cell], nil
}

func (p *planReader) plan(name string) (string, error) {
	plan, err := sheet.MatchPlan(name, p.names)
	if plan != "" || err != nil {
		return plan, err
	}
	name = strings.ToLower(name)
	if nothing.MatchString(name) || name == "none" {
		return "", nil
	}
	if len(p.unknown) < namedAtMost && !slices.Contains(p.unknown, name) {
		p.unknown = append(p.unknown, name)
	}
	return name, nil
}
