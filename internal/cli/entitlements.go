package cli

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/explain"
)

type entitlementsCommand struct {
	Subject string `arg:"" help:"Your application's id for a user, a team or a licence."`
	output
}

func (*entitlementsCommand) Help() string {
	return `A subject that was never seen has the default plan, at version 0. A meter shows its
allowance; "paidup usage show" has what is left of it.

Example:

	paidup entitlements org_42`
}

func (c *entitlementsCommand) Run(ctx context.Context, e *env) error {
	if err := ledger.CheckSubject(c.Subject); err != nil {
		return err
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		held, err := entitlementsOf(ctx, a, c.Subject)
		if err != nil {
			return err
		}
		return c.print(e, held.Entitlements, func(t *table) { showEntitlements(t, held) })
	})
}

// holding is a subject's entitlements, with what it takes to put them in words.
type holding struct {
	entitlement.Entitlements
	// declared is needed since an entitlement does not say that it is a meter.
	declared map[string]entitlement.Feature
	// whyNoVersion is set at version 0.
	whyNoVersion string
}

func entitlementsOf(ctx context.Context, a *app.App, subject string) (held holding, err error) {
	revision, err := a.Ledger.Catalog(ctx)
	if err != nil {
		return held, err
	}
	held.declared = revision.Features
	held.Entitlements, err = a.Ledger.Entitlements(ctx, subject)
	if err != nil || held.Version != 0 {
		return held, err
	}
	used, err := a.DB.HasUsage(ctx, subject)
	held.whyNoVersion = " (never seen, or its last change could not be recorded)"
	if used {
		held.whyNoVersion = " (seen only through holders, spending or keys, or its last change could not be recorded)"
	}
	return held, err
}

func showEntitlements(t *table, held holding) {
	version, declared := strconv.FormatInt(held.Version, 10)+held.whyNoVersion, held.declared
	t.row("Subject", held.Subject)
	t.row("Plans", orDash(strings.Join(held.Plans, ", ")))
	t.row("Version", version)
	t.row()
	t.row("FEATURE", "VALUE")
	for _, name := range slices.Sorted(maps.Keys(held.Features)) {
		f := held.Features[name]
		value := explain.Value(f)
		if declared[name].IsMeter() && !f.Unlimited {
			value += perWindow(declared[name])
			if f.Granted && !f.Allows(1) {
				value += ", and has a pack"
			}
		}
		if !f.Until.IsZero() {
			value += " (bought until " + timestamp(f.Until) + ")"
		}
		t.row(name, value)
	}
}
