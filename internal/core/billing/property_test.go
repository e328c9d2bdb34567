package billing_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// The generators draw from few values, so that ties and repeats are common.

var statusesOf = map[billing.Kind][]billing.Status{
	subscription:    {billing.PastDue, billing.Active, billing.Trialing, billing.Paused, billing.Ended, billing.NeverPaid},
	order:           {billing.Paid, billing.Refunded, billing.PartiallyRefunded, billing.Pending, billing.Void},
	billing.Refund:  {billing.Succeeded, billing.Pending, billing.Failed},
	billing.Dispute: {billing.Lost, billing.Open, billing.Won},
}

var anyKind = rapid.SampledFrom([]billing.Kind{subscription, order, billing.Refund, billing.Dispute})

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "value") }

func drawState(t *rapid.T, kind billing.Kind) billing.State {
	s := billing.State{Status: oneOf(t, statusesOf[kind]...), Money: price}
	if rapid.Bool().Draw(t, "plain") {
		return s
	}
	s.Final = oneOf(t, false, true)
	s.Items = oneOf(t, nil, seats(1).Items, seats(2).Items)
	s.Money.Amount = oneOf[int64](t, 1000, 500)
	for _, date := range []*time.Time{&s.PeriodStart, &s.PeriodEnd, &s.EndsAt, &s.PausesAt, &s.PastDueAt} {
		*date = oneOf(t, time.Time{}, day(2), day(3))
	}
	return s
}

func arrivalsOf(kind billing.Kind, trusts ...billing.Trust) *rapid.Generator[[]arrival] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) arrival {
		a := signed(oneOf(t, 1, 2, 3, 4), drawState(t, kind)).as(oneOf(t, trusts...)).naming(oneOf(t, "", "ann", "zoe"))
		a.copy.Facts.CustomerID = oneOf(t, "", "c", "d")
		a.copy.Facts.LastPaid = oneOf(t, time.Time{}, time.Time{}, day(2), day(3))
		a.copy.Facts.Billing = oneOf(t, "", billing.OneTime, billing.Recurring)
		a.copy.State = oneOf(t, a.copy.State, a.copy.State, a.copy.State, nil,
			&billing.State{Status: billing.Unknown, ProviderStatus: oneOf(t, "frozen", "held"), EndsAt: oneOf(t, time.Time{}, day(2))})
		return a
	}), 1, 10)
}

func anyArrivals(kind billing.Kind) *rapid.Generator[[]arrival] {
	return arrivalsOf(kind, billing.Signed, billing.Read, billing.Settled, billing.Overtaken)
}

// disordered repeats some of the items, and shuffles them all.
func disordered[T any](t *rapid.T, items []T) []T {
	repeats := rapid.SliceOfN(rapid.SampledFrom(items), 0, 5).Draw(t, "repeats")
	return rapid.Permutation(slices.Concat(items, repeats)).Draw(t, "order")
}

func TestOrderAndRepetitionOfSignedCopiesChangeNothing(t *testing.T) {
	for kind := range statusesOf {
		t.Run(string(kind), rapid.MakeCheck(func(t *rapid.T) {
			arrivals := arrivalsOf(kind, billing.Signed).Draw(t, "arrivals")
			want := merged(kind, arrivals...)
			for range 5 {
				got := merged(kind, disordered(t, arrivals)...)
				if diff := cmp.Diff(want, got); diff != "" || got.Contested() != want.Contested() {
					t.Fatalf("(-one order +another):\n%s", diff)
				}
			}
		}))
	}
}

func TestOrderAndRepetitionOfRefundsAndDisputesChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var shownCopies []shownCopy
		for _, ref := range []billing.Ref{{Kind: order, ID: "1"}, {Kind: billing.Refund, ID: "1"}, {Kind: billing.Refund, ID: "2"}, {Kind: billing.Dispute, ID: "1"}} {
			for _, a := range arrivalsOf(ref.Kind, billing.Signed).Draw(t, ref.String()) {
				shownCopies = append(shownCopies, shownCopy{ref, a})
			}
		}
		if diff := cmp.Diff(adjusted(shownCopies...), adjusted(disordered(t, shownCopies)...)); diff != "" {
			t.Fatalf("(-one order +another):\n%s", diff)
		}
	})
}

func TestVersionNeverFalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := merged(anyKind.Draw(t, "kind"))
		for _, a := range anyArrivals(o.Kind).Draw(t, "arrivals") {
			before := o.Version
			effect := o.Merge(a.copy, a.trust)
			if o.Version.Before(before) || effect.Changed() && o.Version.Before(a.copy.Version) {
				t.Fatalf("a %s copy of %s took the version from %s to %s", a.trust, a.copy.Version, before, o.Version)
			}
		}
	})
}

func TestSettledReadWinsAndNoRepeatUndoesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := anyKind.Draw(t, "kind")
		earlier := arrivalsOf(kind, billing.Signed, billing.Read).Draw(t, "earlier")
		truth := drawState(t, kind)
		o := merged(kind, append(slices.Clone(earlier), settled(oneOf(t, 1, 2, 3, 4, 5), truth))...)
		if !o.State.Equal(truth) || o.Contested() || o.UnknownStatus() != "" {
			t.Fatalf("after a settled read of %+v: %+v", truth, o)
		}
		for _, a := range disordered(t, earlier) {
			if o.Merge(a.copy, a.trust); !o.State.Equal(truth) || o.Contested() {
				t.Fatalf("a repeat of %+v undid the settled read: %+v", a.copy, o)
			}
		}
	})
}

func TestOnlyASettledReadStepsAnOrderDown(t *testing.T) {
	rung := map[billing.Status]int{billing.Paid: 1, billing.PartiallyRefunded: 2, billing.Refunded: 3}
	rapid.Check(t, func(t *rapid.T) {
		o := merged(order)
		for _, a := range anyArrivals(order).Draw(t, "arrivals") {
			before := o.State.Status
			if o.Merge(a.copy, a.trust); a.trust != billing.Settled && rung[o.State.Status] < rung[before] {
				t.Fatalf("a %s copy stepped from %s to %s", a.trust, before, o.State.Status)
			}
		}
	})
}

// reloaded returns an object as it comes back from the database.
func reloaded(t *rapid.T, o *billing.Object) *billing.Object {
	loaded := &billing.Object{Ref: o.Ref}
	row, err := json.Marshal(o)
	if err == nil {
		err = json.Unmarshal(row, loaded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// An object is stored between any two copies, so nothing that a merge needs may
// be missing from its JSON.
func TestStoringBetweenCopiesChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stored := merged(anyKind.Draw(t, "kind"))
		arrivals := anyArrivals(stored.Kind).Draw(t, "arrivals")
		for _, a := range arrivals {
			stored.Merge(a.copy, a.trust)
			stored = reloaded(t, stored)
		}
		if diff := cmp.Diff(merged(stored.Kind, arrivals...), stored); diff != "" {
			t.Fatalf("(-in memory +stored):\n%s", diff)
		}
	})
}
