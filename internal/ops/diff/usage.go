package diff

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

// The parts of a feature that depend on what a subject has taken or spent.
const (
	activeHolders = "active holders"
	overspent     = "overspent"
	leftInPacks   = "left in packs"
)

// edit compares each subject under the two catalogs, with its holders and its spending.
func (r *run) edit(ctx context.Context, view *store.View) error {
	names := namesIn(r.Current.Features, r.After().Features)
	uses := withNewOwners(r.moves, view.Uses(ctx), func(u store.Use) string { return u.Subject }, func(h store.Owner) store.Use { return store.Use{Owner: h} })
	for u, err := range uses {
		if err != nil {
			return err
		}
		before, after := sideOf(r.Current, r.moves.before(u.Owner), r.now), sideOf(r.After(), r.moves.after(u.Owner), r.now)
		d := Difference{Subject: u.Subject, Notes: r.causes(u.Owner), Items: compare(before.entitled, after.entitled)}
		for _, name := range names {
			d.Items = r.appendHolders(d.Items, name, before.active(u, name), after.active(u, name))
			d.Items, err = appendSpending(ctx, view, d.Items, u, name, before.meter(name), after.meter(name))
			if err != nil {
				return err
			}
		}
		if err := r.subject(d); err != nil {
			return err
		}
	}
	return nil
}

// side is what a subject has under one catalog.
type side struct {
	catalog  *entitlement.Catalog
	now      time.Time
	held     entitlement.Tally
	entitled entitlement.Entitlements
}

func sideOf(c *entitlement.Catalog, h store.Owner, now time.Time) side {
	held := tally(c, h, now)
	return side{catalog: c, now: now, held: held, entitled: c.Entitle(held.Totals)}
}

// active counts the holders that have room. Only a limit has any.
func (s side) active(u store.Use, name string) int64 {
	if u.Holders[name] == 0 || s.catalog.Features[name].Type() != entitlement.LimitType {
		return 0
	}
	return min(u.Holders[name], valueIn(s.entitled.Features, name).rank)
}

// meter has nothing spent yet. Where the feature is no meter, it has no packs and cannot be overspent.
func (s side) meter(name string) entitlement.Meter {
	if !s.catalog.Features[name].IsMeter() {
		return entitlement.Meter{Allowance: entitlement.Value{Unlimited: true}}
	}
	return s.catalog.Meter(s.held.Totals, name, s.now)
}

func (r *run) appendHolders(items []Item, name string, before, after int64) []Item {
	if after >= before {
		return items
	}
	r.summary.Catalog.InactiveHolders += before - after
	return append(items, partItem(name, activeHolders, Loses, before, after))
}

func appendSpending(ctx context.Context, view *store.View, items []Item, u store.Use, name string, before, after entitlement.Meter) ([]Item, error) {
	if before.Allowance == after.Allowance && before.Window.Equal(after.Window) && slices.Equal(before.Packs, after.Packs) {
		return items, nil
	}
	l := store.Limit{Subject: u.Subject, Feature: name}
	if err := cmp.Or(view.FillMeter(ctx, l, &before, u.Windows[name]), view.FillMeter(ctx, l, &after, u.Windows[name])); err != nil {
		return nil, err
	}
	if excess(after) > excess(before) {
		items = append(items, partItem(name, overspent, Loses, excess(before), excess(after)))
	}
	switch had, has := before.InPacks(), after.InPacks(); {
	case has < had:
		items = append(items, partItem(name, leftInPacks, Loses, had, has))
	case has > had:
		items = append(items, partItem(name, leftInPacks, Gains, had, has))
	}
	return items, nil
}

// excess is how far the window's spending is past the allowance.
func excess(m entitlement.Meter) int64 {
	if m.Allowance.Unlimited {
		return 0
	}
	return max(m.Used-m.Allowance.Count, 0)
}

func partItem(feature, part string, effect Effect, before, after int64) Item {
	return Item{Feature: feature, Part: part, Effect: effect, Before: strconv.FormatInt(before, 10), After: strconv.FormatInt(after, 10)}
}

// retyped lists the features that both catalogs have, with another type or another window.
func retyped(before, after *entitlement.Catalog) (items []Item) {
	for _, name := range slices.Sorted(maps.Keys(before.Features)) {
		if next, kept := after.Features[name]; kept && next.Describe() != before.Features[name].Describe() {
			items = append(items, Item{Feature: name, Effect: Changes, Before: before.Features[name].Describe(), After: next.Describe()})
		}
	}
	return items
}
