package cli

import (
	"bufio"
	"context"
	"io"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/archive"
)

type exportCommand struct {
	Output string `placeholder:"FILE" default:"-" help:"The file to create; the default is standard output."`
}

func (*exportCommand) Help() string {
	return `A header line comes first, and then a line for each row, all of one moment. Secrets
in payloads are masked; buyers' details are not. An export cannot be restored.

Example:

	paidup export --output paidup.jsonl`
}

func (c *exportCommand) Run(ctx context.Context, e *env) error {
	if c.Output == "" {
		return usagef("--output is empty; name a file, or leave the flag out")
	}
	return e.copying(ctx, func(database string) error {
		return e.create(c.Output, func(w io.Writer) error {
			buffered := bufio.NewWriterSize(w, 64<<10)
			if err := archive.Export(ctx, database, app.Masker(), printableJSON{buffered}); err != nil {
				return err
			}
			return buffered.Flush()
		})
	})
}
