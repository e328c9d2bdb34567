package cli

import (
	"cmp"
	"context"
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
		case p.Amount == nil:
			parts = append(parts, code+" "+cmp.Or(p.TierType, "variable"))
		case p.PerUnit:
			parts = append(parts, pricing.Format(*p.Amount, code)+" each")
		default:
			parts = append(parts, pricing.Format(*p.Amount, code))
		}
	}
	return orDash(strings.Join(parts, ", "))
}
