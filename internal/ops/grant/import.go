package grant

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/store"
)

// Imported is what an import did, or would do.
type Imported struct {
	DryRun bool `json:"dry_run"`
	Rows   int  `json:"rows"`
	Added  int  `json:"added"`
	// Known rows were imported before, or repeat another row.
	Known int `json:"known"`
	// Expired counts the added grants whose end has passed already.
	Expired int `json:"expired"`
}

// Import adds the grants in a spreadsheet's CSV, all or none. A row is known by
// all but its reason, so importing a file again adds nothing, and does not bring
// back a grant that was revoked.
func (s Grants) Import(ctx context.Context, file io.Reader, actor string, dryRun bool) (done Imported, err error) {
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return done, err
	}
	rows, err := sheet.ReadGrants(file, slices.Sorted(maps.Keys(revision.Plans)))
	if err != nil {
		return done, fmt.Errorf("nothing was imported: %w", err)
	}
	var names []string
	for _, row := range rows {
		names = append(names, row.Subject)
	}
	write := s.DB.Write
	if dryRun {
		write = s.DB.DryRun
	}
	err = write(ctx, func(ctx context.Context, tx *store.Tx) error {
		done = Imported{DryRun: dryRun, Rows: len(rows)}
		return s.Ledger.Amend(ctx, tx, names, func(subjects []store.Subject, revision *store.Revision) (err error) {
			for _, row := range rows {
				g := store.Grant{Subject: row.Subject, CreatedBy: actor, Reason: row.Reason}
				g.Grant, err = (Request{Plan: row.Plan, Quantity: &row.Quantity, Until: row.Until}).grant(&revision.Catalog)
				if err != nil {
					return fmt.Errorf("nothing was imported: line %d: %w", row.Line, err)
				}
				g.RequestKey = requestKey("import", g.Subject, g.Plan, g.Quantity, g.Until.UnixMicro())
				i, _ := slices.BinarySearchFunc(subjects, g.Subject, func(s store.Subject, name string) int { return strings.Compare(s.Subject, name) })
				added, err := insert(ctx, tx, &g, &subjects[i])
				if err != nil {
					return err
				}
				done.count(added, !g.Runs(tx.Now))
			}
			return nil
		})
	})
	return done, err
}

func (i *Imported) count(added, expired bool) {
	if !added {
		i.Known++
		return
	}
	i.Added++
	if expired {
		i.Expired++
	}
}
