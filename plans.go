package paidup

import (
	"context"
	"encoding/json"
	"time"
)

// ListedPlan is a plan as a pricing page needs it. Its JSON is that of the HTTP API.
type ListedPlan struct {
	Plan string `json:"plan"`
	// Name is for people. The default is Plan.
	Name    string  `json:"name"`
	Group   *string `json:"group"`
	AddOn   bool    `json:"addon"`
	Default bool    `json:"default"`
	// Trial is nil where the plan has none.
	Trial *PlanTrial `json:"trial"`
	// LastsDays is how long a one-time purchase gives the plan, and zero for no end.
	LastsDays float64 `json:"lasts_days,omitempty"`
	// Features has an entry for every declared feature, given or not.
	Features map[string]PlanFeature `json:"features"`
	// Offers start with those of Config.CheckoutConnection.
	Offers []PlanOffer `json:"offers"`
}

// PlanTrial is a trial that [Paidup.StartTrial] can begin.
type PlanTrial struct {
	Plan     string  `json:"plan"`
	Days     float64 `json:"days"`
	Quantity int64   `json:"quantity"`
}

// PlanFeature is what a plan gives of one feature.
type PlanFeature struct {
	Granted bool `json:"granted"`
	// Limit is nil for a switch, and when unlimited. With PerUnit, it is given for each of the quantity bought.
	Limit     *int64 `json:"limit,omitempty"`
	Unlimited bool   `json:"unlimited,omitempty"`
	PerUnit   bool   `json:"per_unit,omitempty"`
	// LastsDays is how long a one-time purchase gives it, and zero for as long as the plan.
	LastsDays float64 `json:"lasts_days,omitempty"`
}

// PlanOffer is one way to buy a plan.
type PlanOffer struct {
	Offer      string `json:"offer"`
	Connection string `json:"connection"`
	// StoreProduct is set at an app store, and is the id that the app buys it by.
	StoreProduct string `json:"store_product,omitempty"`
	// Interval is "day", "week", "month", "year" or "once", and nil where it is not known.
	// IntervalCount of them make a period.
	Interval      *string `json:"interval"`
	IntervalCount int     `json:"interval_count,omitempty"`
	// OnSale is false where the connection makes no checkouts, or the provider does not sell the product.
	OnSale bool `json:"on_sale"`
	// Prices has one for each currency, and is empty where none is stored.
	Prices     []Price    `json:"prices"`
	PricesAsOf *time.Time `json:"prices_as_of"`
	// PricesError tells the operator why they are missing or old.
	PricesError string `json:"prices_error,omitempty"`
}

// Price is what an offer costs in one currency, before discounts and any tax that is
// added. Amounts are in minor units.
type Price struct {
	// Currency is an ISO 4217 code in lower case.
	Currency string `json:"currency"`
	// Amount is nil where there are Tiers, or all of the price is Variable. With PerUnit,
	// it is charged for each of the quantity bought.
	Amount  *int64      `json:"amount,omitempty"`
	PerUnit bool        `json:"per_unit,omitempty"`
	Tiers   []PriceTier `json:"tiers,omitempty"`
	// TierType is "volume", where the tier reached prices every unit, or "graduated".
	TierType string `json:"tier_type,omitempty"`
	// BaseAmount is charged on top of the tiers.
	BaseAmount int64 `json:"base_amount,omitempty"`
	// MinQuantity and MaxQuantity are zero where there is no bound.
	MinQuantity int64 `json:"min_quantity,omitempty"`
	MaxQuantity int64 `json:"max_quantity,omitempty"`
	// Variable marks a further part that the buyer or a meter decides.
	Variable bool `json:"variable,omitempty"`
}

// PriceTier starts where the one before it ends.
type PriceTier struct {
	// UpTo is the tier's last quantity, and nil for no bound.
	UpTo *int64 `json:"up_to"`
	// UnitAmount may hold a fraction of the minor unit.
	UnitAmount float64 `json:"unit_amount"`
	// FlatAmount is charged once where the tier prices any of the quantity.
	FlatAmount int64 `json:"flat_amount,omitempty"`
}

// Plans returns every plan, sorted, with the prices that [Paidup.Run] has stored. It
// asks no provider.
func (p *Paidup) Plans(ctx context.Context) ([]ListedPlan, error) {
	plans, err := p.app.Storefront.Plans(ctx)
	return publicOf[[]ListedPlan](plans.Items, err)
}

// publicOf turns an answer of the HTTP API into the public type that has the same JSON.
func publicOf[T any](answer any, err error) (public T, _ error) {
	if err != nil {
		return public, err
	}
	text, err := json.Marshal(answer)
	if err == nil {
		err = json.Unmarshal(text, &public)
	}
	return public, err
}
