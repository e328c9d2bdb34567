package pricing

import "strings"

// Shown is a price as an application sees it.
type Shown struct {
	Currency    string      `json:"currency" doc:"An ISO 4217 code in lower case."`
	Amount      *int64      `json:"amount,omitempty" doc:"In minor units. Absent where there are tiers, or where all of the price is variable."`
	PerUnit     bool        `json:"per_unit,omitempty" doc:"Marks an amount that is charged for each of the quantity bought."`
	Tiers       []ShownTier `json:"tiers,omitempty" nullable:"false"`
	TierType    string      `json:"tier_type,omitempty" enum:"volume,graduated" doc:"By volume, the tier reached prices every unit. Graduated, each tier prices its own."`
	BaseAmount  int64       `json:"base_amount,omitempty" doc:"Charged on top of the tiers, whatever the quantity."`
	MinQuantity int64       `json:"min_quantity,omitempty"`
	MaxQuantity int64       `json:"max_quantity,omitempty" doc:"Absent where there is no bound."`
	Variable    bool        `json:"variable,omitempty" doc:"Marks a further part that the buyer or a meter decides."`
}

// ShownTier starts where the one before it ends.
type ShownTier struct {
	UpTo       *int64  `json:"up_to" doc:"The last quantity of the tier, or null for no bound."`
	UnitAmount float64 `json:"unit_amount" doc:"In minor units, of which it may hold a fraction."`
	FlatAmount int64   `json:"flat_amount,omitempty" doc:"Charged once where the tier prices any of the quantity."`
}

// Show returns a price with an amount wherever one number says it all, and otherwise with tiers.
func (p Price) Show() Shown {
	s := Shown{Currency: strings.ToLower(p.Currency), Variable: p.Variable, MinQuantity: p.Min}
	if p.Max != Unbounded {
		s.MaxQuantity = p.Max
	}
	switch {
	case !p.Counted() && p.Variable && p.Fixed == 0:
	case !p.Counted():
		s.Amount = &p.Fixed
	case len(p.Tiers) == 1 && p.Fixed == 0 && p.Tiers[0].Flat == 0 && p.Tiers[0].Rate.IsInt() && p.Tiers[0].Rate.Num().IsInt64():
		s.Amount, s.PerUnit = new(p.Tiers[0].Rate.Num().Int64()), true
	default:
		s.TierType, s.BaseAmount = string(p.TierType), p.Fixed
		for _, t := range p.Tiers {
			tier := ShownTier{FlatAmount: t.Flat}
			tier.UnitAmount, _ = t.Rate.Float64()
			if t.UpTo != Unbounded {
				tier.UpTo = &t.UpTo
			}
			s.Tiers = append(s.Tiers, tier)
		}
	}
	return s
}
