package doctor

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (e *exam) products(products []provider.Product) {
	byID := map[string]provider.Product{}
	for _, p := range products {
		byID[p.ID] = p
	}
	mapped := map[string]bool{}
	for _, plan := range slices.Sorted(maps.Keys(e.cfg.Plans)) {
		offers := e.cfg.Plans[plan].Products[e.name]
		for _, offer := range slices.Sorted(maps.Keys(offers)) {
			for i, id := range offers[offer] {
				mapped[id] = true
				if p, ok := byID[id]; ok {
					e.product(Mapped{p, e.name, plan, offer}, i == 0)
					continue
				}
				if e.group(products, id, plan, offer, i == 0) {
					continue
				}
				e.add(Problem, "product_missing", "Copy the id from the dashboard of this mode: the price's where prices have ids of their own, and else the product's.",
					"Plan %s, offer %s, names %q, and the %s account has no such product.", plan, offer, id, e.Mode)
			}
		}
		if monthly, yearly := offers["monthly"], offers["yearly"]; monthly != nil && yearly != nil {
			e.yearlyDiscount(plan, byID[monthly[0]], byID[yearly[0]])
		}
	}
	for _, p := range products {
		if p.NotOnSale != "" {
			continue
		}
		if !mapped[p.ID] && !mapped[p.Group] {
			e.add(Warning, "product_unmapped", "Add its id to a plan, or archive it.", "Product %s is on sale and no plan names it, so its buyers get nothing.", label(p))
		}
		if p.Public {
			e.add(Warning, "product_public", "Make it private. Paidup's checkouts can still sell it.",
				"Product %s is public, so the provider's own pages offer it without Paidup's checkout.", label(p))
		}
	}
}

// group reports whether an id is that of a product with several prices, which gives
// access through any of them but cannot be checked out.
func (e *exam) group(products []provider.Product, id, plan, offer string, sold bool) (found bool) {
	for _, p := range products {
		if p.Group == id {
			found, e.report.Products = true, append(e.report.Products, Mapped{p, e.name, plan, offer})
		}
	}
	if found && sold {
		e.add(Warning, "product_not_a_price", "To sell it through Paidup, list one of its prices before it.",
			"Plan %s, offer %s, names the product %q first. Each of its prices gives access, but a checkout needs a price.", plan, offer, id)
	}
	return found
}

func label(p provider.Product) string { return fmt.Sprintf("%q (%s)", p.Name, p.ID) }

// product checks one of an offer's products. Only the first is sold; the others
// may be retired.
func (e *exam) product(m Mapped, sold bool) {
	e.report.Products = append(e.report.Products, m)
	which := fmt.Sprintf("Product %s of plan %s, offer %s,", label(m.Product), m.Plan, m.Offer)
	if sold && m.NotOnSale != "" {
		e.add(Problem, "product_not_on_sale", "Put it on sale, or list a product that is before it. Keep its id in the list while it has buyers.",
			"%s is %s, so its checkouts fail.", which, m.NotOnSale)
	}
	if slices.Contains([]string{"monthly", "yearly", "once"}, m.Offer) && m.Offer != m.Interval.Offer() {
		e.add(Problem, "interval_mismatch", "Name another product, or rename the offer. A product's interval cannot be changed.", "%s is billed %s.", which, m.Interval)
	}
	if m.PriceErr != nil {
		e.add(Problem, "price_unreadable", "Upgrade Paidup, or check api_version.", "%s has a price that Paidup cannot read: %v.", which, m.PriceErr)
	}
	usesQuantity := slices.Contains(slices.Collect(maps.Values(e.cfg.Plans[m.Plan].Features)), config.Quantity())
	if usesQuantity && len(m.Prices) > 0 && !m.Counted() {
		e.add(Problem, "quantity_not_counted", "Make a product with seat or unit pricing, or give the feature a number. A product's pricing type cannot be changed.",
			`%s has a price with no seats or units, so "quantity" is always 1.`, which)
	}
	if m.NotOnSale != "" {
		return
	}
	if sold {
		e.findings(which+" ", m.Findings)
	}
	for _, price := range m.Prices {
		for _, in := range price.Inversions() {
			cost := func(n int64) string { return pricing.FormatExact(price.Total(n), price.Currency) }
			e.add(Problem, "tiers_inverted", "Use graduated tiers, or make the step between the rates smaller. paidup quote compares the two.",
				"%s has volume tiers in which %s cost more than %d: %d cost %s, and %d cost %s.",
				which, in.Span, in.Cheaper, in.To, cost(in.To), in.Cheaper, cost(in.Cheaper))
		}
	}
}

func (e *exam) yearlyDiscount(plan string, monthly, yearly provider.Product) {
	if monthly.Interval.Offer() != "monthly" || yearly.Interval.Offer() != "yearly" {
		return
	}
	for _, m := range monthly.Prices {
		for _, y := range yearly.Prices {
			if discounts := pricing.YearlyDiscounts(m, y); m.Currency == y.Currency && uneven(discounts) {
				var shown []string
				for _, d := range discounts {
					shown = append(shown, fmt.Sprintf("%s%% at %s", new(big.Rat).Mul(d.Share, big.NewRat(100, 1)).FloatString(1), d.Span))
				}
				e.add(Warning, "yearly_discount_uneven", "Give both products the same tier bounds, and make each yearly rate the same multiple of the monthly one, such as ten.",
					"Plan %s's yearly discount in %s differs between tiers: %s.", plan, m.Currency, strings.Join(shown, ", "))
			}
		}
	}
}

// uneven allows half a percentage point, which rounding rates to the cent can cause.
func uneven(discounts []pricing.Discount) bool {
	if len(discounts) == 0 {
		return false
	}
	byShare := func(a, b pricing.Discount) int { return a.Share.Cmp(b.Share) }
	spread := new(big.Rat).Sub(slices.MaxFunc(discounts, byShare).Share, slices.MinFunc(discounts, byShare).Share)
	return spread.Cmp(big.NewRat(1, 200)) > 0
}
