package entitlement_test

import (
	"cmp"
	"flag"
	"log"
	"math"
	"os"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// TestMain fixes the seed of the property tests. RAPID_SEED or -rapid.seed
// explores others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func day(n int) time.Time { return time.Date(2026, time.January, n, 0, 0, 0, 0, time.UTC) }

type values = map[string]entitlement.Value

func catalog() *entitlement.Catalog {
	return &entitlement.Catalog{
		Features: map[string]entitlement.Feature{
			"pro": {}, "projects": {Limit: true}, "seats": {Limit: true}, "credits": {Limit: true, Sum: true},
		},
		Default: "free",
		Plans: map[string]entitlement.Plan{
			"free":    {Features: values{"projects": {Count: 3}, "credits": {Count: 10}}},
			"solo":    {Features: values{"pro": {}, "projects": {Count: 2}, "credits": {Count: 6}}},
			"team":    {Features: values{"pro": {Count: 1}, "projects": {Unlimited: true}, "seats": {Quantity: true}}},
			"pack":    {Features: values{"credits": {Quantity: true}}},
			"huge":    {Features: values{"credits": {Count: math.MaxInt64}}},
			"endless": {Features: values{"credits": {Unlimited: true}}},
		},
		Connections: map[string]entitlement.Connection{
			"shop": {Products: map[string]entitlement.Offer{
				"monthly":  {Plan: "team", Name: "monthly"},
				"yearly":   {Plan: "team", Name: "yearly"},
				"lifetime": {Plan: "team", Name: "once"},
				"pack":     {Plan: "pack", Name: "addon"},
			}},
			"other": {
				Rules:    billing.Rules{PastDueGrace: new(48 * time.Hour)},
				Products: map[string]entitlement.Offer{"monthly": {Plan: "solo", Name: "monthly"}},
			},
		},
	}
}

func item(product string, quantity int64) billing.Item {
	return billing.Item{Product: product, Quantity: quantity}
}

func purchase(kind billing.Kind, state billing.State, facts billing.Facts) entitlement.Purchase {
	o := &billing.Object{Ref: billing.Ref{Kind: kind, ID: "1"}}
	o.Merge(billing.Copy{Ref: o.Ref, Version: day(1), State: &state, Facts: facts}, billing.Signed)
	return entitlement.Purchase{Connection: "shop", Object: o}
}

func subscription(status billing.Status, items ...billing.Item) entitlement.Purchase {
	return purchase(billing.Subscription, billing.State{Status: status, Items: items}, billing.Facts{})
}

func endingOn(n int, items ...billing.Item) entitlement.Purchase {
	return purchase(billing.Subscription, billing.State{Status: billing.Active, EndsAt: day(n), Items: items}, billing.Facts{})
}

func order(status billing.Status, b billing.Billing, items ...billing.Item) entitlement.Purchase {
	return purchase(billing.Order, billing.State{Status: status, Items: items}, billing.Facts{Billing: b})
}

func through(connection string, p entitlement.Purchase) entitlement.Purchase {
	p.Connection = connection
	return p
}
