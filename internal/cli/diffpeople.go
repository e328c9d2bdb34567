package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/ops/diff"
)

// shownOfEach is how many subjects of each effect are listed, so that a thousand
// gains cannot hide one loss.
const shownOfEach = 25

// diffForPeople lists the first differences, and ends with the summary.
type diffForPeople struct {
	w     io.Writer
	shown map[diff.Effect][]diff.Difference
}

func (p *diffForPeople) add(d diff.Difference) error {
	if p.shown == nil {
		p.shown = map[diff.Effect][]diff.Difference{}
	}
	// Everyone else is in the summary.
	if d.Subject != "" && len(p.shown[d.Effect]) < shownOfEach {
		p.shown[d.Effect] = append(p.shown[d.Effect], d)
	}
	return nil
}

func (p *diffForPeople) finish(s diff.Summary) error {
	t := &table{}
	if s.Differing > 0 {
		p.list(t, s)
		t.row()
		showCounts(t, s)
		t.row()
	}
	if s.Catalog != nil {
		showEdit(t, s.Catalog)
	}
	if s.Table != nil {
		showFile(t, s.Table)
	}
	sayCount(t, s.Unowned, "Paid purchases with no subject: %d. See paidup alerts.")
	var effects []string
	for _, effect := range diff.Effects() {
		if n := s.Effects[effect]; n > 0 {
			effects = append(effects, fmt.Sprintf("%s %d", effect, n))
		}
	}
	if len(effects) == 0 {
		t.row(fmt.Sprintf("Subjects that differ: none of %d.", s.Subjects))
	} else {
		t.row(fmt.Sprintf("Subjects that differ: %d of %d (%s).", s.Differing, s.Subjects, strings.Join(effects, ", ")))
	}
	return t.write(p.w)
}

func (p *diffForPeople) list(t *table, s diff.Summary) {
	before, after := "NOW", "EDITED"
	if s.Table != nil {
		before, after = "FILE", "PAIDUP"
	}
	t.row("SUBJECT", "EFFECT", "WHAT", before, after, "NOTES")
	more := s.Differing
	for _, effect := range diff.Effects() {
		for _, d := range p.shown[effect] {
			more--
			subject, notes := d.Subject, strings.Join(d.Notes, "; ")
			for _, item := range d.Items {
				// A last cell that is empty would end the alignment of the one before.
				t.row(subject, string(item.Effect), item.Name(), item.Before, item.After, orDash(notes))
				subject, notes = "", ""
			}
		}
	}
	sayCount(t, more, "Subjects not shown: %d. --csv and --json list them all.")
}

func showCounts(t *table, s diff.Summary) {
	header := []string{"WHAT"}
	for _, effect := range diff.Effects() {
		header = append(header, strings.ToUpper(string(effect)))
	}
	t.row(header...)
	row := func(what string, counts map[diff.Effect]int) {
		cells := []string{what}
		for _, effect := range diff.Effects() {
			cells = append(cells, number(counts[effect]))
		}
		t.row(cells...)
	}
	if len(s.Plans) > 0 {
		row("plan", s.Plans)
	}
	for _, feature := range slices.Sorted(maps.Keys(s.Features)) {
		row(feature, s.Features[feature])
	}
}

func showEdit(t *table, s *diff.CatalogSummary) {
	for _, item := range s.EveryoneElse {
		t.row(fmt.Sprintf("Everyone else, through the default plan: %s goes from %s to %s.", item.Name(), item.Before, item.After))
	}
	for _, item := range s.Types {
		t.row(fmt.Sprintf("The feature %s goes from a %s to a %s.", item.Feature, item.Before, item.After))
	}
	for _, m := range s.Mappings {
		t.row(fmt.Sprintf("Running purchases of %s product %s, which goes from %s to %s: %d.",
			m.Connection, m.Product, cmp.Or(m.Before, "no plan"), cmp.Or(m.After, "no plan"), m.Purchases))
	}
	sayCount(t, s.Moved, "Running purchases that would change their subject, by the edit of license: %d.")
	sayCount(t, s.InactiveHolders, "Holders who would become inactive: %d.")
	sayCount(t, s.VoidGrants, "Grants that would give nothing: %d.")
	sayCount(t, s.EndSooner, "Purchases that keep access now, but that the clock would end sooner: %d.")
	sayCount(t, s.EndLater, "Purchases that the clock would end later, or never: %d.")
}

func showFile(t *table, s *diff.TableSummary) {
	t.row("Columns compared: " + strings.Join(append([]string{"plan"}, s.Limits...), ", ") + ".")
	if len(s.Ignored) > 0 {
		t.row("Columns ignored, since no limit has their name: " + strings.Join(s.Ignored, ", ") + ".")
	}
	if len(s.UnknownPlans) > 0 {
		t.row("Plans in the file that the catalog lacks: " + strings.Join(s.UnknownPlans, ", ") + ".")
	}
	sayCount(t, s.OnlyInFile, "Differing subjects that only the file has: %d.")
	sayCount(t, s.OnlyInPaidup, "Differing subjects that only Paidup has: %d.")
	if s.OnlyInFile > 0 && s.OnlyInPaidup > 0 {
		t.row("Subjects are compared exactly, so check their letter case, prefixes and leading zeros.")
	}
}

// sayCount adds a sentence about a count, unless that is zero.
func sayCount[N int | int64](t *table, n N, format string) {
	if n > 0 {
		t.row(fmt.Sprintf(format, n))
	}
}
