package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

type grantsCommand struct {
	Add     grantsAddCommand     `cmd:"" help:"Give a subject a plan or a feature."`
	List    grantsListCommand    `cmd:"" help:"List grants, oldest first."`
	MoveEnd grantsMoveEndCommand `cmd:"" help:"Give a grant or a trial another end."`
	Revoke  grantsRevokeCommand  `cmd:"" help:"End a grant now."`
	Import  grantsImportCommand  `cmd:"" help:"Add the grants in a CSV file, all or none."`
}

func (*grantsCommand) Help() string {
	return `Example:

	paidup grants add org_42 --plan team --until 30d --reason pilot`
}

// doubtfulSubject follows a command that made a subject of a buyer's email.
const doubtfulSubject = "That looks like a buyer, and was no subject before. It counts only if your application asks for exactly that id."

type grantsAddCommand struct {
	Subject  string  `arg:"" help:"Who gets it."`
	Plan     string  `xor:"what" required:"" placeholder:"PLAN" help:"The plan to give."`
	Feature  string  `xor:"what" required:"" placeholder:"NAME[=N]" help:"A switch; or a limit or a meter's allowance, with a number or \"unlimited\"."`
	Amount   *int64  `placeholder:"N" help:"Give a pack of the meter that --feature names, which is spent once."`
	Quantity *int64  `placeholder:"N" help:"The plan's seats or units; the default is 1."`
	Until    *string `placeholder:"WHEN" help:"The last day (UTC), a time, or a length such as 30d. The default is no end."`
	Reason   string  `required:"" help:"Why; it is kept in history."`
	output
}

func (*grantsAddCommand) Help() string {
	return `A grant combines with purchases as another purchase would, so it can only add.
For a meter, --feature credits=500 is an allowance for each window, and --amount 500 is one pack.

Example:

	paidup grants add org_42 --feature projects=500 --until 90d --reason migration
	paidup grants add org_42 --feature credits --amount 500 --reason outage`
}

func (c *grantsAddCommand) Run(ctx context.Context, e *env) error {
	request, err := c.request()
	if err != nil {
		return err
	}
	until, err := endOf(c.Until)
	if err != nil {
		return err
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		request.Until = until(a.DB.Now())
		if err := c.checkMeter(ctx, a); err != nil {
			return err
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
		return c.printGrant(ctx, e, a, g)
	})
}

// checkMeter names both ways to give a meter, where the command has neither.
func (c *grantsAddCommand) checkMeter(ctx context.Context, a *app.App) error {
	revision, err := a.Ledger.Catalog(ctx)
	if err == nil && c.Amount == nil && revision.Features[c.Feature].IsMeter() {
		return usagef("%q is a meter; add --amount N for a pack that is spent once, or write --feature %[1]s=N for an allowance", c.Feature)
	}
	return err
}

func (c *grantsAddCommand) request() (grant.Request, error) {
	r := grant.Request{Subject: c.Subject, Plan: c.Plan, Quantity: c.Quantity, Amount: c.Amount, Reason: c.Reason}
	feature, value, hasValue := strings.Cut(c.Feature, "=")
	r.Feature, r.Unlimited = feature, strings.EqualFold(value, "unlimited")
	if hasValue && !r.Unlimited {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return r, usagef(`--feature: %q is not a limit; write a whole number or "unlimited", or no value for a switch`, value)
		}
		r.Limit = &n
	}
	return r, nil
}

// endOf reads an --until, of which a length counts from the database's clock.
func endOf(flag *string) (func(now time.Time) time.Time, error) {
	text := *cmp.Or(flag, new(""))
	// An unset variable in a script must not make a trial last for ever.
	if flag != nil && strings.TrimSpace(text) == "" {
		return nil, usagef("--until is empty; leave it out for no end")
	}
	if length, err := config.ParseDuration(text); err == nil {
		return func(now time.Time) time.Time { return now.Add(length).Truncate(time.Second) }, nil
	}
	until, err := sheet.ParseUntil(text)
	if err != nil {
		return nil, usagef("--until: %w", err)
	}
	return func(time.Time) time.Time { return until }, nil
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
		revision, err := a.Ledger.Catalog(ctx)
		if err != nil {
			return err
		}
		page, err := a.Grants.List(ctx, c.Subject, c.Cursor, c.Limit)
		return printPage(e, c.output, page, err, "grants", func(t *table) { showGrants(t, &revision.Catalog, page.Items...) })
	})
}

type grantsMoveEndCommand struct {
	ID     string  `arg:"" help:"The id of the grant or trial."`
	Until  *string `xor:"end" required:"" placeholder:"WHEN" help:"The last day (UTC), a time, or a length from now such as 30d."`
	NoEnd  bool    `xor:"end" required:"" help:"Let it last for good."`
	Reason string  `required:"" help:"Why; it is kept in history."`
	output
}

func (*grantsMoveEndCommand) Help() string {
	return `One that has expired runs again.

Example:

	paidup grants move-end gr_3 --until 7d --reason "needs another week"`
}

func (c *grantsMoveEndCommand) Run(ctx context.Context, e *env) error {
	until, err := endOf(c.Until)
	if err != nil {
		return err
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		g, err := a.Grants.MoveEnd(ctx, c.ID, until(a.DB.Now()), operator(), c.Reason)
		if err != nil {
			return err
		}
		return c.printGrant(ctx, e, a, g)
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
		return c.printGrant(ctx, e, a, done.Grant)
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
