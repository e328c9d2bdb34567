package paddle

import (
	"context"
	"math/big"
	"net/url"

	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type price struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Cycle   cycle  `json:"billing_cycle"`
	Product struct {
		ID     string `json:"id"`
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"product"`
	Unit struct {
		Amount   int64  `json:"amount,string"`
		Currency string `json:"currency_code"`
	} `json:"unit_price"`
	Quantity struct {
		Min int64 `json:"minimum"`
		Max int64 `json:"maximum"`
	} `json:"quantity"`
}

// Products are Paddle's prices.
func (c *client) Products(ctx context.Context) (products []provider.Product, err error) {
	listed, err := provider.All[price](ctx, c.page, look("prices", url.Values{"include": {"product"}, "status": {"active,archived"}}))
	for _, p := range listed {
		cost := pricing.Price{Currency: p.Unit.Currency, Types: []string{"fixed"}, Fixed: p.Unit.Amount}
		if p.Quantity.Max > 1 {
			cost = pricing.Price{
				Currency: p.Unit.Currency, Types: []string{"per_unit"}, TierType: pricing.Volume, Min: max(1, p.Quantity.Min), Max: p.Quantity.Max,
				Tiers: []pricing.Tier{{UpTo: p.Quantity.Max, Rate: big.NewRat(p.Unit.Amount, 1)}},
			}
		}
		product := provider.Product{
			ID: p.ID, Name: p.Product.Name, Group: p.Product.ID, Interval: provider.Interval{Count: p.Cycle.Frequency, Unit: p.Cycle.Interval},
			Prices: []pricing.Price{cost},
		}
		if p.Status != "active" || p.Product.Status != "active" {
			product.NotOnSale = "archived"
		}
		products = append(products, product)
	}
	return products, err
}
