package overview

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// FewChanges is how many changes, and so at most how many subjects, can be
	// counted while somebody waits.
	FewChanges  = 10_000
	censusEvery = 5 * time.Minute
	// censusTimeout allows for the one call in the background that reads a whole table.
	censusTimeout = 40 * time.Second
)

// Census counts the subjects by plan. A running total would be a row that every
// delivery writes, so a large database is counted in the background instead.
type Census struct {
	DB *store.DB
	// LiveUpTo is the number of changes up to which each look counts afresh.
	LiveUpTo int64
}

// stored returns the stored census with the newest change, or neither in a small database.
func (c Census) stored(ctx context.Context) (last store.Census, newest int64, err error) {
	if newest, err = c.DB.NewestChange(ctx); err != nil || newest <= c.LiveUpTo {
		return last, 0, err
	}
	last, err = c.DB.Census(ctx)
	return last, newest, err
}

// Read returns a census that is at most a few minutes behind.
func (c Census) Read(ctx context.Context) (store.Census, error) {
	last, _, err := c.stored(ctx)
	if err != nil || last.Change != 0 {
		return last, err
	}
	return c.DB.TakeCensus(ctx)
}

// Due reports whether the stored census is both old and overtaken.
func (c Census) Due(ctx context.Context) (bool, error) {
	last, newest, err := c.stored(ctx)
	return err == nil && last.Change != newest && c.DB.Now().Sub(last.CountedAt).Abs() >= censusEvery, err
}

// Step takes and stores a census.
func (c Census) Step(ctx context.Context) error {
	taken, err := c.DB.TakeCensus(store.WithCallTimeout(ctx, censusTimeout))
	if err != nil {
		return err
	}
	return c.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.SaveCensus(ctx, taken) })
}
