package cli

import (
	"context"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
)

type receiptsCommand struct {
	List  receiptsListCommand  `cmd:"" help:"List receipts and mails of licence keys, newest first."`
	Retry receiptsRetryCommand `cmd:"" help:"Queue a receipt that is unknown, refused or skipped."`
}

func (*receiptsCommand) Help() string { return (*receiptsListCommand).Help(nil) }

type receiptsListCommand struct {
	State string `placeholder:"STATE" help:"queued, sending, sent, unknown, refused or skipped."`
	paging
	output
}

func (*receiptsListCommand) Help() string {
	return `Example:

	paidup receipts list --state refused`
}

func (c *receiptsListCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Receipts.List(ctx, c.State, c.Cursor, c.Limit)
		return printPage(e, c.output, page, err, "receipts", func(t *table) { showReceipts(t, page.Items...) })
	})
}

func showReceipts(t *table, receipts ...receipt.Receipt) {
	t.row("ID", "CREATED", "CONNECTION", "PAYMENT", "STATE", "ATTEMPTS", "KIND", "WHY")
	for _, r := range receipts {
		t.row(r.ID, timestamp(r.CreatedAt), r.Connection, r.PaymentID, string(r.State), number(r.Attempts), string(r.Kind), orDash(r.Error))
	}
}

type receiptsRetryCommand struct {
	ID      string `arg:"" optional:"" help:"The receipt's id."`
	Refused bool   `help:"Every refused receipt, as after correcting the mail settings."`
	output
}

func (*receiptsRetryCommand) Help() string {
	return `An unknown receipt may have been sent already, so look in the mail service's log first.
A running server sends it.

Example:

	paidup receipts retry rcp_5`
}

func (c *receiptsRetryCommand) Run(ctx context.Context, e *env) error {
	if c.Refused == (c.ID != "") {
		return usagef("name one receipt, or give --refused")
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		if c.Refused {
			queued, err := a.Receipts.RetryRefused(ctx, operator())
			return printPage(e, c.output, queued, err, "receipts", func(t *table) { showReceipts(t, queued.Items...) })
		}
		r, err := a.Receipts.Retry(ctx, c.ID, operator())
		if err != nil {
			return err
		}
		return c.print(e, r, func(t *table) { showReceipts(t, r) })
	})
}
