package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

type holdersCommand struct {
	List holdersListCommand `cmd:"" help:"List who holds a subject's seats, oldest first."`
	Take holdersTakeCommand `cmd:"" help:"Give a holder a seat, if there is room."`
	Free holdersFreeCommand `cmd:"" help:"Free a holder's seat."`
}

func (*holdersCommand) Help() string {
	return `Example:

	paidup holders list org_42 seats`
}

// featureOf gives a command its first two arguments.
type featureOf struct {
	Subject string `arg:"" help:"Your application's id for a user or a team."`
	Feature string `arg:"" help:"The feature's name in the catalog."`
}

func (f featureOf) limit() store.Limit { return store.Limit(f) }

type holdersListCommand struct {
	featureOf
	Limit  int     `placeholder:"N" help:"Rows on a page, up to 500, which is the default."`
	Cursor string  `placeholder:"CURSOR" help:"Continue after an earlier page."`
	CSV    *string `placeholder:"FILE" help:"Write every page to a new file, as CSV. - is standard output."`
	output
}

func (*holdersListCommand) Help() string {
	return `A holder is inactive while the limit has room only for older ones.

Example:

	paidup holders list org_42 seats`
}

func (c *holdersListCommand) Run(ctx context.Context, e *env) error {
	if err := checkCSV(c.CSV, c.output); err != nil {
		return err
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Usage.Holders(ctx, c.limit(), c.Cursor, c.Limit)
		switch {
		case err != nil:
			return err
		case c.CSV != nil:
			return e.create(*c.CSV, func(w io.Writer) error { return c.writeFrom(ctx, a.Usage, page, w) })
		case !c.JSON:
			defer hintAtMore(e, page.NextCursor)
		}
		return c.print(e, page, func(t *table) {
			t.row("Limit", orUnlimited(page.Limit))
			t.row("Holders", number(page.Used))
			if len(page.Items) > 0 {
				t.row()
				showHolders(t, page.Items...)
			}
		})
	})
}

// writeFrom writes a page, and all that follow it.
func (c *holdersListCommand) writeFrom(ctx context.Context, u usage.Usage, page usage.Holders, w io.Writer) (err error) {
	file := newCSV(w, "holder", "active", "since", "label")
	for err == nil {
		for _, h := range page.Items {
			if err := file.row(h.ID, strconv.FormatBool(h.Active), timestamp(h.Since), h.Label); err != nil {
				return err
			}
		}
		if page.NextCursor == nil {
			return file.flush()
		}
		page, err = u.Holders(ctx, c.limit(), *page.NextCursor, c.Limit)
	}
	return err
}

func showHolders(t *table, holders ...usage.Holder) {
	header := []string{"HOLDER", "STATE", "SINCE", "LABEL"}
	// Only devices are ever seen.
	if slices.ContainsFunc(holders, func(h usage.Holder) bool { return !h.SeenAt.IsZero() }) {
		header = append(header, "LAST SEEN")
	}
	t.row(header...)
	for _, h := range holders {
		state := "inactive"
		if h.Active {
			state = "active"
		}
		t.row([]string{h.ID, state, timestamp(h.Since), orDash(h.Label), orDash(timestamp(h.SeenAt))}[:len(header)]...)
	}
}

type holdersTakeCommand struct {
	featureOf
	Holder string  `arg:"" help:"Your application's id for the member or the device."`
	Label  *string `placeholder:"TEXT" help:"A name for people. It replaces an earlier one."`
	output
}

func (*holdersTakeCommand) Help() string {
	return `It exits 1 if every seat is taken. A repeat takes no second seat.

Example:

	paidup holders take org_42 seats user_7 --label Jo`
}

func (c *holdersTakeCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		h, added, err := a.Usage.Take(ctx, c.limit(), c.Holder, c.Label)
		if err != nil {
			return err
		}
		if !added {
			fmt.Fprintln(e.stderr, "It was a holder already, and keeps its place.")
		}
		if c.Label != nil && *c.Label != h.Label {
			fmt.Fprintln(e.stderr, "The label was not kept, since this subject was erased.")
		}
		return c.print(e, h, func(t *table) { showHolders(t, h) })
	})
}

type holdersFreeCommand struct {
	featureOf
	Holder string `arg:"" help:"The holder's id."`
	Reason string `required:"" help:"Why; it is kept in history."`
	output
}

func (*holdersFreeCommand) Help() string {
	return `The oldest inactive holder, if there is one, takes the place.

Example:

	paidup holders free org_42 seats user_7 --reason left`
}

func (c *holdersFreeCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		if err := a.Usage.FreeFor(ctx, c.limit(), c.Holder, operator(), c.Reason); err != nil {
			return err
		}
		return c.print(e, struct {
			Freed string `json:"freed"`
		}{c.Holder}, func(t *table) { t.row("Freed", c.Holder) })
	})
}
