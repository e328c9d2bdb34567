package cli

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/ops/diff"
	"github.com/paidup-dev/paidup/internal/store"
)

// The flags are pointers so that an empty one, as from an unset variable, is
// refused rather than left out.
type diffCommand struct {
	Catalog *string `placeholder:"FILE" help:"An edited configuration, or a file with only features and plans."`
	Against *string `placeholder:"FILE" help:"Your application's table, as CSV: subject, plan and any limits. - is standard input."`
	CSV     *string `placeholder:"FILE" help:"Write every difference to a new file, as CSV. - is standard output."`
	output
}

func (*diffCommand) Help() string {
	return `It changes nothing and sends nothing, and exits 1 if there are differences. With both
flags, it compares your table with what the edited catalog would give.

Example:

	paidup diff --catalog new.toml
	paidup diff --against customers.csv --csv differences.csv`
}

func (c *diffCommand) checkUsage() error {
	for _, flag := range []*string{c.Catalog, c.Against, c.CSV} {
		if flag != nil && *flag == "" {
			return errEmptyName
		}
	}
	switch {
	case c.Catalog == nil && c.Against == nil:
		return usagef("say what to compare with: --catalog FILE, --against FILE or both")
	case c.JSON && c.CSV != nil && *c.CSV == "-":
		return usagef("--json and --csv - would share standard output; give --csv a file")
	}
	return nil
}

func (c *diffCommand) Run(ctx context.Context, e *env) error {
	if err := c.checkUsage(); err != nil {
		return err
	}
	cfg, err := config.LoadWithoutSecrets(e.configPath())
	if err != nil {
		return err
	}
	var summary diff.Summary
	err = store.Inspect(ctx, cfg.Database, func(view *store.View) error {
		comparison, err := c.comparison(ctx, e, view)
		if err != nil {
			return err
		}
		return c.withReports(e, func(reports ...diffReport) (err error) {
			summary, err = comparison.Run(ctx, view, func(d diff.Difference) error {
				return toEach(reports, func(r diffReport) error { return r.add(d) })
			})
			if err != nil {
				return err
			}
			return toEach(reports, func(r diffReport) error { return r.finish(summary) })
		})
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted before the comparison was complete")
	case err == nil && summary.Differs():
		return errors.New("there are differences")
	}
	return err
}

func (c *diffCommand) comparison(ctx context.Context, e *env, view *store.View) (*diff.Comparison, error) {
	comparison, err := diff.New(ctx, view)
	if err != nil {
		return nil, err
	}
	if c.Catalog != nil {
		edited, err := config.LoadCatalog(*c.Catalog, *comparison.Current)
		if err == nil {
			err = comparison.Edit(ctx, view, edited)
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case c.Against == nil:
	case *c.Against == "-":
		comparison.Table, err = diff.ReadTable(e.stdin, comparison.After())
	default:
		comparison.Table, err = diff.OpenTable(*c.Against, comparison.After())
	}
	return comparison, err
}

// withReports runs work with the reports that the flags ask for.
func (c *diffCommand) withReports(e *env, work func(...diffReport) error) error {
	stdout := bufio.NewWriterSize(e.stdout, 64<<10)
	var shown diffReport = &diffForPeople{w: stdout}
	if c.JSON {
		shown = &diffJSON{w: stdout}
	}
	var err error
	switch {
	case c.CSV == nil:
		err = work(shown)
	case *c.CSV == "-":
		err = work(newDiffCSV(stdout))
	default:
		err = archive.CreateFile(*c.CSV, func(f *os.File) error { return work(newDiffCSV(f), shown) })
	}
	if err != nil {
		return err
	}
	return stdout.Flush()
}

// diffReport takes differences as they are found, so that none has to be kept.
type diffReport interface {
	add(diff.Difference) error
	finish(diff.Summary) error
}

func toEach(reports []diffReport, do func(diffReport) error) error {
	for _, r := range reports {
		if err := do(r); err != nil {
			return err
		}
	}
	return nil
}
