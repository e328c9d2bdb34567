// Package pricing writes amounts for people to read, and does the arithmetic of tiered
// prices, before discounts and tax. It is pure, and never rounds: amounts are rational numbers of a
// currency's smallest unit.
package pricing

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/big"
	"regexp"
)

// TierType is how tiers apply to a quantity.
type TierType string

const (
	// Volume prices the whole quantity at the rate of the tier that holds it.
	Volume TierType = "volume"
	// Graduated prices each part of the quantity in its own tier.
	Graduated TierType = "graduated"
)

// Unbounded is the upper bound of a tier or a price that has none.
const Unbounded = math.MaxInt64

// Tier starts where the one before it ends. The first starts at 1, even where
// the price has a higher minimum.
type Tier struct {
	UpTo int64    `json:"up_to"`
	Rate *big.Rat `json:"rate"`
	// Flat is charged once where the tier prices any of the quantity.
	Flat int64 `json:"flat,omitempty"`
}

// Price is what a product costs in one currency. Its JSON form is a storage format.
type Price struct {
	// Currency is an ISO 4217 code in upper case.
	Currency string `json:"currency"`
	// Types are the provider's own names for the parts of the price.
	Types []string `json:"-"`
	// Fixed is charged whatever the quantity.
	Fixed int64 `json:"fixed,omitempty"`
	// Variable marks a further part that the buyer or a meter decides.
	Variable bool `json:"variable,omitempty"`

	// The rest is set only where seats or units are counted.
	TierType TierType `json:"tier_type,omitempty"`
	Tiers    []Tier   `json:"tiers,omitempty"`
	Min      int64    `json:"min,omitempty"`
	Max      int64    `json:"max,omitempty"`
}

// Counted reports whether the price depends on a number of seats or units.
func (p Price) Counted() bool { return len(p.Tiers) > 0 }

// shortDecimal keeps an absurd rate from becoming an enormous number.
var shortDecimal = regexp.MustCompile(`^\d{1,20}(\.\d{1,30})?([eE][+-]?\d{1,2})?$`)

// AddTier adds a tier whose rate is written as a decimal.
func (p *Price) AddTier(upTo int64, decimal string, flat int64) error {
	if !shortDecimal.MatchString(decimal) {
		return errors.New("a tier's rate is not a plain decimal")
	}
	rate, _ := new(big.Rat).SetString(decimal)
	p.Tiers = append(p.Tiers, Tier{UpTo: upTo, Rate: rate, Flat: flat})
	return nil
}

// Check refuses tiers that the other methods cannot work with.
func (p Price) Check() error {
	if p.TierType != Volume && p.TierType != Graduated {
		return fmt.Errorf("the tier type %q is unknown", p.TierType)
	}
	var bound int64
	for _, t := range p.Tiers {
		if t.UpTo <= bound || t.Rate.Sign() < 0 || t.Flat < 0 {
			return errors.New("the tiers are out of order, or a rate is negative")
		}
		bound = t.UpTo
	}
	if p.Min < 1 || p.Min > p.Max || p.Max > bound {
		return errors.New("the tiers do not cover the quantities on sale")
	}
	return nil
}

// Span is the quantities from one to another, both included.
type Span struct{ From, To int64 }

func (s Span) String() string {
	switch s.To {
	case Unbounded:
		return fmt.Sprintf("%d or more", s.From)
	case s.From:
		return fmt.Sprint(s.From)
	}
	return fmt.Sprintf("%d to %d", s.From, s.To)
}

// OnSale returns the quantities that can be bought.
func (p Price) OnSale() Span { return Span{p.Min, p.Max} }

// Rates yields each tier with the part of within that the tier holds,
// and skips the tiers that hold none of it.
func (p Price) Rates(within Span) iter.Seq2[Span, Tier] {
	return func(yield func(Span, Tier) bool) {
		var below int64
		for _, t := range p.Tiers {
			s := Span{max(below+1, within.From), min(t.UpTo, within.To)}
			if s.From <= s.To && !yield(s, t) {
				return
			}
			below = t.UpTo
		}
	}
}

// Line is the part of a quantity that has one rate.
type Line struct {
	Span
	Tier
	Amount *big.Rat
}

// Lines prices a quantity that is on sale, tier by tier.
func (p Price) Lines(quantity int64) []Line {
	var lines []Line
	for s, t := range p.Rates(Span{1, quantity}) {
		if p.TierType == Volume {
			// Only the last tier reached counts, and it takes everything.
			lines, s.From = nil, 1
		}
		amount := times(t.Rate, s.To-s.From+1)
		lines = append(lines, Line{s, t, amount.Add(amount, big.NewRat(t.Flat, 1))})
	}
	return lines
}

// Total is the sum of the Lines and the fixed part.
func (p Price) Total(quantity int64) *big.Rat {
	total := big.NewRat(p.Fixed, 1)
	for _, line := range p.Lines(quantity) {
		total.Add(total, line.Amount)
	}
	return total
}

// Blended is the Total for each seat or unit.
func (p Price) Blended(quantity int64) *big.Rat {
	return new(big.Rat).Quo(p.Total(quantity), big.NewRat(quantity, 1))
}

// As returns the same tiers applied in another way.
func (p Price) As(t TierType) Price {
	p.TierType = t
	return p
}

func times(r *big.Rat, n int64) *big.Rat { return new(big.Rat).Mul(r, big.NewRat(n, 1)) }
