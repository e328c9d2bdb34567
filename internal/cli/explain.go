package cli

import (
	"context"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

type explainCommand struct {
	Subject string `arg:"" help:"A subject, or else a buyer's email, a licence key or any of the provider's ids."`
	At      string `placeholder:"TIME" help:"A past moment, in UTC unless it has a zone. A date alone means the end of that day."`
	output
}

func (*explainCommand) Help() string {
	return `It only reads. With --at, it answers from the purchases, grants and catalog of that moment.

Example:

	paidup explain buyer@example.com --at "2026-11-03 14:00"`
}

func (c *explainCommand) Run(ctx context.Context, e *env) error {
	at, err := sheet.ParseUntil(c.At)
	if err != nil {
		return usagef("--at %w", err)
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		x, err := a.Explainer.Explain(ctx, c.Subject, at)
		if err != nil {
			return err
		}
		return c.print(e, x, func(t *table) {
			for _, line := range x.Lines() {
				t.row(line)
			}
		})
	})
}
