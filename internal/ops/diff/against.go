package diff

import (
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// compare fills in what differs between a row and what Paidup gives its subject.
func (t *Table) compare(d *Difference, w row, after entitlement.Entitlements) {
	d.Line = w.line
	paid := slices.DeleteFunc(slices.Clone(after.Plans), func(plan string) bool { return plan == t.catalog.Default })
	if !slices.Equal(w.plans, paid) {
		before := t.ofPlans(w.plans)
		// A table does not say what a plan gives, so the catalog says which is better.
		effect := effectOf(compareFeatures(before.Features, t.ofPlans(paid).Features))
		for _, plan := range w.plans {
			if _, known := t.catalog.Plans[plan]; !known {
				d.Notes = append(d.Notes, fmt.Sprintf("the catalog has no plan %.80q", plan))
				effect = Changes
			}
		}
		if effect == Changes && len(paid) == 0 {
			effect = Loses
		}
		d.Items = append(d.Items, plansItem(before.Plans, after.Plans, effect))
	}
	for i, name := range t.summary.Limits {
		if w.limits[i] != notGiven {
			d.Items = appendItem(d.Items, name, limitValue(w.limits[i]), valueIn(after.Features, name))
		}
	}
}

// ofPlans returns what one of each plan gives.
func (t *Table) ofPlans(plans []string) entitlement.Entitlements {
	held := make([]entitlement.Holding, len(plans))
	for i, plan := range plans {
		held[i] = entitlement.Holding{Plan: plan, Quantity: 1}
	}
	return t.catalog.Resolve(held)
}
