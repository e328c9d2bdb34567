package emulator

import (
	"maps"
	"slices"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// A catalog holds no prices, so these are made up: a month's, in US cents.
const fixedPrice = 20_00

var seatPrices = []polarfake.Tier{{Min: 1, Max: 10, Amount: 10_00}, {Min: 11, Max: 100, Amount: 8_00}, {Min: 101, Amount: 6_00}}

// productsOf returns a product for every id that the catalog maps on a connection.
func productsOf(cfg config.Config, connection string) (products []polarfake.Product) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Plans)) {
		plan := cfg.Plans[name]
		perSeat := slices.Contains(slices.Collect(maps.Values(plan.Features)), config.Quantity())
		offers := plan.Products[connection]
		for _, offer := range slices.Sorted(maps.Keys(offers)) {
			for i, id := range offers[offer] {
				p := priced(offer, perSeat)
				// Only an offer's first id is sold.
				p.ID, p.Name, p.Archived = id, name+", "+offer, i > 0
				products = append(products, p)
			}
		}
	}
	return products
}

func priced(offer string, perSeat bool) polarfake.Product {
	p, months := polarfake.Product{Interval: polarfake.Monthly}, int64(1)
	switch offer {
	case "yearly":
		p.Interval, months = polarfake.Yearly, 10
	case entitlement.OnceOffer:
		p.Interval, months = polarfake.OneTime, 20
	}
	if !perSeat {
		p.Amount = fixedPrice * months
		return p
	}
	p.Pricing, p.TierType = polarfake.PerSeat, polarfake.Graduated
	for _, tier := range seatPrices {
		tier.Amount *= months
		p.Tiers = append(p.Tiers, tier)
	}
	return p
}
