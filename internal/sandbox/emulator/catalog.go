package emulator

import (
	"maps"
	"slices"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// A catalog holds no prices, so these are made up: a month's, in US cents.
const flatPrice = 20_00

var seatPrices = []books.Tier{{Min: 1, Max: 10, Amount: 10_00}, {Min: 11, Max: 100, Amount: 8_00}, {Min: 101, Amount: 6_00}}

// productsOf returns a product for every id that the catalog maps on a connection.
func productsOf(cfg config.Config, connection string, setup books.Setup) []books.Product {
	products := []books.Product{}
	for _, name := range slices.Sorted(maps.Keys(cfg.Plans)) {
		plan := cfg.Plans[name]
		perSeat := !setup.IsStore() && slices.Contains(slices.Collect(maps.Values(plan.Features)), config.Quantity())
		offers := plan.Products[connection]
		for _, offer := range slices.Sorted(maps.Keys(offers)) {
			for i, id := range offers[offer] {
				p := priced(offer, perSeat, plan.AddOn, setup.Tiers)
				if setup.IsStore() && p.Months == 0 {
					p.Consumable, p.NonRenewing = plan.AddOn, plan.Lasts > 0
				}
				// Only an offer's first id is sold.
				p.ID, p.Name, p.Archived = id, name+", "+offer, i > 0
				products = append(products, p)
			}
		}
	}
	return products
}

func priced(offer string, perSeat, addOn, tiered bool) books.Product {
	p, months := books.Product{Months: 1}, int64(1)
	switch offer {
	case "yearly":
		p.Months, months = 12, 10
	case entitlement.OnceOffer:
		p.Months = 0
		// A plan is bought for life, and a pack is used up.
		if !addOn {
			months = 20
		}
	}
	if !perSeat {
		p.Amount = flatPrice * months
		return p
	}
	p.Pricing, p.Amount, p.Graduated = books.PerSeat, seatPrices[0].Amount*months, tiered
	for i := 0; i < len(seatPrices) && tiered; i++ {
		p.Tiers = append(p.Tiers, seatPrices[i])
		p.Tiers[i].Amount *= months
	}
	return p
}
