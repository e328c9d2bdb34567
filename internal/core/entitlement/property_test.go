package entitlement_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "value") }

func drawCount(t *rapid.T) int64 { return oneOf[int64](t, 1, 0, 2, 50, math.MaxInt64-1, math.MaxInt64) }

// drawCatalog keeps the products of the fixed catalog, and draws what its plans give.
func drawCatalog(t *rapid.T) *entitlement.Catalog {
	c := catalog()
	c.Default = oneOf(t, "free", "")
	for _, plan := range []string{"free", "solo", "team", "pack"} {
		c.Plans[plan].Features["pro"] = entitlement.Value{Count: oneOf[int64](t, 0, 1)}
		for _, limit := range []string{"seats", "credits"} {
			c.Plans[plan].Features[limit] = oneOf(t, entitlement.Value{Count: drawCount(t)}, entitlement.Value{Quantity: plan != "free"}, entitlement.Value{}, entitlement.Value{Unlimited: true})
		}
	}
	return c
}

var anyPurchase = rapid.Custom(func(t *rapid.T) entitlement.Purchase {
	bought := item(oneOf(t, "monthly", "pack", "lifetime", "unmapped"), drawCount(t))
	return through(oneOf(t, "shop", "other"), oneOf(t,
		subscription(oneOf(t, billing.Active, billing.PastDue, billing.Ended), bought),
		endingOn(oneOf(t, 2, 4, 6), bought),
		order(oneOf(t, billing.Paid, billing.Refunded), oneOf(t, billing.OneTime, billing.Recurring, ""), bought),
	))
})

var anyPurchases = rapid.SliceOfN(anyPurchase, 0, 8)

func resolve(c *entitlement.Catalog, ps purchases, now time.Time) (entitlement.Entitlements, time.Time) {
	held, until := heldBy(c, ps, now)
	return c.Resolve(held), until
}

func TestOrderOfPurchasesChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, ps := drawCatalog(t), anyPurchases.Draw(t, "purchases")
		want, wantUntil := resolve(c, ps, day(2))
		got, until := resolve(c, rapid.Permutation(ps).Draw(t, "order"), day(2))
		if diff := cmp.Diff(want, got); diff != "" || !until.Equal(wantUntil) {
			t.Fatalf("until %s or %s (-one order +another):\n%s", wantUntil, until, diff)
		}
	})
}

func TestAddedPurchaseNeverLowersAFeature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, ps := drawCatalog(t), anyPurchases.Draw(t, "purchases")
		for i := range ps {
			before, _ := resolve(c, ps[:i], day(2))
			after, _ := resolve(c, ps[:i+1], day(2))
			for name, had := range before.Features {
				if had.Granted && !after.Has(name) || had.Unlimited && !after.Features[name].Unlimited || had.Limit != nil && !after.Features[name].Allows(*had.Limit) {
					t.Fatalf("purchase %d lowered %s:\n%s", i, name, cmp.Diff(had, after.Features[name]))
				}
			}
		}
	})
}

// Entitlements are recorded and served until the moment that Holdings names, so
// that moment must be exact.
func TestClockChangesHoldingsExactlyWhenAnnounced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, ps := catalog(), anyPurchases.Draw(t, "purchases")
		held, until := heldBy(c, ps, day(oneOf(t, 1, 2, 3, 5)))
		unchangedAt := func(at time.Time) bool {
			then, _ := heldBy(c, ps, at)
			return slices.Equal(held, then)
		}
		if until.IsZero() && !unchangedAt(day(900)) || !until.IsZero() && (!unchangedAt(until.Add(-1)) || unchangedAt(until)) {
			t.Fatalf("%v does not last exactly until %s", held, until)
		}
	})
}
