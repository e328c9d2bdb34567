package polarfake

import "cmp"

// maxQuantity is the most seats or units that Polar sells at once.
const maxQuantity = 10_000

// A TierType says how tiers add up to a price.
type TierType string

const (
	// Volume prices every seat by the one tier that holds the count.
	Volume TierType = "volume"
	// Graduated prices each seat by the tier that it lies in.
	Graduated TierType = "graduated"
)

// A Tier is the price of one seat or unit, from Min to Max inclusive. Each tier
// starts where the one before it ends.
type Tier struct {
	// Max is zero for no limit, which only the last tier may have.
	Min, Max int
	Amount   int64
}

// A Price is a [Product]'s Amount or Tiers in one currency.
type Price struct {
	Currency string
	Amount   int64
	Tiers    []Tier
}

// prices starts with the one that is charged.
func (p *Product) prices() []Price {
	return append([]Price{p.charged()}, p.OtherPrices...)
}

func (p *Product) charged() Price { return Price{p.Currency, p.Amount, p.Tiers} }

func (p Price) tiers() []Tier {
	if len(p.Tiers) == 0 {
		return []Tier{{Min: 1, Amount: p.Amount}}
	}
	return p.Tiers
}

func (p Price) check(pricing Pricing) error {
	if pricing == Fixed && len(p.Tiers) > 0 {
		return refuse("a fixed price has no tiers; use PerSeat or PerUnit")
	}
	for i, t := range p.tiers() {
		switch {
		case t.Amount < 0:
			return refuse("a price cannot be negative")
		case t.Min < 1 || t.Max != 0 && t.Max < t.Min:
			return refuse("tier %d needs a Min of 1 or more, and a Max of zero or at least that", i+1)
		case i > 0 && (p.Tiers[i-1].Max == 0 || t.Min != p.Tiers[i-1].Max+1):
			return refuse("tier %d does not start where tier %d ends", i+1, i)
		}
	}
	return nil
}

// bounds returns the least and the most seats or units that can be bought.
func (p *product) bounds() (least, most int) {
	tiers := p.charged().tiers()
	return tiers[0].Min, cmp.Or(tiers[len(tiers)-1].Max, maxQuantity)
}

// price is what a quantity costs before tax. The first tier counts from one,
// whatever its minimum, and the last takes whatever is left.
func (p *product) price(quantity int) (total int64) {
	quantity = max(quantity, 1)
	tiers, priced := p.charged().tiers(), 0
	for len(tiers) > 1 && quantity > tiers[0].Max {
		if p.TierType == Graduated {
			total += tiers[0].Amount * int64(tiers[0].Max-priced)
			priced = tiers[0].Max
		}
		tiers = tiers[1:]
	}
	return total + tiers[0].Amount*int64(quantity-priced)
}
