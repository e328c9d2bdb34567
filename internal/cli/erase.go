package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
)

type eraseCommand struct {
	Subject string `arg:"" help:"Whose details to remove."`
	Reason  string `help:"Why; it is kept in history."`
	output
}

func (*eraseCommand) Help() string {
	return `Names, email addresses and payloads go for good, and none are kept from then on.
Ids and access stay. Backups and the provider's own records are yours to deal with.

Example:

	paidup erase user_7`
}

func (c *eraseCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		erased, err := a.Ledger.Erase(ctx, c.Subject, operator(), c.Reason)
		if err != nil {
			return err
		}
		if erased.Customers == 0 {
			fmt.Fprintln(e.stderr, "No customer is known for this subject; check its spelling. Any that turns up will be erased.")
		}
		return c.print(e, erased, func(t *table) {
			t.row("Subject", erased.Subject)
			t.row("Customers erased", number(erased.Customers))
			t.row("Payloads erased", number(erased.Payloads))
		})
	})
}
