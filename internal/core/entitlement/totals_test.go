package entitlement_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

func counted(parts []entitlement.Part) (t entitlement.Totals) {
	for _, s := range parts {
		t.Replace(entitlement.Part{}, s)
	}
	return t
}

// Totals are stored and changed one purchase at a time, so any drift would be for good.
func TestTotalsStayWhatANewCountGives(t *testing.T) {
	inAnyOrder := cmpopts.SortSlices(func(a, b entitlement.Total) bool {
		return a.Plan < b.Plan || a.Plan == b.Plan && a.Quantity < b.Quantity
	})
	rapid.Check(t, func(t *rapid.T) {
		c, parts := drawCatalog(t), make([]entitlement.Part, 2*rapid.IntRange(1, 20).Draw(t, "purchases"))
		var kept entitlement.Totals
		for range 80 {
			// An id stays of one kind.
			p, id := anyPurchase.Draw(t, "purchase"), 2*rapid.IntRange(0, len(parts)/2-1).Draw(t, "id")
			if p.Object.Kind == billing.Order {
				id++
			}
			had := parts[id]
			p.ID = int64(id)
			parts[id] = c.Part(p, day(3))
			want := counted(parts)
			if !kept.Replace(had, parts[id]) {
				kept = counted(parts)
			}
			if diff := cmp.Diff(want.Held, kept.Held, inAnyOrder, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("-counted +kept:\n%s", diff)
			}
			for _, charged := range want.Charges {
				if len(kept.Charges) != len(want.Charges) || !slices.ContainsFunc(kept.Charges, func(k entitlement.Charged) bool { return cmp.Equal(k, charged) }) {
					t.Fatalf("the charges are %+v, want %+v", kept.Charges, want.Charges)
				}
			}
			if !want.Until.IsZero() && (kept.Until.IsZero() || kept.Until.After(want.Until)) {
				t.Fatalf("they are kept until %s, past the end at %s", kept.Until, want.Until)
			}
			for plan := range c.Plans {
				w, k := want.Paid[plan], kept.Paid[plan]
				if w.Count != k.Count || w.Renewing != k.Renewing || len(w.Named) == w.Count && !cmp.Equal(w.Named, k.Named) {
					t.Fatalf("%s is paid by %+v, want %+v", plan, k, w)
				}
			}
		}
	})
}

func TestTheSameHoldingManyTimes(t *testing.T) {
	for _, tt := range []struct {
		held    entitlement.Total
		feature string
		want    int64
	}{
		{entitlement.Total{Holding: holding("pack", 100), Times: 3000}, "credits", 300_000},
		{entitlement.Total{Holding: holding("huge", 1), Times: 2}, "credits", math.MaxInt64},
		{entitlement.Total{Holding: holding("team", 7), Times: 3000}, "seats", 7},
	} {
		got := catalog().Entitle(entitlement.Totals{Held: []entitlement.Total{tt.held}}).Features[tt.feature]
		if *got.Limit != tt.want {
			t.Errorf("%+v gives %d %s, want %d", tt.held, *got.Limit, tt.feature, tt.want)
		}
	}
}
