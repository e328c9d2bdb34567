package pricing_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/pricing"
)

// steps takes bounds and rates in turn, and ends with the unbounded tier's rate.
func steps(numbers ...int64) pricing.Price {
	p := pricing.Price{TierType: pricing.Volume, Min: 1, Max: pricing.Unbounded}
	for ; len(numbers) > 1; numbers = numbers[2:] {
		p.Tiers = append(p.Tiers, pricing.Tier{UpTo: numbers[0], Rate: big.NewRat(numbers[1], 1)})
	}
	p.Tiers = append(p.Tiers, pricing.Tier{UpTo: pricing.Unbounded, Rate: big.NewRat(numbers[0], 1)})
	return p
}

var threeTiers = steps(199, 300, 999, 225, 125)

func TestTotalsAtTheTiersEdges(t *testing.T) {
	for _, tt := range []struct{ seats, volume, graduated int64 }{
		{199, 59700, 59700}, {200, 45000, 59925}, {555, 124875, 139800}, {556, 125100, 140025},
		{600, 135000, 149925}, {999, 224775, 239700}, {1000, 125000, 239825},
	} {
		for kind, want := range map[pricing.TierType]int64{pricing.Volume: tt.volume, pricing.Graduated: tt.graduated} {
			if got := threeTiers.As(kind).Total(tt.seats); got.Cmp(big.NewRat(want, 1)) != 0 {
				t.Errorf("%d seats, %s = %s, want %d", tt.seats, kind, got, want)
			}
		}
	}
}

func TestInversionsHaveExactRanges(t *testing.T) {
	want := []pricing.Inversion{{Span: pricing.Span{From: 151, To: 199}, Cheaper: 200}, {Span: pricing.Span{From: 556, To: 999}, Cheaper: 1000}}
	if got := threeTiers.Inversions(); !slices.Equal(got, want) {
		t.Errorf("volume: %v, want %v", got, want)
	}
	if got := threeTiers.As(pricing.Graduated).Inversions(); got != nil {
		t.Errorf("graduated: %v, want none", got)
	}
}

func TestAHugeQuantityDoesNotOverflow(t *testing.T) {
	if got, want := threeTiers.Total(pricing.Unbounded).RatString(), "1152921504606846975875"; got != want {
		t.Errorf("total = %s, want %s", got, want)
	}
}

func TestYearlyDiscountsSplitAtEitherPricesBounds(t *testing.T) {
	var got []string
	for _, d := range pricing.YearlyDiscounts(steps(2, 0, 10, 100, 50), steps(20, 600, 450)) {
		got = append(got, fmt.Sprintf("%s: %s", d.Span, d.Share.RatString()))
	}
	if want := []string{"3 to 10: 1/2", "11 to 20: 0", "21 or more: 1/4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// randomPrice has rates in quarters of the minor unit, which may rise or be zero.
// It also returns each quantity's total in quarters, counted seat by seat.
func randomPrice(r *rand.Rand) (p pricing.Price, totals []int64) {
	p = pricing.Price{TierType: []pricing.TierType{pricing.Volume, pricing.Volume, pricing.Graduated}[r.IntN(3)], Fixed: r.Int64N(3)}
	totals = []int64{4 * p.Fixed}
	for range 1 + r.IntN(5) {
		rate := r.Int64N(20)
		for range 1 + r.IntN(12) {
			total := totals[len(totals)-1] + rate
			if p.TierType == pricing.Volume {
				total = totals[0] + rate*int64(len(totals))
			}
			totals = append(totals, total)
		}
		p.Tiers = append(p.Tiers, pricing.Tier{UpTo: int64(len(totals) - 1), Rate: big.NewRat(rate, 4)})
	}
	p.Max = 1 + r.Int64N(int64(len(totals)-1))
	p.Min = 1 + r.Int64N(1+p.Max/3)
	return p, totals
}

func TestTotalsAndInversionsAgreeWithBruteForce(t *testing.T) {
	inverted := 0
	for seed := range uint64(1000) {
		p, totals := randomPrice(rand.New(rand.NewPCG(seed, 0)))
		if err := p.Check(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		ranges := make([]int64, len(totals))
		for _, in := range p.Inversions() {
			for n := in.From; n <= in.To; n++ {
				ranges[n] = in.Cheaper
			}
			inverted++
		}
		want := make([]int64, len(totals))
		for n := p.Min; n <= p.Max; n++ {
			onward := totals[n : p.Max+1]
			if i := slices.Index(onward, slices.Min(onward)); i > 0 {
				want[n] = n + int64(i)
			}
			if larger, _ := p.Cheaper(n); larger != want[n] || p.Total(n).Cmp(big.NewRat(totals[n], 4)) != 0 {
				t.Fatalf("seed %d: %d cost %s, cheaper at %d; want %d/4 and %d", seed, n, p.Total(n), larger, totals[n], want[n])
			}
		}
		if !slices.Equal(ranges, want) {
			t.Fatalf("seed %d: inversions %v, want by quantity %v", seed, p.Inversions(), want)
		}
	}
	if inverted < 100 {
		t.Errorf("only %d inversions were generated", inverted)
	}
}
