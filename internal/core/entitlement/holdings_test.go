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

func heldBy(c *entitlement.Catalog, ps purchases, now time.Time) (held []entitlement.Holding, until time.Time) {
	t := c.Tally(ps, nil, now)
	for _, s := range t.Sources {
		held = append(held, s.Holding)
	}
	return held, t.Until
}
