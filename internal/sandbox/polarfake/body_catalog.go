package polarfake

import "strconv"

// stamps starts nearly every body.
type stamps struct {
	ID         id      `json:"id"`
	CreatedAt  instant `json:"created_at"`
	ModifiedAt instant `json:"modified_at"`
}

func (r *row[T]) stamps() stamps { return stamps{r.id, r.createdAt, r.modifiedAt} }

// counts shows a quantity under the name that goes with the product's pricing.
type counts struct {
	Seats *int `json:"seats"`
	Units *int `json:"units"`
}

func (p *product) counts(quantity int) counts {
	if p.Pricing == PerUnit {
		return counts{Units: orNull(quantity)}
	}
	return counts{Seats: orNull(quantity)}
}

// productSummary is a product as an order shows it.
type productSummary struct {
	ID                     string      `json:"id"`
	CreatedAt              instant     `json:"created_at"`
	ModifiedAt             null        `json:"modified_at"`
	Name                   string      `json:"name"`
	Description            null        `json:"description"`
	Visibility             Visibility  `json:"visibility"`
	TrialInterval          null        `json:"trial_interval"`
	TrialIntervalCount     null        `json:"trial_interval_count"`
	RecurringInterval      *Interval   `json:"recurring_interval"`
	RecurringIntervalCount *int        `json:"recurring_interval_count"`
	MeterInterval          null        `json:"meter_interval"`
	MeterIntervalCount     null        `json:"meter_interval_count"`
	IsRecurring            bool        `json:"is_recurring"`
	IsArchived             bool        `json:"is_archived"`
	OrganizationID         id          `json:"organization_id"`
	Metadata               emptyObject `json:"metadata"`
}

func (f *Fake) productSummary(p *product) productSummary {
	body := productSummary{
		ID: p.ID, CreatedAt: p.createdAt, Name: p.Name, Visibility: p.Visibility, IsArchived: p.Archived, OrganizationID: f.organizationID,
	}
	if p.Interval != OneTime {
		body.IsRecurring, body.RecurringInterval, body.RecurringIntervalCount = true, &p.Interval, new(1)
	}
	return body
}

type productBody struct {
	productSummary
	Prices               []priceBody `json:"prices"`
	Benefits             emptyList   `json:"benefits"`
	Medias               emptyList   `json:"medias"`
	AttachedCustomFields emptyList   `json:"attached_custom_fields"`
}

func (f *Fake) productBody(p *product) productBody {
	return productBody{productSummary: f.productSummary(p), Prices: p.priceBodies(f.oldShapes)}
}

type priceBody struct {
	stamps
	Source        string  `json:"source"`
	AmountType    Pricing `json:"amount_type"`
	PriceCurrency string  `json:"price_currency"`
	TaxBehavior   null    `json:"tax_behavior"`
	IsArchived    bool    `json:"is_archived"`
	ProductID     string  `json:"product_id"`

	// One of these, by AmountType.
	PriceAmount *int64     `json:"price_amount,omitempty"`
	SeatTiers   *seatTiers `json:"seat_tiers,omitempty"`
	*unitPrice
}

type seatTiers struct {
	Type         TierType   `json:"seat_tier_type"`
	Tiers        []seatTier `json:"tiers"`
	MinimumSeats int        `json:"minimum_seats"`
	MaximumSeats *int       `json:"maximum_seats"`
}

type seatTier struct {
	MinSeats     int   `json:"min_seats"`
	MaxSeats     *int  `json:"max_seats"`
	PricePerSeat int64 `json:"price_per_seat"`
}

// unitPrice is also the shape of a seat price, from 2027-01 on.
type unitPrice struct {
	Tiers struct {
		Type  TierType   `json:"type"`
		Tiers []unitTier `json:"tiers"`
	} `json:"tiers"`
	MinimumUnits int  `json:"minimum_units"`
	MaximumUnits *int `json:"maximum_units"`
}

type unitTier struct {
	Bound      *int   `json:"bound"`
	UnitAmount string `json:"unit_amount"`
}

func (p *product) priceBodies(oldShapes bool) (bodies []priceBody) {
	for i, price := range p.prices() {
		body := priceBody{
			stamps: stamps{ID: p.priceID.derive(byte(i)), CreatedAt: p.createdAt},
			Source: "catalog", AmountType: p.Pricing, PriceCurrency: price.Currency, ProductID: p.ID,
		}
		tiers := price.tiers()
		least, most := tiers[0].Min, orNull(tiers[len(tiers)-1].Max)
		switch {
		case p.Pricing == Fixed:
			body.PriceAmount = &price.Amount
		case p.Pricing == PerSeat && oldShapes:
			body.SeatTiers = &seatTiers{Type: p.TierType, MinimumSeats: least, MaximumSeats: most}
			for _, t := range tiers {
				body.SeatTiers.Tiers = append(body.SeatTiers.Tiers, seatTier{t.Min, orNull(t.Max), t.Amount})
			}
		default:
			body.unitPrice = &unitPrice{MinimumUnits: least, MaximumUnits: most}
			body.Tiers.Type = p.TierType
			for _, t := range tiers {
				body.Tiers.Tiers = append(body.Tiers.Tiers, unitTier{orNull(t.Max), strconv.FormatInt(t.Amount, 10)})
			}
		}
		bodies = append(bodies, body)
	}
	return bodies
}
