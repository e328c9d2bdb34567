package owners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

// check returns what would become of each row of a file that names a subject, and counts the others.
func (s Owners) check(ctx context.Context, r io.Reader) (rows []Row, empty int, err error) {
	file, err := sheet.NewReader(r, sheet.Columns{Required: []string{"purchase", "subject"}, Optional: []string{"provider_id"}})
	if err != nil {
		return nil, 0, err
	}
	first := map[string]Row{}
	err = eachRow(file, func(cells sheet.Row) error {
		if cells.Text("subject") == "" {
			empty++
			return nil
		}
		row, err := s.checkRow(ctx, cells)
		if err != nil {
			return err
		}
		earlier, repeated := first[row.Purchase]
		switch {
		case !repeated:
			first[row.Purchase] = row
		case earlier.Subject != row.Subject:
			return cells.Problem("purchase", fmt.Errorf("line %d gives it to %q; remove one of the two", earlier.Line, earlier.Subject))
		case row.Outcome == Assigned:
			row.Outcome = Unchanged
		}
		rows = append(rows, row)
		return nil
	})
	return rows, empty, err
}

func (s Owners) checkRow(ctx context.Context, cells sheet.Row) (row Row, err error) {
	p, err := s.Ledger.Purchase(ctx, cells.Text("purchase"))
	if err != nil {
		return row, blame(cells, "purchase", err)
	}
	// Paidup's ids mean other purchases in another database.
	if id := cells.Text("provider_id"); id != "" && id != p.ProviderID {
		return row, cells.Problem("provider_id", fmt.Errorf("%s is %s here; the file is from another database or its cells have changed, so list the purchases again", p.ID, p.ProviderID))
	}
	row = Row{Line: cells.Line, Purchase: p.ID, Outcome: Assigned}
	row.Subject, row.NewSubject, err = s.subjectIn(ctx, cells)
	if err != nil {
		return row, err
	}
	if p.Subject != "" {
		row.heldBy(p.Subject)
		return row, nil
	}
	erases, err := s.Ledger.WouldErase(ctx, p.ID, row.Subject)
	if erases {
		return row, cells.Problem("subject", errors.New("it was erased, and this would erase the purchase's buyer too; empty the cell, and if that is meant, assign the purchase by itself"))
	}
	if err == nil && row.NewSubject {
		row.LikeBuyer, err = s.Ledger.NamesBuyer(ctx, row.Subject)
	}
	return row, err
}

// subjectIn returns a row's subject, and whether Paidup has never seen it. One that it has
// not may be a known one, changed on its way through a spreadsheet.
func (s Owners) subjectIn(ctx context.Context, cells sheet.Row) (subject string, unseen bool, err error) {
	subject, err = cells.Subject("subject")
	if err != nil {
		return "", false, err
	}
	if known, err := s.DB.Knows(ctx, subject); known || err != nil {
		return subject, false, err
	}
	if plain := sheet.Unescape(subject); plain != subject {
		known, err := s.DB.Knows(ctx, plain)
		return plain, !known, errors.Join(err, cells.Problem("subject", ledger.CheckSubject(plain)))
	}
	for _, alike := range lookalikes(subject) {
		known, err := s.DB.Knows(ctx, alike)
		if known {
			err = cells.Problem("subject", fmt.Errorf(
				"it is new, and Paidup knows only %+q, which a spreadsheet may have changed; enter that as text, or if the new one is meant, assign the purchase by itself", alike))
		}
		if err != nil {
			return "", false, err
		}
	}
	return subject, true, nil
}

// maxDigits is the longest number whose leading zeros are looked for.
const maxDigits = 20

// lookalikes returns what a subject may have been before it got a capital, had its accents
// encoded another way, or lost its leading zeros.
func lookalikes(subject string) []string {
	alike := []string{strings.ToLower(subject), norm.NFC.String(subject), norm.NFD.String(subject)}
	for padded := "0" + subject; len(padded) <= maxDigits && strings.Trim(padded, "0123456789") == ""; padded = "0" + padded {
		alike = append(alike, padded)
	}
	return slices.DeleteFunc(alike, func(s string) bool { return s == subject })
}
