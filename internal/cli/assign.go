package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
)

type assignCommand struct {
	Purchase string `arg:"" help:"Paidup's id for the purchase, or the provider's."`
	Subject  string `arg:"" help:"Who should have it."`
	Reason   string `required:"" help:"Why; it is kept in history."`
	output
}

func (*assignCommand) Help() string {
	return `An assignment outranks all that the provider says about the owner, now and later.

Example:

	paidup assign pur_7 org_42 --reason ticket-311`
}

func (c *assignCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		p, err := a.Ledger.Assign(ctx, c.Purchase, c.Subject, operator(), c.Reason)
		if err != nil {
			return err
		}
		held, err := a.Ledger.Entitlements(ctx, c.Subject)
		if err != nil {
			return err
		}
		return c.print(e, p, func(t *table) {
			t.row(fmt.Sprintf("%s (%s %s, %s) now belongs to %s.", p.ID, p.Kind, p.ProviderID, p.Status, p.Subject))
			t.row()
			showEntitlements(t, held)
		})
	})
}
