package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// Edits lists the settings that differ between two catalogs, each as "key: before -> after".
func Edits(before, after entitlement.Catalog) (edits []string) {
	was, now := settings(before), settings(after)
	for _, key := range namesIn(was, now) {
		if was[key] != now[key] {
			edits = append(edits, fmt.Sprintf("%s: %s -> %s", key, was[key].orNone(), now[key].orNone()))
		}
	}
	return edits
}

func (v value) orNone() string {
	if v.text == "" {
		return "none"
	}
	return v.text
}

// settings flattens a catalog. Only a fixed value of a feature has a rank.
func settings(c entitlement.Catalog) map[string]value {
	all := map[string]value{"default plan": {text: c.Default}}
	for name, f := range c.Features {
		kind := f.Describe()
		if f.Sum {
			kind = "summed " + kind
		}
		all["features."+name] = value{text: kind}
	}
	for name, plan := range c.Plans {
		key := "plans." + name
		all[key] = value{text: "plan"}
		if plan.AddOn {
			all[key] = value{text: "add-on"}
		}
		// These have an entry where they are not set, since setting one can end access.
		all[key+".group"], all[key+".lasts"] = value{text: plan.Group}, length(plan.Lasts)
		all[key+".license"] = value{}
		if plan.License {
			all[key+".license"] = value{text: "on"}
		}
		if plan.Name != "" {
			all[key+".name"] = value{text: plan.Name}
		}
		if plan.Trial.Length > 0 {
			all[key+".trial"] = value{text: fmt.Sprintf("%s × %d", length(plan.Trial.Length).text, plan.Trial.Quantity)}
		}
		for feature, v := range plan.Features {
			given := valueIn(map[string]entitlement.Entitlement{feature: c.Gives(entitlement.Holding{Plan: name, Quantity: 1}, feature)}, feature)
			if v.Quantity {
				given = value{text: "quantity"}
			}
			all[key+".features."+feature], all[key+".features_last."+feature] = given, length(plan.FeaturesLast[feature])
		}
	}
	for name, conn := range c.Connections {
		key := "connections." + name
		all[key] = value{text: conn.Provider + " " + conn.Mode}
		for rule, d := range map[string]*time.Duration{".past_due_grace": conn.Rules.PastDueGrace, ".lapse_after": conn.Rules.LapseAfter} {
			// A rule that is not set has an entry, since setting it can end access.
			all[key+rule] = value{}
			if d != nil {
				all[key+rule] = value{text: d.String()}
			}
		}
		for _, subject := range conn.Rules.TestSubjects {
			all[key+".test_subjects."+subject] = value{text: "on"}
		}
		if conn.Receipts {
			all[key+".receipts"] = value{text: "on"}
		}
		for product, offer := range conn.Products {
			all["products."+name+"."+product] = value{text: offer.Plan + " " + offer.Name}
		}
	}
	for _, target := range c.Targets {
		all["pushes."+target] = value{text: "target"}
	}
	for t, targets := range c.Notices {
		for _, target := range targets {
			all["pushes."+target+".events."+string(t)] = value{text: "on"}
		}
	}
	return all
}

func length(d time.Duration) value {
	if d == 0 {
		return value{}
	}
	return value{text: config.FormatDuration(d)}
}

// onlyGives spares an edit that plainly takes nothing a walk over all subjects. A new
// product is not plain: it may be a price, which overrides the plan of its product.
func onlyGives(before, after entitlement.Catalog) bool {
	was, now := settings(before), settings(after)
	for key, v := range was {
		if raised := v.rank > 0 && now[key].rank > v.rank; now[key] != v && !raised && !strings.HasPrefix(key, "pushes.") {
			return false
		}
	}
	for key := range now {
		if _, had := was[key]; !had && strings.HasPrefix(key, "products.") {
			return false
		}
	}
	return true
}

// Losses passes to found what an edit takes from each subject who holds a purchase
// or a grant, in the order of the subjects' bytes.
func Losses(ctx context.Context, view *store.View, before, after entitlement.Catalog, found func(subject string, lost []Item)) error {
	if onlyGives(before, after) {
		return nil
	}
	moved, err := findMoves(ctx, view, &before, &after)
	if err != nil {
		return err
	}
	names := namesIn(before.Features, after.Features)
	for h, err := range view.Owners(ctx) {
		if err != nil {
			return err
		}
		was, now := sideOf(&before, moved.before(h), view.Now), sideOf(&after, moved.after(h), view.Now)
		items := compareFeatures(was.entitled.Features, now.entitled.Features)
		for _, name := range names {
			// With no windows, this compares only packs, which entitlements do not show.
			items, err = appendSpending(ctx, view, items, store.Use{Owner: h}, name, was.meter(name), now.meter(name))
			if err != nil {
				return err
			}
		}
		if lost := slices.DeleteFunc(items, func(item Item) bool { return item.Effect != Loses }); len(was.held.Sources) > 0 && len(lost) > 0 {
			found(h.Subject, lost)
		}
	}
	return nil
}
