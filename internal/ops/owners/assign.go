package owners

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
)

// Outcome is what became of a row, or would in a dry run.
type Outcome string

// A purchase is Unchanged where it was the subject's already, and Owned where it is another's.
const (
	Assigned  Outcome = "assigned"
	Unchanged Outcome = "unchanged"
	Owned     Outcome = "owned"
)

// Row is a file's row that names a subject.
type Row struct {
	Line     int     `json:"line"`
	Purchase string  `json:"purchase"`
	Subject  string  `json:"subject"`
	Outcome  Outcome `json:"outcome"`
	// Owner is set where the outcome is Owned.
	Owner string `json:"owner,omitempty"`
	// NewSubject marks a subject that Paidup had never seen, and LikeBuyer such a one
	// that looks like a buyer's email or a purchase's id.
	NewSubject bool `json:"new_subject,omitempty"`
	LikeBuyer  bool `json:"like_buyer,omitempty"`
}

func (r *Row) heldBy(owner string) {
	r.Outcome = Unchanged
	if owner != r.Subject {
		r.Outcome, r.Owner = Owned, owner
	}
}

// Result is what a file did, or would do.
type Result struct {
	DryRun bool `json:"dry_run"`
	// Empty counts the rows that name no subject.
	Empty int   `json:"empty"`
	Rows  []Row `json:"rows"`
}

// Assign gives each ownerless purchase in a CSV to its row's subject, unless any row is bad.
// Each is a write of its own, so that a long file holds up no delivery. Running the
// file again goes on where it stopped.
func (s Owners) Assign(ctx context.Context, file io.Reader, reason, actor string, dryRun bool) (Result, error) {
	if err := fault.CheckReason(reason); err != nil {
		return Result{}, err
	}
	rows, empty, err := s.check(ctx, file)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was assigned: %w", err)
	}
	done := Result{DryRun: dryRun, Empty: empty, Rows: append([]Row{}, rows...)}
	for i := range done.Rows {
		row := &done.Rows[i]
		if dryRun || row.Outcome != Assigned {
			continue
		}
		assigned, err := s.Ledger.Assign(ctx, ledger.Assignment{Purchase: row.Purchase, Subject: row.Subject, Reason: reason, From: new(""), UnlessErased: true}, actor)
		f, refused := errors.AsType[*fault.Error](err)
		switch {
		case refused && f.Code == ledger.OwnerChanged:
			row.heldBy(assigned.Former)
		case err != nil:
			return Result{}, fmt.Errorf("stopped at line %d: %w; the rows above it are done, and the same command goes on from there", row.Line, err)
		}
	}
	return done, nil
}
