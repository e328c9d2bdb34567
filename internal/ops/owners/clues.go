package owners

import (
	"context"
	"errors"
	"io"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Clue is what may lead to a purchase's owner.
type Clue struct{ OldID, Email string }

// Clues holds what a seller knows and the provider did not say, by the purchase's row.
type Clues map[int64]Clue

// ReadClues reads a file of them, or returns an error that names its bad rows.
func (s Owners) ReadClues(ctx context.Context, r io.Reader) (Clues, error) {
	file, err := sheet.NewReader(r, sheet.Columns{Required: []string{"purchase"}, Optional: []string{"old_id", "email"}})
	if err != nil {
		return nil, err
	}
	if !file.Has("old_id") && !file.Has("email") {
		return nil, errors.New("the header has no column named old_id or email; add or rename one")
	}
	clues := Clues{}
	return clues, eachRow(file, func(row sheet.Row) error {
		clue := Clue{OldID: row.Text("old_id"), Email: billing.EmailIn(row.Text("email"))}
		// A spreadsheet damages a numeric id in the same ways as a subject's.
		_, damaged := row.Subject("old_id")
		switch {
		case clue.Email == "" && row.Text("email") != "":
			return row.Problem("email", errors.New("write one address, or leave the cell empty"))
		case clue.OldID != "" && !provider.ValidID(clue.OldID):
			return row.Problem("old_id", errors.New("write the old provider's id for the subscription, or leave the cell empty"))
		case clue.OldID != "" && damaged != nil:
			return damaged
		case clue == Clue{}:
			return nil
		}
		p, err := s.Ledger.Purchase(ctx, row.Text("purchase"))
		if err != nil {
			return blame(row, "purchase", err)
		}
		id, _ := ids.Purchase.Parse(p.ID)
		if before, seen := clues[id]; seen && before != clue {
			return row.Problem("purchase", errors.New("an earlier row says something else of it; remove one of the two"))
		}
		clues[id] = clue
		return nil
	})
}

// eachRow gathers the problems of all rows, and stops at any other error.
func eachRow(file *sheet.Reader, take func(sheet.Row) error) error {
	var report sheet.Report
	rows := 0
	for row, err := range file.Rows() {
		rows++
		if report.Add(err) {
			continue
		}
		err = take(row)
		if _, oneRow := errors.AsType[*sheet.Problem](err); err != nil && !oneRow {
			return err
		}
		report.Add(err)
	}
	if rows == 0 {
		return errors.New("the file has a header and no rows; check that the right sheet was saved")
	}
	return report.Err()
}

// blame puts a refusal down to a cell. A failure of the database is no cell's.
func blame(row sheet.Row, column string, err error) error {
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return row.Problem(column, err)
	}
	return err
}
