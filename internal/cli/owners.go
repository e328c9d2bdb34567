package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ops/owners"
)

type ownersCommand struct {
	Evidence *string `placeholder:"FILE" help:"More to match by, such as the provider's import report: a CSV with the columns purchase, and old_id or email. - is standard input."`
	CSV      *string `placeholder:"FILE" help:"Write the list to a new file, to review and give to assign --file. - is standard output."`
	output
}

func (*ownersCommand) Help() string {
	return `It changes nothing. A suggestion comes from the subscription that a purchase was imported
from, or from the same email at another connection. Anybody can type any email, so check those.

Example:

	paidup owners
	paidup owners --evidence imported.csv --csv owners.csv`
}

func (c *ownersCommand) Run(ctx context.Context, e *env) error {
	if c.Evidence != nil && *c.Evidence == "" {
		return errEmptyName
	}
	if err := checkCSV(c.CSV, c.output); err != nil {
		return err
	}
	return e.withDatabase(ctx, func(a *app.App) error {
		clues, err := c.clues(ctx, e, a.Owners)
		if err != nil {
			return err
		}
		list, err := a.Owners.List(ctx, clues)
		if err == nil {
			err = c.write(e, list)
		}
		if err == nil && !c.JSON {
			c.sumUp(e.stderr, list)
		}
		return err
	})
}

func (c *ownersCommand) clues(ctx context.Context, e *env, s owners.Owners) (owners.Clues, error) {
	if c.Evidence == nil {
		return nil, nil
	}
	file, err := e.open(*c.Evidence)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.ReadClues(ctx, file)
}

func (c *ownersCommand) write(e *env, list []owners.Ownerless) error {
	if c.CSV != nil {
		return e.create(*c.CSV, func(w io.Writer) error { return writeOwners(w, list) })
	}
	return c.print(e, struct {
		Items []owners.Ownerless `json:"items"`
	}{list}, func(t *table) {
		if len(list) > 0 {
			t.row("PURCHASE", "CONNECTION", "PLAN", "BUYER", "SUGGESTED", "MATCH", "EVIDENCE")
		}
		for _, o := range list {
			t.row(o.Purchase, o.Connection, orDash(strings.Join(o.Plans, ", ")), orDash(strings.TrimSpace(o.Name+" "+o.Email)), orDash(o.Subject), string(o.Match), o.Evidence)
		}
	})
}

func writeOwners(w io.Writer, list []owners.Ownerless) error {
	file := newCSV(w, "purchase", "subject", "match", "evidence", "name", "email", "plan", "connection", "provider_id")
	for _, o := range list {
		// Read back, it would be some other subject.
		if o.Subject != strings.TrimSpace(printable(o.Subject)) {
			o.Subject, o.Evidence = "", o.Evidence+" A cell cannot hold that subject, so assign this purchase by itself."
		}
		if err := file.row(o.Purchase, o.Subject, string(o.Match), o.Evidence, o.Name, o.Email, strings.Join(o.Plans, ", "), o.Connection, o.ProviderID); err != nil {
			return err
		}
	}
	return file.flush()
}

func (c *ownersCommand) sumUp(w io.Writer, list []owners.Ownerless) {
	if len(list) == 0 {
		fmt.Fprintln(w, "Every purchase that gives access has a subject.")
		return
	}
	n := map[owners.Match]int{}
	for _, o := range list {
		n[o.Match]++
	}
	fmt.Fprintf(w, "With no subject: %d. Suggested by old id: %d; by email: %d. Several candidates: %d. None: %d.\n",
		len(list), n[owners.ByOldID], n[owners.ByEmail], n[owners.Several], n[owners.None])
	next := "Check the file's column \"subject\", then run: paidup assign --file FILE --reason \"…\" --dry-run"
	if c.CSV == nil {
		next = "To review and assign them, add --csv owners.csv"
	}
	fmt.Fprintln(w, "Nothing was assigned.", next)
}
