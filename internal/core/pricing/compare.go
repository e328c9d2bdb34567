package pricing

import (
	"math/big"
	"sort"
)

// Cheaper returns the quantity above the given one that costs least, if it costs
// less. Of several that cost the same it returns the smallest.
func (p Price) Cheaper(quantity int64) (larger int64, ok bool) {
	least := p.Total(quantity)
	// Within a tier the total never falls, so only a tier's start can be cheaper.
	for s := range p.Rates(Span{quantity, p.Max}) {
		if total := p.Total(s.From); total.Cmp(least) < 0 {
			least, larger, ok = total, s.From, true
		}
	}
	return larger, ok
}

// Inversion is a span of quantities that all cost more than a larger one.
type Inversion struct {
	Span
	Cheaper int64
}

// Inversions returns every quantity on sale that has a Cheaper one, as at most
// one span for each tier.
func (p Price) Inversions() []Inversion {
	var found []Inversion
	for s := range p.Rates(p.OnSale()) {
		larger, ok := p.Cheaper(s.To)
		if !ok {
			continue
		}
		limit := p.Total(larger)
		s.From += int64(sort.Search(int(s.To-s.From), func(i int) bool { return p.Total(s.From+int64(i)).Cmp(limit) > 0 }))
		found = append(found, Inversion{s, larger})
	}
	return found
}

// Discount is the share of twelve monthly rates that the yearly rate saves.
type Discount struct {
	Span
	Share *big.Rat
}

// YearlyDiscounts compares two prices wherever both are on sale and the monthly
// rate is not zero. Their tiers need not have the same bounds.
func YearlyDiscounts(monthly, yearly Price) []Discount {
	var discounts []Discount
	for both, perMonth := range monthly.Rates(Span{max(monthly.Min, yearly.Min), min(monthly.Max, yearly.Max)}) {
		if perMonth.Rate.Sign() == 0 {
			continue
		}
		for s, perYear := range yearly.Rates(both) {
			paid := new(big.Rat).Quo(perYear.Rate, times(perMonth.Rate, 12))
			discounts = append(discounts, Discount{s, paid.Sub(big.NewRat(1, 1), paid)})
		}
	}
	return discounts
}
