package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
)

type eraseCommand struct {
	Who     string `arg:"" help:"A subject, a buyer's email, or Paidup's id for a purchase."`
	Buyer   bool   `xor:"who" help:"It is a buyer: an email, or any id of their customer or purchase."`
	Subject bool   `xor:"who" help:"It is a subject, even if it looks like an email."`
	Reason  string `help:"Why; it is kept in history."`
	output
}

func (*eraseCommand) Help() string {
	return `Names, email addresses and payloads go for good, and none are kept for those customers again.
Ids and access stay. Backups and the provider's own records are yours to deal with.

Example:

	paidup erase user_7`
}

func (c *eraseCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		likelyBuyer, err := a.Ledger.NamesBuyer(ctx, c.Who)
		if err != nil {
			return err
		}
		request := ledger.EraseRequest{Subject: c.Who, Reason: c.Reason}
		if c.Buyer || likelyBuyer && !c.Subject {
			request.Subject, request.Buyer = "", c.Who
		}
		erased, err := a.Ledger.Erase(ctx, request, operator())
		// Without --buyer, finding nobody has never been a failure.
		switch {
		case fault.CodeOf(err) == ledger.UnknownBuyer && !c.Buyer:
			fmt.Fprintf(e.stderr, "Warning: %s. If it is a subject's id, add --subject.\n", err)
		case err != nil:
			return err
		case erased.Customers == 0 && request.Buyer == "":
			fmt.Fprintln(e.stderr, "No customer is known for this subject; check its spelling, or add --buyer if it is none. Any that turns up will be erased.")
		}
		return c.print(e, erased, func(t *table) {
			if erased.Subject != "" {
				t.row("Subject", erased.Subject)
			}
			t.row("Customers erased", number(erased.Customers))
			t.row("Payloads erased", number(erased.Payloads))
		})
	})
}
