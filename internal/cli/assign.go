package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ledger"
)

type assignCommand struct {
	Purchase     string  `arg:"" optional:"" help:"Paidup's id for the purchase, or the provider's."`
	Subject      string  `arg:"" optional:"" help:"Who should have it."`
	Reason       string  `required:"" help:"Why; it is kept in history."`
	From         *string `placeholder:"SUBJECT" help:"Refuse unless this subject holds it; \"\" is nobody."`
	UnlessErased bool    `help:"Refuse if the subject was erased. Without this, the purchase's buyer is then erased too."`
	assignFile
	output
}

func (*assignCommand) Help() string {
	return `An assignment outranks all that the provider says about the owner, now and later.

Example:

	paidup assign pur_7 org_42 --reason ticket-311
	paidup assign --file owners.csv --reason moved-to-stripe --dry-run`
}

func (c *assignCommand) Run(ctx context.Context, e *env) error {
	if err := c.checkUsage(); err != nil {
		return err
	}
	if c.File != "" {
		return c.runFile(ctx, e)
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		doubtful, err := a.Ledger.NamesBuyer(ctx, c.Subject)
		if err != nil {
			return err
		}
		p, err := a.Ledger.Assign(ctx, ledger.Assignment{Purchase: c.Purchase, Subject: c.Subject, Reason: c.Reason, From: c.From, UnlessErased: c.UnlessErased}, operator())
		if err != nil {
			return err
		}
		if p.Former != "" && p.Former != p.Subject {
			fmt.Fprintf(e.stderr, "It was taken from %q, who loses what it gave.\n", p.Former)
		}
		if p.BuyerErased {
			fmt.Fprintln(e.stderr, "That subject was erased, so this purchase's buyer is now erased too.")
		}
		if doubtful {
			fmt.Fprintln(e.stderr, doubtfulSubject, "If it does not, assign the purchase again.")
		}
		held, err := entitlementsOf(ctx, a, c.Subject)
		if err != nil {
			return err
		}
		return c.print(e, p.Purchase, func(t *table) {
			t.row(fmt.Sprintf("%s (%s %s, %s) now belongs to %s.", p.ID, p.Kind, p.ProviderID, p.Status, p.Subject))
			t.row()
			showEntitlements(t, held)
		})
	})
}
