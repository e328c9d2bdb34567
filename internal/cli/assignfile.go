package cli

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/owners"
)

// assignFile is the flags of assign for many purchases.
type assignFile struct {
	File   string `placeholder:"FILE" help:"Instead of one purchase, a CSV with the columns purchase and subject; - is standard input. It moves none that has an owner."`
	DryRun bool   `help:"With --file: check and count, and change nothing."`
}

func (c *assignCommand) checkUsage() error {
	switch {
	case c.File != "" && (c.Purchase != "" || c.Subject != "" || c.From != nil):
		return usagef("--file takes no purchase, subject or --from; it assigns only what belongs to nobody")
	case c.File == "" && c.DryRun:
		return usagef("--dry-run needs --file, so nothing was done")
	case c.File == "" && (c.Purchase == "" || c.Subject == ""):
		return usagef("give a purchase and a subject, or --file FILE")
	}
	return nil
}

func (c *assignCommand) runFile(ctx context.Context, e *env) error {
	file, err := e.open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	return e.withDatabase(ctx, func(a *app.App) error {
		done, err := a.Owners.Assign(ctx, file, c.Reason, operator(), c.DryRun)
		if err != nil {
			return err
		}
		return c.print(e, done, func(t *table) { showAssigned(t, done) })
	})
}

// showAssigned lists the rows that deserve a second look, and ends with the counts.
func showAssigned(t *table, done owners.Result) {
	n, unseen := map[owners.Outcome]int{}, 0
	for _, row := range done.Rows {
		n[row.Outcome]++
		if row.Outcome == owners.Assigned && row.NewSubject {
			unseen++
		}
		switch {
		case row.Outcome == owners.Owned:
			t.row(fmt.Sprintf("Line %d: %s stays with its owner %q, and does not go to %q.", row.Line, row.Purchase, row.Owner, row.Subject))
		case row.LikeBuyer:
			t.row(fmt.Sprintf("Line %d: %q looks like a buyer or a purchase; check that your application asks for it as a subject.", row.Line, row.Subject))
		}
	}
	if len(t.rows) > 0 {
		t.row()
	}
	t.row("Rows", number(len(done.Rows)+done.Empty))
	t.row(dryOr(done.DryRun, "To assign", "Assigned"), number(n[owners.Assigned]))
	t.row("Of those, to a subject never seen", number(unseen))
	t.row("Already that subject's, or repeated", number(n[owners.Unchanged]))
	t.row("Left with another owner", number(n[owners.Owned]))
	t.row("Left with no subject given", number(done.Empty))
}
