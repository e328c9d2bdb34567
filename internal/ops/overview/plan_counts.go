package overview

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// FewChanges is how many changes, and so at most how many subjects, can be
	// counted while somebody waits.
	FewChanges = 10_000
	countEvery = 5 * time.Minute
	// countFewEvery keeps a small database's day current, even if the emulator ends it early.
	countFewEvery = 10 * time.Second
	// commitLag allows for a write that began before a count, and committed after it.
	commitLag = 8 * time.Second
	// countTimeout allows for the one call in the background that reads a whole table.
	countTimeout = 40 * time.Second
)

// PlanCounts counts the subjects by plan and by status, and records each day's figures. A running
// total would be a row that every delivery writes, so a large database is counted in the background.
type PlanCounts struct {
	DB *store.DB
	// LiveUpTo is the number of changes up to which each look counts afresh.
	LiveUpTo int64
}

// Read returns counts that are at most a few minutes behind.
func (c PlanCounts) Read(ctx context.Context) (store.PlanCounts, error) {
	newest, err := c.DB.NewestChange(ctx)
	if err != nil {
		return store.PlanCounts{}, err
	}
	if newest > c.LiveUpTo {
		if last, err := c.DB.PlanCounts(ctx); err != nil || last.Change > c.LiveUpTo {
			return last, err
		}
	}
	return c.count(ctx)
}

// Due reports whether the stored counts are of another day, or both old and overtaken.
func (c PlanCounts) Due(ctx context.Context) (bool, error) {
	age, err := c.DB.AgeOfCounts(ctx)
	now, every := c.DB.Now(), countEvery
	if age.CountedChange <= c.LiveUpTo {
		every = countFewEvery
	}
	if err != nil || age.ChangedAt.IsZero() || now.Sub(age.CountedAt).Abs() < every {
		return false, err
	}
	return age.ChangedAt.After(age.CountedAt.Add(-commitLag)) || !now.Truncate(day).Equal(age.CountedAt.Truncate(day)), nil
}

// Step counts, and stores the counts with today's figures.
func (c PlanCounts) Step(ctx context.Context) error {
	taken, err := c.count(store.WithCallTimeout(ctx, countTimeout))
	if err != nil {
		return err
	}
	return c.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.SavePlanCounts(ctx, taken); err != nil || !known(taken) {
			return err
		}
		return tx.SaveDay(ctx, dayOf(taken))
	})
}

func (c PlanCounts) count(ctx context.Context) (store.PlanCounts, error) {
	counts, charges, err := c.DB.CountPlans(ctx, periodStart(c.DB.Now()))
	lists := priceLists{}
	if err == nil {
		err = lists.load(ctx, c.DB, charges)
	}
	counts.MRR, counts.Unpriced = lists.monthly(charges)
	return counts, err
}

// known is false before the first import, and until an upgrade has given every subject its
// status. The day would show a zero or a dip that never was.
func known(c store.PlanCounts) bool { return c.Subjects > 0 && c.Statuses[""] == 0 }

func dayOf(c store.PlanCounts) store.Day {
	d := store.Day{Start: c.CountedAt.UTC().Truncate(day), Trialing: c.Statuses[entitlement.Trialing], MRR: c.MRR, Unpriced: c.Unpriced}
	for status, n := range c.Statuses {
		if status.Paying() {
			d.Paying += n
		}
	}
	return d
}
