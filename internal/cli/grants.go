package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

type grantsCommand struct {
	Add    grantsAddCommand    `cmd:"" help:"Give a subject a plan or a feature."`
	List   grantsListCommand   `cmd:"" help:"List grants, oldest first."`
	Revoke grantsRevokeCommand `cmd:"" help:"End a grant now."`
	Import grantsImportCommand `cmd:"" help:"Add the grants in a CSV file, all or none."`
}

func (*grantsCommand) Help() string {
	return `Example:

	paidup grants add org_42 --plan team --until 30d --reason trial`
}

// doubtfulSubject follows a command that made a subject of a buyer's email.
const doubtfulSubject = "That looks like a buyer, and was no subject before. It counts only if your application asks for exactly that id."

type grantsAddCommand struct {
	Subject  string  `arg:"" help:"Who gets it."`
	Plan     string  `xor:"what" required:"" placeholder:"PLAN" help:"The plan to give."`
	Feature  string  `xor:"what" required:"" placeholder:"NAME[=N]" help:"A switch, or a limit with a number or \"unlimited\"."`
	Quantity *int64  `placeholder:"N" help:"The plan's seats or units; the default is 1."`
	Until    *string `placeholder:"WHEN" help:"The last day (UTC), a time, or a length such as 30d. The default is no end."`
	Reason   string  `required:"" help:"Why; it is kept in history."`
	output
}

func (*grantsAddCommand) Help() string {
	return `A grant combines with purchases as another purchase would, so it can only add.

Example:

	paidup grants add org_42 --feature projects=500 --until 90d --reason migration`
}

func (c *grantsAddCommand) Run(ctx context.Context, e *env) error {
	request, length, err := c.request()
	if err != nil {
		return err
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		if length != nil {
			request.Until = a.DB.Now().Add(*length).Truncate(time.Second)
		}
		doubtful, err := a.Ledger.NamesBuyer(ctx, c.Subject)
		if err != nil {
			return err
		}
		g, err := a.Grants.Add(ctx, request, operator(), "")
		if err != nil {
			return err
		}
		if doubtful {
			fmt.Fprintf(e.stderr, "%s If it does not, revoke %s.\n", doubtfulSubject, g.ID)
		}
		return c.print(e, g, func(t *table) { showGrants(t, g) })
	})
}

// request returns an --until that is a length apart, since that counts from the database's clock.
func (c *grantsAddCommand) request() (r grant.Request, length *time.Duration, err error) {
	r = grant.Request{Subject: c.Subject, Plan: c.Plan, Quantity: c.Quantity, Reason: c.Reason}
	feature, value, hasValue := strings.Cut(c.Feature, "=")
	r.Feature, r.Unlimited = feature, strings.EqualFold(value, "unlimited")
	if hasValue && !r.Unlimited {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return r, nil, usagef(`--feature: %q is not a limit; write a whole number or "unlimited", or no value for a switch`, value)
		}
		r.Limit = &n
	}
	if c.Until == nil {
		return r, nil, nil
	}
	// An unset variable in a script must not make a trial last for ever.
	if strings.TrimSpace(*c.Until) == "" {
		return r, nil, usagef("--until is empty; leave it out for no end")
	}
	if length, err := config.ParseDuration(*c.Until); err == nil {
		return r, &length, nil
	}
	r.Until, err = sheet.ParseUntil(*c.Until)
	if err != nil {
		return r, nil, usagef("--until: %w", err)
	}
	return r, nil, nil
}

func showGrants(t *table, grants ...ledger.Grant) {
	t.row("ID", "SUBJECT", "GIVES", "STATE", "ENDS", "BY", "REASON")
	for _, g := range grants {
		gives := g.Feature
		switch {
		case g.Plan != "" && g.Quantity > 1:
			gives = fmt.Sprintf("plan %s × %d", g.Plan, g.Quantity)
		case g.Plan != "":
			gives = "plan " + g.Plan
		case g.Unlimited:
			gives += "=unlimited"
		case g.Limit > 0:
			gives += "=" + number(g.Limit)
		}
		t.row(g.ID, g.Subject, gives, g.State, orDash(timestamp(billing.Earliest(g.Until, g.RevokedAt))), g.CreatedBy, g.Reason)
	}
}

type grantsListCommand struct {
	Subject string `arg:"" optional:"" help:"Only this subject's."`
	paging
	output
}

func (*grantsListCommand) Help() string {
	return `Example:

	paidup grants list org_42`
}

func (c *grantsListCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Grants.List(ctx, c.Subject, c.Cursor, c.Limit)
		return printPage(e, c.output, page, err, "grants", func(t *table) { showGrants(t, page.Items...) })
	})
}

type grantsRevokeCommand struct {
	ID     string `arg:"" help:"The grant's id."`
	Reason string `help:"Why; it is kept in history."`
	output
}

func (*grantsRevokeCommand) Help() string {
	return `Example:

	paidup grants revoke gr_3 --reason converted`
}

func (c *grantsRevokeCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		done, err := a.Grants.Revoke(ctx, c.ID, operator(), c.Reason)
		if err != nil {
			return err
		}
		if done.Was != "active" {
			fmt.Fprintf(e.stderr, "It was %s already, so nobody lost anything.\n", done.Was)
		}
		return c.print(e, done.Grant, func(t *table) { showGrants(t, done.Grant) })
	})
}

type grantsImportCommand struct {
	File   string `arg:"" help:"A CSV with the columns subject, plan, until and reason; - for standard input."`
	DryRun bool   `help:"Check the file and count, and change nothing."`
	output
}

func (*grantsImportCommand) Help() string {
	return `If any row is bad, it names them all and imports nothing. Importing a file again adds nothing.

Example:

	paidup grants import comps.csv --dry-run`
}

func (c *grantsImportCommand) Run(ctx context.Context, e *env) error {
	file, err := e.open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	return e.withDatabase(ctx, func(a *app.App) error {
		done, err := a.Grants.Import(ctx, file, operator(), c.DryRun)
		if err != nil {
			return err
		}
		return c.print(e, done, func(t *table) {
			t.row("Rows", number(done.Rows))
			t.row(dryOr(done.DryRun, "To add", "Added"), number(done.Added))
			t.row("Of those, already expired", number(done.Expired))
			t.row("Known before, or repeated", number(done.Known))
		})
	})
}
