package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

type alertsCommand struct {
	List    alertsListCommand    `cmd:"" default:"withargs" help:"List the open alerts; this is the default."`
	Dismiss alertsDismissCommand `cmd:"" help:"End an alert about a past fact."`
}

func (*alertsCommand) Help() string { return (*alertsListCommand).Help(nil) }

type alertsListCommand struct {
	paging
	output
}

func (*alertsListCommand) Help() string {
	return `Each alert names its remedy, and clears with its cause. The exit code is 1 while any is open.

Example:

	paidup alerts list`
}

func (c *alertsListCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Alerts.List(ctx, c.Cursor, c.Limit)
		if err != nil {
			return err
		}
		err = c.print(e, page, func(t *table) {
			for _, open := range page.Items {
				showAlert(t, open)
				t.row()
			}
		})
		if err != nil {
			return err
		}
		counts, err := a.Alerts.Count(ctx)
		if err != nil {
			return err
		}
		if len(counts) == 0 {
			fmt.Fprintln(e.stderr, "No alerts are open.")
			return nil
		}
		hintAtMore(e, page.NextCursor)
		var summary []string
		for _, count := range counts {
			summary = append(summary, fmt.Sprintf("%d %s", count.Count, count.Name))
		}
		return errors.New("open alerts: " + strings.Join(summary, ", "))
	})
}

func showAlert(t *table, a alert.Alert) {
	t.row(a.ID, a.Code+", since "+timestamp(a.OpenedAt))
	t.field("Connection", a.Connection)
	t.field("Subject", a.Subject)
	t.field("Purchase", a.Purchase)
	t.row("What", a.Message)
	t.row("Remedy", a.Remedy)
}

type alertsDismissCommand struct {
	ID     string `arg:"" help:"The alert's id."`
	Reason string `required:"" help:"Why; it is kept in history."`
	output
}

func (*alertsDismissCommand) Help() string {
	return `The alert returns only if its cause happens again.

Example:

	paidup alerts dismiss al_3 --reason goodwill`
}

func (c *alertsDismissCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		dismissed, err := a.Alerts.Dismiss(ctx, c.ID, operator(), c.Reason)
		if err != nil {
			return err
		}
		return c.print(e, dismissed, func(t *table) { t.row(dismissed.ID + " is closed.") })
	})
}
