package cli

import (
	"context"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
)

type keysCommand struct{ output }

func (*keysCommand) Help() string {
	return `Look here before you remove a key that has been replaced. A use shows within a minute.

Example:

	paidup keys`
}

func (c *keysCommand) Run(ctx context.Context, e *env) error {
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		page, err := a.KeyUses.List(ctx)
		return printPage(e, c.output, page, err, "keys", func(t *table) {
			t.row("KEY", "SCOPE", "LAST USED")
			for _, k := range page.Items {
				t.row(k.Name, k.Scope, orDash(timestamp(k.LastUsedAt)))
			}
		})
	})
}
