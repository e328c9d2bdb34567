package cli

import (
	"context"
	"math"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/pricing"
)

type plansCommand struct{ output }

func (*plansCommand) Help() string {
	return `These are what GET /v1/plans answers. A running server stores the prices; this asks no provider.

Example:

	paidup plans`
}

func (c *plansCommand) Run(ctx context.Context, e *env) error {
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		plans, err := a.Storefront.Plans(ctx)
		if err != nil {
			return err
		}
		return c.print(e, plans, func(t *table) {
			t.row("PLAN", "OFFER", "CONNECTION", "PRICES", "PROBLEM")
			for _, p := range plans.Items {
				if len(p.Offers) == 0 {
					t.row(p.Plan, "-", "-", "-", "-")
				}
				for _, o := range p.Offers {
					t.row(p.Plan, o.Offer, o.Connection, pricesText(o.Prices), orDash(o.PricesError))
				}
			}
		})
	})
}

func pricesText(prices []pricing.Shown) string {
	var parts []string
	for _, p := range prices {
		code := strings.ToUpper(p.Currency)
		switch {
		case len(p.Tiers) > 0:
			parts = append(parts, tiersText(p, code))
		case p.Amount == nil:
			parts = append(parts, code+" variable")
		case p.PerUnit:
			parts = append(parts, pricing.Format(*p.Amount, code)+" each")
		default:
			parts = append(parts, pricing.Format(*p.Amount, code))
		}
	}
	return orDash(strings.Join(parts, ", "))
}

// tiersText gives the first and the last rate, where rates in whole minor units are all there is to a price.
func tiersText(p pricing.Shown, code string) string {
	for _, t := range p.Tiers {
		if p.BaseAmount != 0 || t.FlatAmount != 0 || t.UnitAmount != math.Trunc(t.UnitAmount) {
			return code + " " + p.TierType + " (see --json)"
		}
	}
	first, last := int64(p.Tiers[0].UnitAmount), int64(p.Tiers[len(p.Tiers)-1].UnitAmount)
	return pricing.Format(first, code) + " to " + pricing.Format(last, code) + " each (" + p.TierType + ")"
}
