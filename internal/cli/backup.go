package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/ops/archive"
)

type backupCommand struct {
	File string `arg:"" help:"The file to create; it must not exist."`
}

func (*backupCommand) Help() string {
	return `The copy is of one moment, and a running server goes on working meanwhile. It holds
buyers' details, so only you may read it. For PostgreSQL, use pg_dump.

Example:

	paidup backup /var/backups/paidup-monday.db`
}

func (c *backupCommand) Run(ctx context.Context, e *env) error {
	if c.File == "" || c.File == "-" {
		return usagef("name the file to create; a backup cannot go to standard output")
	}
	return e.copying(ctx, func(database string) error {
		if err := archive.Backup(ctx, database, c.File); err != nil {
			return err
		}
		_, err := fmt.Fprintf(e.stdout, "Backed up %s to %s.\n", printable(database), printable(c.File))
		return err
	})
}
