package billing

import "cmp"

// Rate is what a subscription costs for one period, at its present quantities. It decides
// nothing. It is zero where the provider tells none of it, and in a state that an earlier release stored.
type Rate struct {
	// Amount is after discounts, and without usage or any tax that is added on top. It counts
	// only where Priced is set, since a subscription can be free.
	Amount int64 `json:"amount,omitempty"`
	Priced bool  `json:"priced,omitempty"`
	// ByList marks an amount that is not told, but is just what the items' listed prices come to.
	// store.PriceList.Rate works it out.
	ByList bool `json:"by_list,omitempty"`
	// Currency is an ISO 4217 code in lower case.
	Currency string `json:"currency,omitempty"`
	// A period is Count times Interval, which is "day", "week", "month" or "year".
	Interval string `json:"interval,omitempty"`
	Count    int    `json:"count,omitempty"`
}

// compareRates puts the zero Rate first, so that a copy which tells one replaces a copy which does not.
func compareRates(a, b Rate) int {
	return cmp.Or(cmp.Compare(a.Currency, b.Currency), compareBool(a.Priced, b.Priced), cmp.Compare(a.Amount, b.Amount),
		compareBool(a.ByList, b.ByList), cmp.Compare(a.Interval, b.Interval), cmp.Compare(a.Count, b.Count))
}
