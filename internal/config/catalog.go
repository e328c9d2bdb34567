package config

import (
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Catalog returns the part of a checked Config that decides access. It holds no
// secrets and no nil maps, and equal settings give equal catalogs, so it can be
// stored and compared as JSON.
func Catalog(c Config) entitlement.Catalog {
	catalog := entitlement.Catalog{
		Features:    make(map[string]entitlement.Feature, len(c.Features)),
		Plans:       make(map[string]entitlement.Plan, len(c.Plans)),
		Connections: make(map[string]entitlement.Connection, len(c.Connections)),
	}
	catalog.Targets, catalog.Notices = targets(c.Pushes)
	for name, f := range c.Features {
		catalog.Features[name] = entitlement.Feature{Limit: f.Type != switchType, Sum: f.Combine == combineSum, Resets: entitlement.Period(f.Resets)}
	}
	for name, p := range c.Plans {
		features := make(map[string]entitlement.Value, len(p.Features))
		for feature, v := range p.Features {
			features[feature] = entitlement.Value{
				Count:     v.count,
				Unlimited: v.kind == unlimitedValue,
				Quantity:  v.kind == quantityValue,
			}
		}
		plan := entitlement.Plan{Features: features, Name: p.Name, Group: p.Group, AddOn: p.AddOn, Lasts: p.Lasts, License: p.License}
		if len(p.FeaturesLast) > 0 {
			plan.FeaturesLast = p.FeaturesLast
		}
		if p.Trial != nil {
			plan.Trial = entitlement.Trial(*p.Trial)
		}
		catalog.Plans[name] = plan
		catalog.MailsKeys = catalog.MailsKeys || p.License && c.Mail.From != ""
		if p.Default {
			catalog.Default = name
		}
	}
	for name, conn := range c.Connections {
		catalog.Connections[name] = entitlement.Connection{
			Provider: conn.Provider,
			Mode:     conn.Mode,
			Rules:    billing.Rules{PastDueGrace: conn.PastDueGrace, LapseAfter: conn.LapseAfter, TestSubjects: slices.Sorted(slices.Values(conn.TestSubjects))},
			Products: productsOf(c.Plans, name),
			Receipts: conn.Receipts,
		}
	}
	return catalog
}

func productsOf(plans map[string]Plan, connection string) map[string]entitlement.Offer {
	products := map[string]entitlement.Offer{}
	for plan, p := range plans {
		for offer, ids := range p.Products[connection] {
			for _, id := range ids {
				products[id] = entitlement.Offer{Plan: plan, Name: offer}
			}
		}
	}
	return products
}

// ProductFor returns the product to use for a made-up one-time order of a plan:
// that of its "once" offer if it has one, or else of its first offer by name.
func ProductFor(c Config, connection, plan string) (offer, productID string, ok bool) {
	offers := c.Plans[plan].Products[connection]
	for _, name := range append([]string{entitlement.OnceOffer}, sortedKeys(offers)...) {
		if ids := offers[name]; len(ids) > 0 {
			return name, ids[0], true
		}
	}
	return "", "", false
}
