package overview

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

func TestIntervalsBecomeMonthsAndCurrenciesStayApart(t *testing.T) {
	paid := func(times, amount int64, currency string, count int, interval string) entitlement.Charged {
		rate := billing.Rate{Amount: amount, Priced: true, Currency: currency, Count: count, Interval: interval}
		return entitlement.Charged{Charge: entitlement.Charge{Status: entitlement.Active, Rate: rate}, Times: times}
	}
	for want, charges := range map[string][]entitlement.Charged{
		"$100.00":             {paid(5, 100_00, "usd", 1, "year"), paid(7, 100_00, "usd", 1, "year")},
		"$10.00":              {paid(1, 30_00, "usd", 3, "month")},
		"$21.67":              {paid(1, 10_00, "usd", 2, "week")},
		"$30.42":              {paid(1, 1_00, "usd", 1, "day")},
		"€5.00, ¥900, $7.00":  {paid(1, 7_00, "usd", 1, "month"), paid(1, 900, "jpy", 1, "month"), paid(1, 5_00, "eur", 1, "month")},
		"3 of unknown amount": {paid(2, 1_00, "usd", 1, "fortnight"), paid(1, 1_00, "usd", 0, "month")},
	} {
		if got := showRevenue(priceLists{}.monthly(charges)).Text(); got != want {
			t.Errorf("%+v come to %s, want %s", charges, got, want)
		}
	}
}
