package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/keyimport"
)

type licensesImportCommand struct {
	File          *string `arg:"" optional:"" help:"A CSV with the columns key, and subject or purchase, and optionally device, label and revoked; - for standard input."`
	Connection    string  `placeholder:"NAME" help:"Without a file: whose keys to read. The default is the one connection whose provider issues keys."`
	TrustMetadata bool    `help:"Without a file: give a key to a subject that only a buyer's metadata names, where its plan is not licensed."`
	DryRun        bool    `help:"Check, count and list, and change nothing."`
	output
}

func (*licensesImportCommand) Help() string {
	return `If any row of a file is bad, it names them all and imports nothing. From a provider it imports
what it can, and exits 1 if it left a key out. Either can be repeated, and then adds only what is new.

Example:

	paidup licenses import keys.csv --dry-run
	paidup licenses import --connection lemonsqueezy --dry-run`
}

func (c *licensesImportCommand) Run(ctx context.Context, e *env) (err error) {
	var done keyimport.Result
	switch {
	case c.File == nil:
		done, err = c.fromConnection(ctx, e)
	case c.Connection != "" || c.TrustMetadata:
		return usagef("--connection and --trust-metadata are for an import from a provider; leave them out, or leave out the file")
	default:
		done, err = c.fromFile(ctx, e)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted before the import was complete; run the same command again")
	}
	if err == nil {
		err = c.print(e, done, func(t *table) { showKeyImport(t, done) })
	}
	if err == nil && done.LeftOut > 0 {
		err = fmt.Errorf("keys %s: %d; the list above gives each cause", dryOr(done.DryRun, "that would be left out", "left out"), done.LeftOut)
	}
	return err
}

func (c *licensesImportCommand) fromFile(ctx context.Context, e *env) (done keyimport.Result, err error) {
	file, err := e.open(*c.File)
	if err != nil {
		return done, err
	}
	defer file.Close()
	err = e.withDatabase(ctx, func(a *app.App) (err error) {
		done, err = a.KeyImporter().FromFile(ctx, file, operator(), c.DryRun)
		return err
	})
	return done, err
}

func (c *licensesImportCommand) fromConnection(ctx context.Context, e *env) (done keyimport.Result, err error) {
	err = e.withApp(ctx, config.Load, func(a *app.App) error {
		importer := a.KeyImporter()
		if len(importer.Sources()) == 0 {
			return usagef("no connection's provider issues licence keys that Paidup can read; give a CSV file instead")
		}
		name, err := choose("--connection", c.Connection, "connections whose providers issue licence keys", importer.Sources())
		if err != nil {
			return err
		}
		var shownAt time.Time
		done, err = importer.FromConnection(ctx, keyimport.Request{
			Connection: name, Actor: operator(), DryRun: c.DryRun, TrustMetadata: c.TrustMetadata,
			Progress: func(step string) {
				if time.Since(shownAt) >= progressEvery || strings.HasPrefix(step, "waiting") {
					shownAt = time.Now()
					fmt.Fprintf(e.stderr, "%s: %s\n", name, step)
				}
			},
		})
		return err
	})
	return done, err
}

// showKeyImport lists the findings under their advice, and ends with the counts.
func showKeyImport(t *table, done keyimport.Result) {
	for i, f := range done.Findings {
		if i == 0 || done.Findings[i-1].Code != f.Code {
			heading := string(f.Code)
			if f.Code.LeftOut() {
				heading += ", left out"
			}
			t.row(heading + ": " + f.Code.Advice())
			t.row("PROVIDER'S ID", "PURCHASE", "DETAIL")
		}
		t.row(orDash(f.ProviderID), orDash(f.Purchase), f.Detail)
		if i+1 == len(done.Findings) || done.Findings[i+1].Code != f.Code {
			t.row()
		}
	}
	unlessZero := func(name string, n int) {
		if n > 0 {
			t.row(name, number(n))
		}
	}
	t.row(dryOr(done.DryRun, "Keys to add", "Keys added"), number(done.KeysAdded))
	t.row("Keys known before", number(done.KeysKnown))
	t.row(dryOr(done.DryRun, "Of all those, to revoke", "Of all those, revoked now"), number(done.KeysRevoked))
	unlessZero("Keys left out", done.LeftOut)
	unlessZero("Keys of another store or mode", done.Foreign)
	t.row(dryOr(done.DryRun, "Devices to add", "Devices added"), number(done.DevicesAdded))
	unlessZero("Of those, past their limit", done.DevicesInactive)
	t.row("Devices known before, or freed since", number(done.DevicesKnown))
	unlessZero("Devices of revoked keys, left out", done.DevicesOfRevoked)
	t.field("Columns ignored", strings.Join(done.IgnoredColumns, ", "))
}
