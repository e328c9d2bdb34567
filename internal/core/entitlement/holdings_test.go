package entitlement_test

import (
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

type (
	purchases = []entitlement.Purchase
	holdings  = []entitlement.Holding
)

func holding(plan string, quantity int64) entitlement.Holding {
	return entitlement.Holding{Plan: plan, Quantity: quantity}
}

func TestWhatPurchasesHoldOnDayTen(t *testing.T) {
	monthly, yearly, lifetime := item("monthly", 10), item("yearly", 25), item("lifetime", 5)
	var never time.Time
	for _, tt := range []struct {
		name      string
		purchases purchases
		want      holdings
		until     time.Time
	}{
		{"an old subscription's end leaves the new one", purchases{subscription(billing.Ended, monthly), subscription(billing.Active, yearly)}, holdings{holding("team", 25)}, never},
		{"each item counts", purchases{subscription(billing.Active, monthly, item("unmapped", 1), item("pack", 3))}, holdings{holding("team", 10), holding("pack", 3)}, never},
		{"the earliest end comes next", purchases{endingOn(20, monthly), endingOn(30, yearly), subscription(billing.Active, monthly)}, holdings{holding("team", 10), holding("team", 25), holding("team", 10)}, day(20)},
		{"an end that has come", purchases{endingOn(10, monthly)}, nil, never},
		{"the end of an unmapped product changes nothing", purchases{endingOn(20, item("unmapped", 1))}, nil, never},

		{"a one-time order", purchases{order(billing.Paid, billing.OneTime, monthly)}, holdings{holding("team", 10)}, never},
		{"a refunded order", purchases{order(billing.Refunded, billing.OneTime, lifetime)}, nil, never},
		{"a subscription's own order", purchases{order(billing.Paid, billing.Recurring, monthly)}, nil, never},
		{"an order not known to be one-time", purchases{order(billing.Paid, "", monthly)}, nil, never},
		{"an order of a once offer", purchases{order(billing.Paid, "", lifetime)}, holdings{holding("team", 5)}, never},
		{"a subscription's order of a once offer", purchases{order(billing.Paid, billing.Recurring, lifetime)}, nil, never},

		{"products belong to a connection", purchases{through("other", subscription(billing.Active, monthly, yearly))}, holdings{holding("solo", 10)}, never},
		{"rules belong to a connection", purchases{through("other", subscription(billing.PastDue, monthly)), subscription(billing.PastDue, yearly)}, holdings{holding("team", 25)}, never},
		{"a dropped connection", purchases{through("gone", subscription(billing.Active, monthly))}, nil, never},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, until := heldBy(catalog(), tt.purchases, day(10))
			if !slices.Equal(got, tt.want) || !until.Equal(tt.until) {
				t.Errorf("got %v until %s, want %v until %s", got, until, tt.want, tt.until)
			}
		})
	}
}

func TestRefundsDisputesAndUnseenObjectsAreNoPurchases(t *testing.T) {
	oneTime := billing.Facts{Billing: billing.OneTime}
	for _, p := range (purchases{
		purchase(billing.Refund, billing.State{Status: billing.Succeeded}, oneTime),
		purchase(billing.Dispute, billing.State{Status: billing.Won}, oneTime),
		{Object: &billing.Object{Ref: billing.Ref{Kind: billing.Order}, Facts: oneTime}},
	}) {
		if catalog().Connections["shop"].IsPurchase(p.Object) {
			t.Errorf("%+v is a purchase", p.Object)
		}
	}
}

func TestItemsSplitIntoPlansAndUnmappedProducts(t *testing.T) {
	o := subscription(billing.Active, item("yearly", 1), item("typo", 1), item("pack", 1), item("monthly", 1)).Object
	shop := catalog().Connections["shop"]
	if plans, unmapped := shop.Plans(o), shop.Unmapped(o); !slices.Equal(plans, []string{"pack", "team"}) || !slices.Equal(unmapped, []string{"typo"}) {
		t.Errorf("plans %v, unmapped %v", plans, unmapped)
	}
}

func TestTheMainPlanIsNoAddOnWhereThereIsAnother(t *testing.T) {
	c := catalog()
	c.Plans["pack"] = entitlement.Plan{AddOn: true}
	for want, items := range map[string][]billing.Item{
		"team": {item("typo", 1), item("pack", 1), item("monthly", 1)},
		"pack": {item("typo", 1), item("pack", 1), {Product: "monthly", Empty: true}},
		"":     {item("typo", 1)},
	} {
		if got := c.MainPlan("shop", subscription(billing.Active, items...).Object); got != want {
			t.Errorf("the main plan of %v is %q, want %q", items, got, want)
		}
	}
}

func TestAGrantCountsExactlyWhereTheTallyHoldsIt(t *testing.T) {
	c, bought := catalog(), purchases{subscription(billing.Ended, item("monthly", 1))}
	for _, tt := range []struct {
		name        string
		plan        string
		trial, want bool
		until       time.Time
	}{
		{"a trial in another group", "solo", true, true, day(11)},
		{"a trial that has ended", "solo", true, false, day(10)},
		{"a trial of what was bought", "team", true, false, day(11)},
		{"a trial of a plan that is gone", "gone", true, false, day(11)},
		{"a grant of what was bought", "team", false, true, day(11)},
	} {
		g := entitlement.Grant{Holding: entitlement.Holding{Plan: tt.plan, Quantity: 1, Trial: tt.trial}, Until: tt.until}
		counts, held := c.Counts(g, bought, day(10)), len(c.Tally(bought, []entitlement.Grant{g}, day(10)).Sources) > 0
		if counts != tt.want || held != tt.want {
			t.Errorf("%s: counts %t and is held %t, want %t", tt.name, counts, held, tt.want)
		}
	}
}

func heldBy(c *entitlement.Catalog, ps purchases, now time.Time) (held []entitlement.Holding, until time.Time) {
	t := c.Tally(ps, nil, now)
	for _, s := range t.Sources {
		held = append(held, s.Holding)
	}
	return held, t.Until
}
