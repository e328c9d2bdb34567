package diff

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Effect says which way a difference goes, for the subject.
type Effect string

// The effects. Changes is neither better nor worse, as a renamed plan is.
const (
	Loses   Effect = "loses"
	Mixed   Effect = "mixed"
	Changes Effect = "changes"
	Gains   Effect = "gains"
)

// Effects lists them, the most urgent first.
func Effects() []Effect { return []Effect{Loses, Mixed, Changes, Gains} }

func (e Effect) and(other Effect) Effect {
	switch {
	case e == Changes || e == other:
		return other
	case other == Changes:
		return e
	}
	return Mixed
}

// Difference is all that differs for one subject.
type Difference struct {
	// Subject is empty for everyone whom Paidup has never seen.
	Subject string `json:"subject,omitempty"`
	Effect  Effect `json:"effect"`
	Items   []Item `json:"items"`
	// Line is the subject's first line in the table, or zero.
	Line int `json:"line,omitempty"`
	// Notes name causes that the items do not show.
	Notes []string `json:"notes,omitempty"`
}

// Item is one feature, or the plans, before and after.
type Item struct {
	// Feature is empty where the plans differ.
	Feature string `json:"feature,omitempty"`
	// Part is set where it is not the feature's value that is compared, but what the subject has taken or spent of it.
	Part   string `json:"part,omitempty"`
	Effect Effect `json:"effect"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Name says what an item compares.
func (i Item) Name() string {
	if i.Part != "" {
		return i.Feature + " (" + i.Part + ")"
	}
	return cmp.Or(i.Feature, "plan")
}

func effectOf(items []Item) Effect {
	effect := Changes
	for _, item := range items {
		effect = effect.and(item.Effect)
	}
	return effect
}

// compare returns what differs between two sets of entitlements, the plans first.
func compare(before, after entitlement.Entitlements) []Item {
	items := compareFeatures(before.Features, after.Features)
	if !slices.Equal(before.Plans, after.Plans) {
		items = slices.Insert(items, 0, plansItem(before.Plans, after.Plans, effectOf(items)))
	}
	return items
}

func plansItem(before, after []string, effect Effect) Item {
	return Item{Effect: effect, Before: planNames(before), After: planNames(after)}
}

func planNames(plans []string) string { return cmp.Or(strings.Join(plans, ", "), "none") }

// namesIn returns the keys of either map, in order.
func namesIn[T any](before, after map[string]T) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	return slices.Compact(names)
}

func compareFeatures(before, after map[string]entitlement.Entitlement) (items []Item) {
	for _, name := range namesIn(before, after) {
		// A feature that comes or goes makes no difference to those who do not hold it.
		if before[name].Granted || after[name].Granted {
			items = appendItem(items, name, valueIn(before, name).until(before[name].Until), valueIn(after, name).until(after[name].Until))
		}
	}
	return items
}

func appendItem(items []Item, feature string, before, after value) []Item {
	if before == after {
		return items
	}
	effect := Changes
	switch {
	case cmp.Or(cmp.Compare(after.rank, before.rank), cmp.Compare(after.end, before.end)) > 0:
		effect = Gains
	case after.rank < before.rank || after.end < before.end:
		effect = Loses
	}
	return append(items, Item{Feature: feature, Effect: effect, Before: before.text, After: after.text})
}

// value is how much of a feature is held: to show, and to compare.
type value struct {
	text string
	rank int64
	// end ranks one that is held for a time. It is below zero, which is no end.
	end int64
}

func (v value) until(end time.Time) value {
	if v.rank > 0 && !end.IsZero() {
		v.text, v.end = v.text+" until "+end.Format(time.DateOnly), math.MinInt64+end.Truncate(24*time.Hour).Unix()
	}
	return v
}

const unlimited = math.MaxInt64

func limitValue(n int64) value {
	if n == unlimited {
		return value{text: "unlimited", rank: n}
	}
	return value{text: strconv.FormatInt(n, 10), rank: n}
}

func valueIn(features map[string]entitlement.Entitlement, name string) value {
	switch f, declared := features[name]; {
	case !declared:
		return value{text: "undeclared", rank: 0}
	case f.Unlimited:
		return limitValue(unlimited)
	case f.Limit != nil:
		return limitValue(*f.Limit)
	case f.Granted:
		return value{text: "on", rank: 1}
	}
	return value{text: "off", rank: 0}
}
