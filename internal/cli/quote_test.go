package cli_test

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

func (s *seller) quote(args ...string) result {
	return s.run(append([]string{"quote", "team", "--offer", "monthly", "--quantity"}, args...)...)
}

func TestQuoteShowsEachTier(t *testing.T) {
	for _, kind := range []books.Pricing{books.PerSeat, books.PerUnit} {
		s := newSeller(t)
		s.monthly.Pricing = kind
		r := s.open().configure().quote("600").want(0,
			"1 to 199 199 $3.00 $597.00 200 to 600 401 $2.25 $902.25",
			"Total $1,499.25 Blended rate $2.4988 each As graduated $1,499.25 As volume $1,350.00")
		if strings.Contains(r.stdout, "Cheaper") {
			t.Errorf("graduated tiers have no cheaper count:\n%s", r.stdout)
		}
	}
}

func TestQuotePointsToACheaperLargerCount(t *testing.T) {
	s := newSeller(t)
	s.monthly.Graduated = false
	s.open().configure().quote("556").want(0, "Total $1,251.00", "Cheaper 1000 cost $1,250.00")
	s.quote("555", "--json").want(0, `"total": "124875"`, `"graduated": "139800"`, `"cheaper": null`)
}

func TestQuoteAddsAFixedPriceAndKeepsFractionsOfACent(t *testing.T) {
	s := newSeller(t).open().configure()
	s.listMonthlyAt(
		`{"amount_type": "fixed", "price_currency": "usd", "price_amount": 1000}`,
		`{"amount_type": "fixed", "price_currency": "usd", "price_amount": 77, "is_archived": true}`,
		`{"amount_type": "metered_unit", "price_currency": "usd", "unit_amount": "3"}`,
		`{"amount_type": "seat_based", "price_currency": "usd", "minimum_units": 5, "maximum_units": 50, "tiers": {"type": "graduated",
			"tiers": [{"bound": 10, "unit_amount": "0.100000000000"}, {"bound": null, "unit_amount": "0.0000001"}]}}`,
		`{"amount_type": "seat_based", "price_currency": "jpy", "seat_tiers": {"tiers": [{"min_seats": 3, "max_seats": null, "price_per_seat": 400}]}}`)
	s.quote("13", "--currency", "usd").want(0, "1 to 10 10 $0.001 $0.01", "fixed - - $10.00", "Total $10.010000003", "Not included")
	s.quote("13", "--currency", "usd", "--json").want(0, `"total": "1001.0000003"`)
	s.quote("3", "--currency", "JPY").want(0, "in volume tiers", "Total ¥1,200")
	s.quote("13").want(2, "--currency", "JPY, USD")
	s.quote("51", "--currency", "usd").want(2, "use 5 to 50")
	s.quote("2", "--currency", "jpy").want(2, "use 3 or more")
}

func TestTiersThatCannotBeReadAreNeverPriced(t *testing.T) {
	s := newSeller(t).open().configure()
	for _, tiers := range []string{
		`null`,
		`{"type": "stairs", "tiers": [{"unit_amount": "1"}]}`,
		`{"tiers": [{"unit_amount": "1e999999999"}]}`,
		`{"tiers": [{"unit_amount": "cheap"}]}`,
		`{"tiers": [{"bound": 9, "unit_amount": "2"}, {"bound": 5, "unit_amount": "1"}]}`,
	} {
		s.listMonthlyAt(`{"amount_type": "unit_based", "price_currency": "usd", "tiers": ` + tiers + `}`)
		s.quote("3").want(1, "cannot be read")
		if r := s.run("doctor").want(1); !strings.Contains(r.stdout, "problem price_unreadable") {
			t.Errorf("doctor passes %s:\n%s", tiers, r.stdout)
		}
	}
}

func TestQuoteSaysWhatItCannotPrice(t *testing.T) {
	s := newSeller(t).open().configure()
	s.quote("0").want(2, "1 or more")
	s.run("quote", "tame", "--quantity", "5").want(2, "free, lifetime, team")
	s.run("quote", "free", "--quantity", "5").want(2, "has no product")
	s.run("quote", "team", "--quantity", "5").want(2, "--offer", "monthly, yearly")
	if calls := s.fake.API.Count("/"); calls != 0 {
		t.Errorf("wrong usage made %d calls", calls)
	}
	s.run("quote", "lifetime", "--quantity", "5").want(1, "not priced by seats or units")
	s.edit("team-monthly", "a-typo")
	s.quote("5").want(1, `no product "a-typo"`)
	s.edit("api_token", "# api_token")
	s.quote("5").want(1, "set its api_token")
}
