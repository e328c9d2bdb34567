package billing_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// drawItems returns a whole list, or one with the gap. A provider that can leave
// out a count sells one item at a time.
func drawItems(t *rapid.T, gap billing.Gap, whole bool) (items []billing.Item, lacks billing.Gap) {
	prices := oneOf(t, []string{"a"}, []string{"b"}, []string{"a", "b"}, []string{"b", "c"})
	if gap == billing.LacksQuantity {
		prices = prices[:1]
	}
	for _, id := range prices {
		items = append(items, billing.Item{Product: "team", Price: id, Quantity: oneOf[int64](t, 1, 2, 3)})
	}
	switch {
	case whole:
		return items, ""
	case gap == billing.LacksQuantity:
		items[0].Quantity = 1
		return items, gap
	}
	return items[:oneOf(t, 0, 1)], gap
}

func drawGapped(t *rapid.T, kind billing.Kind, gap billing.Gap, trusts ...billing.Trust) []arrival {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) arrival {
		s := billing.State{Status: oneOf(t, statusesOf[kind][:3]...)}
		s.Items, s.Lacks = drawItems(t, gap, oneOf(t, false, true))
		return signed(oneOf(t, 1, 2, 3), s).as(oneOf(t, trusts...))
	}), 1, 6).Draw(t, "arrivals")
}

func forEachGap(t *testing.T, property func(*rapid.T, billing.Kind, billing.Gap)) {
	for _, kind := range []billing.Kind{subscription, order} {
		for _, gap := range []billing.Gap{billing.LacksItems, billing.LacksQuantity} {
			t.Run(string(kind)+" lacking "+string(gap), rapid.MakeCheck(func(t *rapid.T) { property(t, kind, gap) }))
		}
	}
}

func TestOrderAndRepetitionOfCopiesWithGapsChangeNothing(t *testing.T) {
	forEachGap(t, func(t *rapid.T, kind billing.Kind, gap billing.Gap) {
		arrivals := drawGapped(t, kind, gap, billing.Signed)
		want := merged(kind, arrivals...)
		for range 10 {
			if diff := cmp.Diff(want, merged(kind, disordered(t, arrivals)...)); diff != "" {
				t.Fatalf("(-one order +another):\n%s", diff)
			}
		}
	})
}

func TestWhatTheNewestCopyLeavesOutComesFromTheNewestWholeOne(t *testing.T) {
	forEachGap(t, func(t *rapid.T, kind billing.Kind, gap billing.Gap) {
		copyOf := func(version int, whole bool) arrival {
			s := billing.State{Status: statusesOf[kind][0]}
			s.Items, s.Lacks = drawItems(t, gap, whole)
			return signed(version, s)
		}
		whole, newest := copyOf(2, true), copyOf(4, false)
		o := merged(kind, disordered(t, []arrival{copyOf(1, true), whole, copyOf(3, false), newest})...)

		want := slices.Clone(newest.copy.State.Items)
		for _, known := range whole.copy.State.Items {
			if gap == billing.LacksQuantity {
				want[0].Quantity = known.Quantity
			} else if !slices.ContainsFunc(want, func(i billing.Item) bool { return i.Price == known.Price }) {
				want = append(want, known)
			}
		}
		if diff := cmp.Diff(want, o.Items(), cmpopts.SortSlices(func(a, b billing.Item) bool { return a.Price < b.Price })); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}

func TestAFirstOrderCountsSeatsOnlyWhereItsSubscriptionNeverDid(t *testing.T) {
	const ordered = 7
	first := merged(order, signed(5, billing.State{Status: billing.Paid, Items: seats(ordered).Items}))
	rapid.Check(t, func(t *rapid.T) {
		arrivals := disordered(t, drawGapped(t, subscription, billing.LacksQuantity, billing.Signed))
		want := int64(ordered)
		if slices.ContainsFunc(arrivals, func(a arrival) bool { return a.copy.State.Lacks == "" }) {
			want = merged(subscription, arrivals...).Items()[0].Quantity
		}
		// The order speaks at every write from the one at which it is known.
		o, known := merged(subscription), rapid.IntRange(0, len(arrivals)-1).Draw(t, "known")
		for i, a := range arrivals {
			if o.Merge(a.copy, a.trust); i >= known {
				o.CountFrom(first)
			}
		}
		if got := o.Items()[0].Quantity; got != want {
			t.Fatalf("%d seats, want %d: %+v", got, want, o)
		}
	})
}

func TestStoringBetweenCopiesWithGapsChangesNothing(t *testing.T) {
	forEachGap(t, func(t *rapid.T, kind billing.Kind, gap billing.Gap) {
		arrivals, o := drawGapped(t, kind, gap, billing.Signed, billing.Read, billing.Settled, billing.Overtaken), merged(kind)
		for _, a := range arrivals {
			o.Merge(a.copy, a.trust)
			o = reloaded(t, o)
		}
		if diff := cmp.Diff(merged(kind, arrivals...).Items(), o.Items(), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-in memory +stored):\n%s", diff)
		}
	})
}

func TestNoRepeatWithAGapUndoesASettledRead(t *testing.T) {
	forEachGap(t, func(t *rapid.T, kind billing.Kind, gap billing.Gap) {
		earlier := drawGapped(t, kind, gap, billing.Signed, billing.Read)
		truth := billing.State{Status: oneOf(t, statusesOf[kind][:3]...)}
		truth.Items, _ = drawItems(t, gap, true)
		// One copy agrees with the read, as far as it goes.
		part := billing.State{Status: truth.Status, Items: slices.Clone(truth.Items[len(truth.Items)-1:]), Lacks: gap}
		if gap == billing.LacksQuantity {
			part.Items[0].Quantity = 1
		}
		earlier = append(earlier, signed(3, part))
		o := merged(kind, append(slices.Clone(earlier), settled(oneOf(t, 1, 2, 3), truth))...)
		for _, a := range slices.Concat(disordered(t, earlier), earlier) {
			if o.Merge(a.copy, a.trust); !o.Settled || o.State.Status != truth.Status || !slices.Equal(o.Items(), truth.Items) {
				t.Fatalf("a repeat of %+v undid the settled read of %+v: %+v", *a.copy.State, truth, o)
			}
		}
	})
}
