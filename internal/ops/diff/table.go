package diff

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

// A table may come in any order, so the columns to compare are held in memory.
const (
	MaxBytes = 256 << 20
	MaxRows  = 1_000_000
)

var errTooLarge = fmt.Errorf("the file is larger than %d MiB; export only subject, plan and the limits, and leave out subjects on the default plan", MaxBytes>>20)

// Table is the application's own record of who has what.
type Table struct {
	catalog *entitlement.Catalog
	// rows has one for each subject, in the order of their bytes.
	rows []row
	// absent stands for a subject with no row, who has the default plan.
	absent  row
	summary TableSummary
}

type row struct {
	subject string
	line    int
	// plans is sorted, and lacks the default plan. Rows share it.
	plans []string
	// limits follows the summary's Limits.
	limits []int64
}

// OpenTable is ReadTable for a file, which it refuses unread if it is too large.
func OpenTable(path string, catalog *entitlement.Catalog) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a CSV file that this user can read", err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	t, err := ReadTable(f, catalog)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// ReadTable reads a spreadsheet's CSV with the columns subject, plan and any of
// the catalog's limits. Its error names every bad row.
func ReadTable(r io.Reader, catalog *entitlement.Catalog) (*Table, error) {
	required := []string{"subject", "plan"}
	limits := slices.DeleteFunc(slices.Sorted(maps.Keys(catalog.Features)), func(name string) bool {
		return !catalog.Features[name].Limit || slices.Contains(required, strings.ToLower(name))
	})
	bounded := &io.LimitedReader{R: r, N: MaxBytes + 1}
	file, err := sheet.NewReader(bounded, sheet.Columns{Required: required, Optional: limits})
	if err != nil {
		return nil, err
	}
	limits = slices.DeleteFunc(limits, func(name string) bool { return !file.Has(name) })
	t := &Table{catalog: catalog, summary: TableSummary{Limits: append([]string{}, limits...), Ignored: append([]string{}, file.Others()...)}}
	floor := catalog.Resolve(nil).Features
	for _, name := range limits {
		t.absent.limits = append(t.absent.limits, valueIn(floor, name).rank)
	}

	var report sheet.Report
	plans, count := newPlanReader(catalog), 0
	for cells, err := range file.Rows() {
		count++
		if count > MaxRows {
			return nil, fmt.Errorf("the file has more than %d rows; leave out subjects on the default plan", MaxRows)
		}
		if report.Add(err) {
			continue
		}
		if w, errs := parseRow(cells, plans, limits); !report.Add(errs...) {
			t.rows = append(t.rows, w)
		}
	}
	switch {
	case bounded.N == 0:
		return nil, errTooLarge
	case count == 0:
		return nil, errors.New("the file has a header and no rows; check that the right sheet was saved")
	}
	t.summary.UnknownPlans = plans.unknown
	t.mergeRows(&report)
	return t, report.Err()
}

// mergeRows leaves one row for each subject.
func (t *Table) mergeRows(report *sheet.Report) {
	slices.SortFunc(t.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.subject, b.subject), slices.Compare(a.plans, b.plans), cmp.Compare(a.line, b.line))
	})
	merged := t.rows[:0]
	var previous row
	for _, w := range t.rows {
		switch {
		case w.subject != previous.subject:
			merged = append(merged, w)
		case report.Add(t.conflict(previous, w)):
			continue
		case !slices.Equal(previous.plans, w.plans):
			merged[len(merged)-1] = t.combine(merged[len(merged)-1], w)
		}
		previous = w
	}
	t.rows = merged
}

// conflict refuses two rows of a subject that cannot both be true. Rows with
// different paid plans can: the subject holds both.
func (t *Table) conflict(a, b row) error {
	var said string
	if slices.Equal(a.plans, b.plans) {
		for i, name := range t.summary.Limits {
			if a.limits[i] != b.limits[i] {
				said = "the same plan with other " + name
			}
		}
	} else if len(a.plans) == 0 {
		said = "no paid plan"
	}
	if said == "" {
		return nil
	}
	return &sheet.Problem{Line: b.line, Column: "subject", Value: b.subject,
		Cause: fmt.Errorf("line %d gives this subject %s; keep only the row that is true now", a.line, said)}
}

// combine joins limits as the catalog joins those of two purchases.
func (t *Table) combine(a, b row) row {
	both := row{subject: a.subject, line: min(a.line, b.line), plans: slices.Concat(a.plans, b.plans)}
	slices.Sort(both.plans)
	both.plans = slices.Compact(both.plans)
	for i, name := range t.summary.Limits {
		x, y := max(a.limits[i], b.limits[i]), min(a.limits[i], b.limits[i])
		if t.catalog.Features[name].Sum && y != notGiven {
			x += min(y, unlimited-x)
		}
		both.limits = append(both.limits, x)
	}
	return both
}
