package stripe

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type price struct {
	ID      string `json:"id"`
	Active  bool   `json:"active"`
	Product struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		Active  bool   `json:"active"`
		TaxCode link   `json:"tax_code"`
	} `json:"product"`
	Recurring recurrence `json:"recurring"`
	Currency  string     `json:"currency"`
	Scheme    string     `json:"billing_scheme"`
	// Rate is empty where there are tiers, or the buyer names the amount.
	Rate     string           `json:"unit_amount_decimal"`
	TierType pricing.TierType `json:"tiers_mode"`
	Tiers    []struct {
		UpTo int64  `json:"up_to"`
		Rate string `json:"unit_amount_decimal"`
		Flat int64  `json:"flat_amount"`
	} `json:"tiers"`
	Packages *struct{} `json:"transform_quantity"`
}

// Products are Stripe's prices. A list shows either the active ones or the others.
func (c *client) Products(ctx context.Context) (products []provider.Product, err error) {
	for _, active := range []string{"true", "false"} {
		r := look(prices, url.Values{"active": {active}, "expand[]": {"data.product", "data.tiers"}})
		r.Continues = active == "false"
		listed, err := provider.All[price](ctx, c.page, r)
		if err != nil {
			return nil, err
		}
		for _, p := range listed {
			product := p.product()
			if p.Product.TaxCode.ID == "" {
				product.Findings = c.tax.ofUncoded()
			}
			products = append(products, product)
		}
	}
	return products, nil
}

func (p price) product() provider.Product {
	product := provider.Product{ID: p.ID, Name: p.Product.Name, Group: p.Product.ID, Interval: provider.Interval{Count: p.Recurring.Count, Unit: p.Recurring.Interval}}
	if !p.Active || !p.Product.Active {
		product.NotOnSale = "archived"
	}
	product.Packaged = p.Packages != nil
	cost, err := p.cost()
	product.PriceErr = err
	if err == nil {
		product.Prices = []pricing.Price{cost}
	}
	return product
}

func (p price) cost() (cost pricing.Price, err error) {
	cost = pricing.Price{Currency: strings.ToUpper(p.Currency), Types: []string{p.Scheme}}
	cost.Variable = p.Recurring.metered() || p.Rate == "" && len(p.Tiers) == 0
	if cost.Variable {
		return cost, nil
	}
	cost.TierType, cost.Min, cost.Max = cmp.Or(p.TierType, pricing.Volume), 1, pricing.Unbounded
	if len(p.Tiers) == 0 {
		err = cost.AddTier(pricing.Unbounded, p.Rate, 0)
	}
	for i := 0; i < len(p.Tiers) && err == nil; i++ {
		t := p.Tiers[i]
		err = cost.AddTier(cmp.Or(t.UpTo, pricing.Unbounded), cmp.Or(t.Rate, "0"), t.Flat)
	}
	return cost, cmp.Or(err, cost.Check())
}
