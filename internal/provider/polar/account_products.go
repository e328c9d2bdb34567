package polar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

type listedProduct struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Interval      string `json:"recurring_interval"`
	IntervalCount int    `json:"recurring_interval_count"`
	Archived      bool   `json:"is_archived"`
	Visibility    string `json:"visibility"`
	// Prices are read apart, so that one odd product does not hide the others.
	Prices []json.RawMessage `json:"prices"`
}

func (c *client) Products(ctx context.Context) ([]provider.Product, error) {
	listed, err := listAll[listedProduct](ctx, c, provider.Request{Resource: "products", Path: "/v1/products/", Optional: true})
	var products []provider.Product
	for _, p := range listed {
		// A product made between two pages shifts another onto both.
		if !slices.ContainsFunc(products, func(seen provider.Product) bool { return seen.ID == p.ID }) {
			products = append(products, p.product())
		}
	}
	return products, err
}

func (l listedProduct) product() provider.Product {
	p := provider.Product{ID: l.ID, Name: l.Name, Public: cmp.Or(l.Visibility, "public") == "public"}
	if l.Interval != "" {
		p.Interval = provider.Interval{Count: max(l.IntervalCount, 1), Unit: l.Interval}
	}
	p.Prices, p.PriceErr = readPrices(l.Prices)
	switch {
	case l.Archived:
		p.NotOnSale = "archived"
	case l.Visibility == "draft":
		p.NotOnSale = "a draft"
	case len(p.Prices) == 0 && p.PriceErr == nil:
		p.NotOnSale = "without a price"
	}
	return p
}

// pricePart is one entry of a product's prices. Those of one currency add up.
type pricePart struct {
	Type     string `json:"amount_type"`
	Currency string `json:"price_currency"`
	Archived bool   `json:"is_archived"`
	Amount   int64  `json:"price_amount"`

	// SeatTiers is a seat price's shape up to API version 2026-10.
	SeatTiers *struct {
		Type  pricing.TierType `json:"seat_tier_type"`
		Tiers []struct {
			Min  int64 `json:"min_seats"`
			Max  int64 `json:"max_seats"`
			Rate int64 `json:"price_per_seat"`
		} `json:"tiers"`
	} `json:"seat_tiers"`

	// The rest is the shape of a unit price, and of later seat prices.
	Tiers struct {
		Type  pricing.TierType `json:"type"`
		Tiers []struct {
			Bound int64       `json:"bound"`
			Rate  json.Number `json:"unit_amount"`
		} `json:"tiers"`
	} `json:"tiers"`
	Min int64 `json:"minimum_units"`
	Max int64 `json:"maximum_units"`
}

func readPrices(parts []json.RawMessage) ([]pricing.Price, error) {
	var prices []pricing.Price
	for _, raw := range parts {
		var part pricePart
		if err := provider.Decode(raw, &part); err != nil {
			return nil, err
		}
		if part.Archived {
			continue
		}
		currency := strings.ToUpper(part.Currency)
		i := slices.IndexFunc(prices, func(p pricing.Price) bool { return p.Currency == currency })
		if i < 0 {
			i, prices = len(prices), append(prices, pricing.Price{Currency: currency})
		}
		if err := part.addTo(&prices[i]); err != nil {
			return nil, err
		}
	}
	return prices, nil
}

func (part pricePart) addTo(p *pricing.Price) error {
	p.Types = append(p.Types, part.Type)
	switch part.Type {
	case "fixed", "free":
		p.Fixed += part.Amount
	case "seat_based", "unit_based":
		return part.addTiers(p)
	default:
		p.Variable = true
	}
	return nil
}

func (part pricePart) addTiers(p *pricing.Price) error {
	if p.Counted() {
		return errors.New("it has two sets of tiers in one currency")
	}
	if seats := part.SeatTiers; seats != nil && len(seats.Tiers) > 0 {
		p.TierType, p.Min = seats.Type, seats.Tiers[0].Min
		for _, t := range seats.Tiers {
			p.Tiers = append(p.Tiers, pricing.Tier{UpTo: cmp.Or(t.Max, pricing.Unbounded), Rate: big.NewRat(t.Rate, 1)})
		}
	} else {
		p.TierType, p.Min = part.Tiers.Type, part.Min
		for _, t := range part.Tiers.Tiers {
			if err := p.AddTier(cmp.Or(t.Bound, pricing.Unbounded), t.Rate.String(), 0); err != nil {
				return err
			}
		}
	}
	if !p.Counted() {
		return fmt.Errorf("its %s price has no tiers", part.Type)
	}
	p.TierType, p.Min = cmp.Or(p.TierType, pricing.Volume), max(p.Min, 1)
	p.Max = min(cmp.Or(part.Max, pricing.Unbounded), p.Tiers[len(p.Tiers)-1].UpTo)
	return p.Check()
}
