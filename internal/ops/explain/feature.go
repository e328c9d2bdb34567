package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

func (f *file) feature(name string, value entitlement.Entitlement, sources []source) FeatureAccount {
	a := FeatureAccount{Feature: name, Entitlement: value, From: []string{}}
	gives := func(s source) bool { return f.catalog.Gives(s.Holding, name).Granted }
	addOn := func(s source) bool { return f.catalog.Plans[s.Plan].AddOn && value.Limit != nil }
	sources = slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return !gives(s) })
	packed := slices.ContainsFunc(sources, func(s source) bool { return f.packSize(s.Holding, name) > 0 })
	sources = f.withoutPacks(name, sources)
	plain := slices.DeleteFunc(slices.Clone(sources), addOn)
	f.base(&a, plain)
	var added []string
	for _, s := range sources {
		if addOn(s) {
			added, a.From = append(added, fmt.Sprintf("%s from add-on %s, through %s", Value(f.catalog.Gives(s.Holding, name)), s.Plan, s.name)), append(a.From, s.id)
		}
	}
	if len(added) > 0 {
		a.Why += " On top of that: " + strings.Join(added, "; ") + "."
	}
	switch {
	case value.Until.After(f.at):
		a.Why += fmt.Sprintf(" It lasts until %s.", when(value.Until))
	case !value.Until.IsZero():
		a.Why += fmt.Sprintf(" It lasted until %s.", when(value.Until))
	}
	if packed {
		a.Why += " Packs are no part of this allowance; see the balance."
	}
	return a
}

// base accounts for a feature's value before add-ons.
func (f *file) base(a *FeatureAccount, sources []source) {
	resolve := func(keep func(source) bool) entitlement.Entitlement {
		var held []entitlement.Holding
		for _, s := range sources {
			if keep(s) {
				held = append(held, s.Holding)
			}
		}
		return f.catalog.Resolve(held).Features[a.Feature]
	}
	value, floor := resolve(func(source) bool { return true }), resolve(func(s source) bool { return s.Trial })
	// A floor is never added to, so where it is as high as the sum, it stands alone.
	sum := f.catalog.Features[a.Feature].Sum && !value.Unlimited && Value(floor) != Value(value)
	var parts, lower []string
	for _, s := range sources {
		given := f.catalog.Gives(s.Holding, a.Feature)
		from := s.name
		if s.Plan != "" {
			from = fmt.Sprintf("plan %s, through %s", s.Plan, s.name)
		}
		switch {
		case sum && !s.Trial:
			parts = append(parts, fmt.Sprintf("%s from %s", Value(given), from))
		case Value(given) == Value(value):
			parts = append(parts, from)
		default:
			lower = append(lower, fmt.Sprintf("%s from %s", Value(given), s.name))
			continue
		}
		a.From = append(a.From, s.id)
	}
	switch {
	case !value.Granted:
		a.Why = "No plan or grant of theirs gives it."
	case len(parts) == 0:
		a.Why = fmt.Sprintf("From the default plan, %s.", f.catalog.Default)
	case sum && len(parts) > 1:
		a.Why = "These add up: " + strings.Join(parts, "; ") + "."
	case sum:
		a.Why = parts[0] + "."
	default:
		a.Why = "From " + strings.Join(parts, "; and from ") + "."
	}
	if !value.Granted && a.Granted {
		a.Why = "No plan of theirs gives any."
	}
	if len(lower) > 0 {
		a.Why += fmt.Sprintf(" The highest counts, so it does not add %s.", list(lower))
	}
}
