package overview

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// FewChanges is how many changes, and so at most how many subjects, can be
	// counted while somebody waits.
	FewChanges = 10_000
	countEvery = 5 * time.Minute
	// countTimeout allows for the one call in the background that reads a whole table.
	countTimeout = 40 * time.Second
)

// PlanCounts counts the subjects by plan. A running total would be a row that every
// delivery writes, so a large database is counted in the background instead.
type PlanCounts struct {
	DB *store.DB
	// LiveUpTo is the number of changes up to which each look counts afresh.
	LiveUpTo int64
}

// stored returns the stored counts with the newest change, or neither in a small database.
func (c PlanCounts) stored(ctx context.Context) (last store.PlanCounts, newest int64, err error) {
	newest, err = c.DB.NewestChange(ctx)
	if err != nil || newest <= c.LiveUpTo {
		return last, 0, err
	}
	last, err = c.DB.PlanCounts(ctx)
	return last, newest, err
}

// Read returns counts that are at most a few minutes behind.
func (c PlanCounts) Read(ctx context.Context) (store.PlanCounts, error) {
	last, _, err := c.stored(ctx)
	if err != nil || last.Change != 0 {
		return last, err
	}
	return c.DB.CountPlans(ctx)
}

// Due reports whether the stored counts are both old and overtaken.
func (c PlanCounts) Due(ctx context.Context) (bool, error) {
	last, newest, err := c.stored(ctx)
	return err == nil && last.Change != newest && c.DB.Now().Sub(last.CountedAt).Abs() >= countEvery, err
}

// Step counts the plans and stores the counts.
func (c PlanCounts) Step(ctx context.Context) error {
	taken, err := c.DB.CountPlans(store.WithCallTimeout(ctx, countTimeout))
	if err != nil {
		return err
	}
	return c.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SavePlanCounts(ctx, taken) })
}
