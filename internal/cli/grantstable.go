package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
)

func (o output) printGrant(ctx context.Context, e *env, a *app.App, g ledger.Grant) error {
	revision, err := a.Ledger.Catalog(ctx)
	if err != nil {
		return fmt.Errorf("%s is stored, but cannot be shown; see paidup grants list: %w", g.ID, err)
	}
	return o.print(e, g, func(t *table) { showGrants(t, &revision.Catalog, g) })
}

func showGrants(t *table, c *entitlement.Catalog, grants ...ledger.Grant) {
	t.row("ID", "SUBJECT", "GIVES", "STATE", "ENDS", "BY", "REASON")
	for _, g := range grants {
		gives := g.Feature
		switch feature := c.Features[g.Feature]; {
		case g.Plan != "" && g.Quantity > 1:
			gives = fmt.Sprintf("plan %s × %d", g.Plan, g.Quantity)
		case g.Plan != "":
			gives = "plan " + g.Plan
		case g.Unlimited:
			gives += "=unlimited"
		case g.Amount > 0:
			gives = fmt.Sprintf("pack of %d %s", g.Amount, g.Feature)
		case feature.IsMeter():
			gives = fmt.Sprintf("allowance of %d %s%s", g.Limit, g.Feature, perWindow(feature))
		case g.Limit > 0:
			gives += "=" + number(g.Limit)
		}
		if g.Trial {
			gives = "trial of " + gives
		} else if isPack(c, c.Plans[g.Plan]) {
			gives = "pack of " + gives
		}
		t.row(g.ID, g.Subject, gives, g.State, orDash(timestamp(billing.Earliest(g.Until, g.RevokedAt))), g.CreatedBy, g.Reason)
	}
}

// isPack reports whether a grant of a plan gives credits that are spent once.
func isPack(c *entitlement.Catalog, plan entitlement.Plan) bool {
	for name, value := range plan.Features {
		if plan.AddOn && c.Features[name].IsMeter() && !value.Unlimited {
			return true
		}
	}
	return false
}
