package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ledger"
)

type eraseCommand struct {
	Who    string `arg:"" help:"The subject whose details to remove."`
	Buyer  bool   `help:"It is no subject, but a buyer's email, or any id of their customer or purchase."`
	Reason string `help:"Why; it is kept in history."`
	output
}

func (*eraseCommand) Help() string {
	return `Names, email addresses, payloads and holders' labels go for good, and none are kept for them again.
Ids and access stay. Backups and the provider's own records are yours to deal with.

Example:

	paidup erase user_7
	paidup erase --buyer jo@example.com`
}

func (c *eraseCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		request := ledger.EraseRequest{Subject: c.Who, Reason: c.Reason}
		if c.Buyer {
			request.Subject, request.Buyer = "", c.Who
		}
		inStores, err := a.DB.PayloadsOfStorePurchases(ctx, request.Subject)
		if err != nil {
			return err
		}
		erased, err := a.Ledger.Erase(ctx, request, operator())
		if err != nil {
			return err
		}
		if erased.Customers == 0 && erased.Labels == 0 && len(inStores) == 0 && !c.Buyer {
			fmt.Fprintln(e.stderr, "No customer is known for this subject; check its spelling. Any that turns up will be erased.")
			fmt.Fprintln(e.stderr, "If it is a buyer's email or a purchase's id, that buyer is not erased yet: repeat this with --buyer.")
		}
		return c.print(e, erased, func(t *table) {
			if erased.Subject != "" {
				t.row("Subject", erased.Subject)
			}
			t.row("Customers erased", number(erased.Customers))
			t.row("Payloads erased", number(erased.Payloads))
			if erased.Labels > 0 {
				t.row("Labels erased", number(erased.Labels))
			}
		})
	})
}
