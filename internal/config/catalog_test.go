package config_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

const twoConnections = polar + `past_due_grace = "14d"
lapse_after = "7d"
[connections.old]
provider = "stripe"
mode = "sandbox"
webhook_secrets = "s"
[features]
pro = { type = "switch" }
seats = { type = "limit", combine = "sum" }
projects = { type = "limit" }
[plans.free]
default = true
features = { pro = false, projects = 3 }
[plans.team]
features = { pro = true, seats = "quantity", projects = "unlimited" }
products.polar = { yearly = "y", monthly = ["m", "retired"] }
[plans.empty]
products.old = { annual = "a", once = "m" }
`

func TestCatalogHoldsWhatDecidesAccess(t *testing.T) {
	want := entitlement.Catalog{
		Default:  "free",
		Features: map[string]entitlement.Feature{"pro": {}, "seats": {Limit: true, Sum: true}, "projects": {Limit: true}},
		Plans: map[string]entitlement.Plan{
			"free":  {Features: map[string]entitlement.Value{"pro": {}, "projects": {Count: 3}}},
			"team":  {Features: map[string]entitlement.Value{"pro": {Count: 1}, "seats": {Quantity: true}, "projects": {Unlimited: true}}},
			"empty": {Features: map[string]entitlement.Value{}},
		},
		Connections: map[string]entitlement.Connection{
			"polar": {
				Provider: "polar", Mode: "sandbox",
				Rules: billing.Rules{PastDueGrace: new(14 * day), LapseAfter: new(7 * day)},
				Products: map[string]entitlement.Offer{
					"y": {Plan: "team", Name: "yearly"}, "m": {Plan: "team", Name: "monthly"}, "retired": {Plan: "team", Name: "monthly"},
				},
			},
			"old": {Provider: "stripe", Mode: "sandbox", Products: map[string]entitlement.Offer{
				"a": {Plan: "empty", Name: "annual"}, "m": {Plan: "empty", Name: "once"},
			}},
		},
	}
	if diff := cmp.Diff(want, config.Catalog(mustLoad(t, twoConnections))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCatalogHasNoNilMaps(t *testing.T) {
	empty := config.Catalog(mustLoad(t, ""))
	unsold := config.Catalog(mustLoad(t, polar)).Connections["polar"]
	if empty.Features == nil || empty.Plans == nil || empty.Connections == nil || unsold.Products == nil {
		t.Errorf("a map is nil in %#v or %#v", empty, unsold)
	}
}

func TestProductForPrefersTheOneTimeOffer(t *testing.T) {
	c := mustLoad(t, twoConnections)
	for _, tt := range []struct{ connection, plan, offer, id string }{
		{"old", "empty", "once", "m"},
		{"polar", "team", "monthly", "m"},
		{"old", "team", "", ""},
		{"polar", "unknown", "", ""},
	} {
		offer, id, ok := config.ProductFor(c, tt.connection, tt.plan)
		if offer != tt.offer || id != tt.id || ok != (tt.id != "") {
			t.Errorf("%+v: got %q, %q, %t", tt, offer, id, ok)
		}
	}
}
