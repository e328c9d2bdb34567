package polarfake

import (
	"cmp"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// stocked is when every product was made, as if the catalog were older than any endpoint.
var stocked = instant(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))

// counts shows a quantity under the name that goes with the product's pricing.
type counts struct {
	Seats *int64 `json:"seats"`
	Units *int64 `json:"units"`
}

func countsOf(item books.Item) counts {
	switch item.Pricing {
	case books.PerSeat:
		return counts{Seats: &item.Quantity}
	case books.PerUnit:
		return counts{Units: &item.Quantity}
	default:
		return counts{}
	}
}

func visibilityOf(p books.Product) string { return cmp.Or(string(p.Visibility), "private") }

// productSummary is a product as an order shows it.
type productSummary struct {
	ID                     string      `json:"id"`
	CreatedAt              instant     `json:"created_at"`
	ModifiedAt             null        `json:"modified_at"`
	Name                   string      `json:"name"`
	Description            null        `json:"description"`
	Visibility             string      `json:"visibility"`
	TrialInterval          null        `json:"trial_interval"`
	TrialIntervalCount     null        `json:"trial_interval_count"`
	RecurringInterval      *string     `json:"recurring_interval"`
	RecurringIntervalCount *int        `json:"recurring_interval_count"`
	MeterInterval          null        `json:"meter_interval"`
	MeterIntervalCount     null        `json:"meter_interval_count"`
	IsRecurring            bool        `json:"is_recurring"`
	IsArchived             bool        `json:"is_archived"`
	OrganizationID         string      `json:"organization_id"`
	Metadata               emptyObject `json:"metadata"`
}

func summaryOfProduct(p books.Product) productSummary {
	interval, count := p.Interval()
	return productSummary{
		ID: p.ID, CreatedAt: stocked, Name: p.Name, Visibility: visibilityOf(p), IsArchived: p.Archived, OrganizationID: organizationID,
		IsRecurring: p.Months > 0, RecurringInterval: books.OrNull(interval), RecurringIntervalCount: books.OrNull(count),
	}
}

type productBody struct {
	productSummary
	Prices               []priceBody `json:"prices"`
	Benefits             emptyList   `json:"benefits"`
	Medias               emptyList   `json:"medias"`
	AttachedCustomFields emptyList   `json:"attached_custom_fields"`
}

func (v view) productOf(p books.Product) productBody {
	return productBody{productSummary: summaryOfProduct(p), Prices: v.pricesOf(p)}
}

type priceBody struct {
	stamps
	Source        string `json:"source"`
	AmountType    string `json:"amount_type"`
	PriceCurrency string `json:"price_currency"`
	TaxBehavior   null   `json:"tax_behavior"`
	IsArchived    bool   `json:"is_archived"`
	ProductID     string `json:"product_id"`

	// One of these, by AmountType.
	PriceAmount *int64     `json:"price_amount,omitempty"`
	SeatTiers   *seatTiers `json:"seat_tiers,omitempty"`
	*unitPrice
}

type seatTiers struct {
	Type         string     `json:"seat_tier_type"`
	Tiers        []seatTier `json:"tiers"`
	MinimumSeats int64      `json:"minimum_seats"`
	MaximumSeats *int64     `json:"maximum_seats"`
}

type seatTier struct {
	MinSeats     int64  `json:"min_seats"`
	MaxSeats     *int64 `json:"max_seats"`
	PricePerSeat int64  `json:"price_per_seat"`
}

// unitPrice is also the shape of a seat price, from 2027-01 on.
type unitPrice struct {
	Tiers struct {
		Type  string     `json:"type"`
		Tiers []unitTier `json:"tiers"`
	} `json:"tiers"`
	MinimumUnits int64  `json:"minimum_units"`
	MaximumUnits *int64 `json:"maximum_units"`
}

type unitTier struct {
	Bound      *int64 `json:"bound"`
	UnitAmount string `json:"unit_amount"`
}

var amountTypes = map[books.Pricing]string{books.Flat: "fixed", books.PerSeat: "seat_based", books.PerUnit: "unit_based"}

func priceID(p books.Product, currency string) string { return uuidOf(currency, p.ID) }

func (v view) pricesOf(p books.Product) (bodies []priceBody) {
	tierType := "volume"
	if p.Graduated {
		tierType = "graduated"
	}
	for _, price := range p.Prices() {
		body := priceBody{
			stamps: stamps{ID: priceID(p, price.Currency), CreatedAt: stocked},
			Source: "catalog", AmountType: amountTypes[p.Pricing], PriceCurrency: price.Currency, ProductID: p.ID,
		}
		tiers := price.AsTiers()
		least, most := tiers[0].Min, books.OrNull(tiers[len(tiers)-1].Max)
		switch {
		case p.Pricing == books.Flat:
			body.PriceAmount = &price.Amount
		case p.Pricing == books.PerSeat && v.old():
			body.SeatTiers = &seatTiers{Type: tierType, MinimumSeats: least, MaximumSeats: most}
			for _, t := range tiers {
				body.SeatTiers.Tiers = append(body.SeatTiers.Tiers, seatTier{t.Min, books.OrNull(t.Max), t.Amount})
			}
		default:
			body.unitPrice = &unitPrice{MinimumUnits: least, MaximumUnits: most}
			body.Tiers.Type = tierType
			for _, t := range tiers {
				body.Tiers.Tiers = append(body.Tiers.Tiers, unitTier{books.OrNull(t.Max), strconv.FormatInt(t.Amount, 10)})
			}
		}
		bodies = append(bodies, body)
	}
	return bodies
}
