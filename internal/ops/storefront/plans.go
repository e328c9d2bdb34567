// Package storefront answers what an application shows its buyers: the plans with their
// prices, and a subject's billing. It reads what is stored, and never calls a provider.
package storefront

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Storefront reads plans and billing.
type Storefront struct {
	// Shop says what a checkout would sell, and where.
	Shop   *checkout.Shop
	DB     *store.DB
	Ledger *ledger.Ledger
}

// Plans are those of the catalog in force.
type Plans struct {
	Items []Plan `json:"items" nullable:"false" doc:"Sorted by plan."`
}

// Plan is a plan as a pricing page needs it.
type Plan struct {
	Plan      string                 `json:"plan"`
	Name      string                 `json:"name" doc:"For people. The default is the plan itself."`
	Group     *string                `json:"group"`
	AddOn     bool                   `json:"addon"`
	Default   bool                   `json:"default" doc:"Marks the plan that every subject has at least."`
	Trial     *PlanTrial             `json:"trial" doc:"The trial that needs no card, or null."`
	LastsDays float64                `json:"lasts_days,omitempty" doc:"How long a one-time purchase gives the plan. Absent for no end."`
	Features  map[string]PlanFeature `json:"features" doc:"Every declared feature, given or not."`
	Offers    []Offer                `json:"offers" nullable:"false" doc:"Those of checkout_connection come first."`
}

// PlanTrial is a trial that a plan offers.
type PlanTrial struct {
	Plan     string  `json:"plan"`
	Days     float64 `json:"days"`
	Quantity int64   `json:"quantity"`
}

// PlanFeature is what a plan gives of one feature.
type PlanFeature struct {
	Granted   bool    `json:"granted"`
	Limit     *int64  `json:"limit,omitempty" doc:"At a quantity of 1. Absent for a switch, and when unlimited."`
	Unlimited bool    `json:"unlimited,omitempty"`
	PerUnit   bool    `json:"per_unit,omitempty" doc:"Marks a limit that is given for each of the quantity bought."`
	LastsDays float64 `json:"lasts_days,omitempty" doc:"How long a one-time purchase gives it. Absent where it lasts as long as the plan."`
}

// Offer is one way to buy a plan.
type Offer struct {
	Offer         string          `json:"offer"`
	Connection    string          `json:"connection"`
	StoreProduct  string          `json:"store_product,omitempty" doc:"At an app store: the id that the app buys it by."`
	Interval      *string         `json:"interval" doc:"day, week, month, year or once. Null where neither the provider nor the offer's name has told."`
	IntervalCount int             `json:"interval_count,omitempty" doc:"How many intervals make a period."`
	OnSale        bool            `json:"on_sale" doc:"False where the connection makes no checkouts, or the provider does not sell the product."`
	Prices        []pricing.Shown `json:"prices" nullable:"false" doc:"One for each currency, before discounts and any tax that is added. Empty where none is stored."`
	PricesAsOf    *time.Time      `json:"prices_as_of" doc:"When the provider was last heard on them, or null."`
	PricesError   string          `json:"prices_error,omitempty" doc:"Why they are missing or old. It is for the operator."`
}

// Plans returns every plan, with the stored prices of the products that a checkout would sell.
func (s Storefront) Plans(ctx context.Context) (Plans, error) {
	plans := Plans{Items: []Plan{}}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return plans, err
	}
	lists := map[string]store.PriceList{}
	for connection := range s.Shop.Providers {
		lists[connection], err = s.DB.PriceList(ctx, connection)
		if err != nil {
			return plans, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(revision.Plans)) {
		plan := showPlan(&revision.Catalog, name)
		plan.Offers = s.offers(&revision.Catalog, name, lists)
		plans.Items = append(plans.Items, plan)
	}
	return plans, nil
}

func showPlan(c *entitlement.Catalog, name string) Plan {
	p := c.Plans[name]
	shown := Plan{
		Plan: name, Name: cmp.Or(p.Name, name), Group: orNull(p.Group), AddOn: p.AddOn, Default: c.Default == name,
		Trial: trialOf(c, name), LastsDays: days(p.Lasts), Features: map[string]PlanFeature{},
	}
	for feature := range c.Features {
		e := c.Gives(entitlement.Holding{Plan: name, Quantity: 1}, feature)
		shown.Features[feature] = PlanFeature{
			Granted: e.Granted, Limit: e.Limit, Unlimited: e.Unlimited, LastsDays: days(p.FeaturesLast[feature]),
			PerUnit: e.Granted && e.Limit != nil && (p.AddOn || p.Features[feature].Quantity),
		}
	}
	return shown
}

func trialOf(c *entitlement.Catalog, plan string) *PlanTrial {
	t := c.Plans[plan].Trial
	if t.Length == 0 {
		return nil
	}
	return &PlanTrial{Plan: plan, Days: days(t.Length), Quantity: t.Quantity}
}

func (s Storefront) offers(c *entitlement.Catalog, plan string, lists map[string]store.PriceList) []Offer {
	var preferred, others, inApps []Offer
	products := s.Shop.Plans[plan].Products
	for _, connection := range slices.Sorted(maps.Keys(products)) {
		for _, name := range slices.Sorted(maps.Keys(products[connection])) {
			product := products[connection][name][0]
			switch {
			// During a deploy, the catalog in force may be another process's.
			case c.Connections[connection].Products[product].Plan != plan:
			case connection == s.Shop.Connection:
				preferred = append(preferred, s.offer(connection, name, product, lists[connection]))
			case s.Shop.Providers[connection].IsStore():
				o := s.offer(connection, name, product, lists[connection])
				o.StoreProduct = product
				inApps = append(inApps, o)
			default:
				others = append(others, s.offer(connection, name, product, lists[connection]))
			}
		}
	}
	return append([]Offer{}, slices.Concat(preferred, others, inApps)...)
}

func (s Storefront) offer(connection, name, product string, list store.PriceList) Offer {
	listed, asked := list.Products[product]
	interval := listed
	if listed.Interval == "" {
		interval.Interval, interval.Count = entitlement.PeriodOf(name)
	}
	o := Offer{
		Offer: name, Connection: connection, Interval: orNull(interval.Interval), IntervalCount: interval.Count,
		OnSale: s.Shop.Providers[connection].API().Seller != nil && (listed.OnSale || !asked),
		Prices: []pricing.Shown{}, PricesError: cmp.Or(list.Error, listed.Error),
	}
	for _, p := range listed.Prices {
		o.Prices = append(o.Prices, p.Show())
	}
	if asked {
		o.PricesAsOf = &list.ListedAt
	}
	return o
}

func days(d time.Duration) float64 { return d.Hours() / 24 }

func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}
