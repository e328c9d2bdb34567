package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/overview"
)

type subjectsCommand struct {
	Plan   string `placeholder:"PLAN" help:"Only those that hold this plan."`
	Status string `placeholder:"STATUS" help:"paying, new or churned; or past_due, active, canceling, trialing, one_time, free, granted or none."`
	paging
	output
}

func (*subjectsCommand) Help() string {
	return `Example:

	paidup subjects --plan team --status past_due`
}

func (c *subjectsCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Overseer.Subjects(ctx, overview.SubjectFilter{Plan: c.Plan, Status: c.Status, Cursor: c.Cursor, Limit: c.Limit})
		return printPage(e, c.output, page, err, "subjects", func(t *table) {
			t.row("SUBJECT", "STATUS", "PLANS", "MRR", "FIRST PAYING", "CHURNED")
			for _, s := range page.Items {
				t.row(s.Subject, orDash(string(s.Status)), orDash(strings.Join(s.Plans, ", ")), orDash(s.Text()),
					orDash(timestamp(s.FirstPayingAt)), orDash(timestamp(s.ChurnedAt)))
			}
		})
	})
}

type statsCommand struct {
	History int `placeholder:"DAYS" help:"Also list the recorded days among the last so many, up to 366."`
	output
}

func (*statsCommand) Help() string {
	return `Trials, grants and one-time orders are not paying. A year counts as twelve months, and
currencies are never added together.

Example:

	paidup stats --history 7`
}

func (c *statsCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		s, err := a.Overseer.Stats(ctx, c.History)
		if err != nil {
			return err
		}
		if s.Behind > 0 {
			fmt.Fprintf(e.stderr, "%d of %d subjects are yet to be counted again, which a running server does.\n", s.Behind, s.Subjects)
		}
		return c.print(e, s, func(t *table) {
			showStats(t, s)
			if c.History > 0 {
				t.row()
				t.row("DAY", "PAYING", "TRIALING", "MRR")
				for _, d := range s.History {
					t.row(d.Date, number(d.Paying), number(d.Trialing), orDash(d.Text()))
				}
			}
		})
	})
}

func showStats(t *table, s overview.Stats) {
	since := " since " + s.PeriodStart.Format(time.DateOnly)
	t.field("Paying", fmt.Sprintf("%d, of which %d past due and %d canceling", s.Paying, s.PastDue, s.Canceling))
	t.field("Trialing", number(s.Trialing))
	t.field("One-time", number(s.OneTime))
	t.field("New", number(s.New)+since)
	t.field("Churned", number(s.Churned)+since)
	t.field("MRR", orDash(s.Text()))
	t.field("Counted", timestamp(s.CountedAt))
}
