package overview

import (
	"context"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/store"
)

// Revenue is what subscriptions bring in each month.
type Revenue struct {
	MRR      []Amount `json:"mrr" nullable:"false" doc:"Monthly recurring revenue, by currency. Currencies are never added together."`
	Unpriced int64    `json:"unpriced" doc:"Paying subscriptions that mrr leaves out, since the provider has not told their amount."`
}

// Amount is money in one currency.
type Amount struct {
	Currency string `json:"currency" doc:"An ISO 4217 code in lower case."`
	Amount   int64  `json:"amount" doc:"In minor units."`
}

func (a Amount) String() string { return pricing.Format(a.Amount, strings.ToUpper(a.Currency)) }

// Text lists the amounts, and says what they leave out. It is empty where nothing is paid.
func (r Revenue) Text() string {
	var parts []string
	for _, a := range r.MRR {
		parts = append(parts, a.String())
	}
	if r.Unpriced > 0 {
		parts = append(parts, strconv.FormatInt(r.Unpriced, 10)+" of unknown amount")
	}
	return strings.Join(parts, ", ")
}

func showRevenue(mrr map[string]int64, unpriced int64) Revenue {
	r := Revenue{MRR: []Amount{}, Unpriced: unpriced}
	for _, currency := range slices.Sorted(maps.Keys(mrr)) {
		r.MRR = append(r.MRR, Amount{currency, mrr[currency]})
	}
	return r
}

var timesAYear = map[string]int64{"day": 365, "week": 52, "month": 12, "year": 1}

// priceLists holds those of the connections that charges have named.
type priceLists map[string]store.PriceList

func (lists priceLists) load(ctx context.Context, db *store.DB, charges []entitlement.Charged) (err error) {
	for _, c := range charges {
		if _, loaded := lists[c.Connection]; c.Connection != "" && !loaded && err == nil {
			lists[c.Connection], err = db.PriceList(ctx, c.Connection)
		}
	}
	return err
}

// monthly adds up paying charges. It rounds each currency once, so that twelve yearly
// subscriptions come to exactly one year's amount.
func (lists priceLists) monthly(charges []entitlement.Charged) (mrr map[string]int64, unpriced int64) {
	sums := map[string]*big.Rat{}
	for _, c := range charges {
		if !c.Status.Paying() {
			continue
		}
		var o billing.Object
		o.State.Rate, o.State.Items = c.Rate, c.Items
		rate := lists[c.Connection].Rate(&o)
		if !rate.Priced || rate.Currency == "" || rate.Count < 1 || timesAYear[rate.Interval] == 0 {
			unpriced += c.Times
			continue
		}
		if sums[rate.Currency] == nil {
			// This half makes the division below round to the nearest.
			sums[rate.Currency] = big.NewRat(1, 2)
		}
		each := big.NewRat(rate.Amount, int64(rate.Count))
		sums[rate.Currency].Add(sums[rate.Currency], each.Mul(each, big.NewRat(c.Times*timesAYear[rate.Interval], 12)))
	}
	mrr = map[string]int64{}
	for currency, sum := range sums {
		mrr[currency] = math.MaxInt64
		if whole := new(big.Int).Div(sum.Num(), sum.Denom()); whole.IsInt64() {
			mrr[currency] = whole.Int64()
		}
	}
	return mrr, unpriced
}
