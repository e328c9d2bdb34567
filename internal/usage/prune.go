package usage

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

const (
	day = 24 * time.Hour
	// KeysLast is how long a spending can be repeated or released. It is longer than any month,
	// so a month's window is summed exactly wherever its start moves.
	KeysLast = 35 * day
	// pruneBatch keeps a delivery's wait behind one step short.
	pruneBatch = 500
)

// Pruning sums old spendings by the day, and forgets their keys.
type Pruning struct{ DB *store.DB }

// cutoff is a day past KeysLast, so that no release meets a spending as it is summed. It
// moves once an hour, so that pruning works in batches.
func (p Pruning) cutoff() time.Time { return p.DB.Now().Add(-KeysLast - day).Truncate(time.Hour) }

// Due reports whether any spending is old enough.
func (p Pruning) Due(ctx context.Context) (bool, error) {
	return p.DB.HasSpendingsBefore(ctx, p.cutoff())
}

// Step sums some of them.
func (p Pruning) Step(ctx context.Context) error {
	return p.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SumSpendings(ctx, p.cutoff(), pruneBatch) })
}
