package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

type licensesIssueCommand struct {
	Subject  *string `arg:"" optional:"" help:"Whose key it is."`
	Purchase *string `placeholder:"ID" help:"In place of a subject: a purchase of a plan with license = true, by Paidup's id or the provider's."`
	Reason   string  `help:"Why; it is kept with the key."`
	output
}

func (*licensesIssueCommand) Help() string {
	return `The key is shown only now. A purchase's key follows it to a new owner, and ends with its refund.

Example:

	paidup licenses issue org_42
	paidup licenses issue --purchase pur_12 --reason lost`
}

func (c *licensesIssueCommand) Run(ctx context.Context, e *env) error {
	if (c.Subject == nil) == (c.Purchase == nil) {
		return usagef("give a subject or --purchase, and not both")
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		issued, err := c.issue(ctx, a)
		if err != nil {
			return err
		}
		// The key is stored, so a failed look at it must not keep it from being shown.
		if idle, _ := a.Licenses.GivesNothing(ctx, issued.Key); idle {
			fmt.Fprintf(e.stderr, "This key gives nothing now. To see why, run: paidup explain %s\n", issued.ID)
		}
		return c.print(e, issued, func(t *table) {
			t.row("ID", issued.ID)
			t.row("Key", string(issued.Key))
		})
	})
}

func (c *licensesIssueCommand) issue(ctx context.Context, a *app.App) (usage.IssuedKey, error) {
	if c.Subject != nil {
		return a.Licenses.Issue(ctx, *c.Subject, operator(), c.Reason)
	}
	p, err := a.Ledger.Purchase(ctx, *c.Purchase)
	if err != nil {
		return usage.IssuedKey{}, err
	}
	row, _ := ids.Purchase.Parse(p.ID)
	return a.Licenses.IssueFor(ctx, row, usage.NewKey(), operator(), c.Reason)
}

type licensesListCommand struct {
	Subject string `arg:"" help:"Whose keys and devices to list."`
	paging
	output
}

func (*licensesListCommand) Help() string {
	return `It shows no key itself, since Paidup stores none. --limit and --cursor page through the keys.
To find a subject by a key or an email, and to see why a key gives nothing, use "paidup explain".

Example:

	paidup licenses list org_42`
}

func (c *licensesListCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		if err := a.Licenses.Check(); err != nil {
			return err
		}
		keys, err := a.Licenses.List(ctx, c.Subject, c.Cursor, c.Limit)
		if err != nil {
			return err
		}
		devices, err := a.Usage.Holders(ctx, store.Limit{Subject: c.Subject, Feature: a.Licenses.Devices}, "", 0)
		if err != nil {
			return err
		}
		if !c.JSON {
			defer hintAtMore(e, keys.NextCursor)
		}
		return c.print(e, struct {
			Keys    ids.Page[usage.LicenseKey] `json:"keys"`
			Devices usage.Holders              `json:"devices"`
		}{keys, devices}, func(t *table) {
			showKeys(t, keys.Items...)
			t.row()
			t.row(fmt.Sprintf("Devices: %d, with a limit of %s.", devices.Used, orUnlimited(devices.Limit)))
			if len(devices.Items) > 0 {
				showHolders(t, devices.Items...)
			}
			if devices.NextCursor != nil {
				t.row(`These are the oldest. "paidup holders list" has the rest.`)
			}
		})
	})
}

func showKeys(t *table, keys ...usage.LicenseKey) {
	if len(keys) == 0 {
		t.row("No keys.")
		return
	}
	t.row("KEY", "SUBJECT", "PURCHASE", "STATE", "ISSUED", "BY", "REVOKED")
	for _, k := range keys {
		t.row(k.ID, orDash(k.Subject), orDash(k.Purchase), k.State, timestamp(k.CreatedAt), k.CreatedBy, orDash(timestamp(k.RevokedAt)))
	}
}

// maxKeyInput is far more than a key, however it is spaced.
const maxKeyInput = 4096

type licensesRevokeCommand struct {
	// Key is a list, or the parser's error would repeat part of a key that was typed with spaces.
	Key    []string `arg:"" help:"The key's id, or the key itself. - reads it from standard input, which keeps it out of your shell's history."`
	Reason string   `help:"Why; it is kept with the key."`
	output
}

func (*licensesRevokeCommand) Help() string {
	return `It frees no device, and a device goes on working offline until its token expires.

Example:

	paidup licenses revoke lk_7 --reason leaked
	paidup licenses revoke - --reason leaked`
}

func (c *licensesRevokeCommand) Run(ctx context.Context, e *env) error {
	text := strings.Join(c.Key, " ")
	if text == "-" {
		read, err := io.ReadAll(io.LimitReader(e.stdin, maxKeyInput))
		if err != nil {
			return err
		}
		text = string(read)
	}
	key := usage.Key(strings.TrimSpace(text))
	if key == "" {
		return usagef("no key was given; give one key, or its id")
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		was, err := a.Licenses.Find(ctx, key)
		if err != nil {
			return err
		}
		k, err := a.Licenses.Revoke(ctx, was.ID, operator(), c.Reason)
		if err != nil {
			return err
		}
		if !was.RevokedAt.IsZero() {
			fmt.Fprintln(e.stderr, "It was revoked already, so nothing changed.")
		}
		return c.print(e, k, func(t *table) { showKeys(t, k) })
	})
}
