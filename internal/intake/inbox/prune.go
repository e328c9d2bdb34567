package inbox

import (
	"context"
	"math"
	"time"

	"github.com/paidup-dev/paidup/internal/store"
)

// pruneBatch keeps a delivery's wait behind one step of pruning short.
const pruneBatch = 500

// Pruned is what pruning did, or would do.
type Pruned struct {
	Before     time.Time `json:"before"`
	DryRun     bool      `json:"dry_run"`
	Payloads   int64     `json:"payloads" doc:"Finished events whose payload was dropped."`
	Unfinished int64     `json:"unfinished" doc:"Events as old that were left whole, because they are unfinished."`
}

// Prune drops the payloads of finished events older than an age. Every key
// stays, so a late redelivery is still a duplicate, and so does all history.
func (in *Inbox) Prune(ctx context.Context, olderThan time.Duration, dryRun bool, actor string) (p Pruned, err error) {
	p = Pruned{Before: in.db.Now().Add(-olderThan), DryRun: dryRun}
	if dryRun {
		p.Payloads, err = in.db.CountPrunable(ctx, p.Before, math.MaxInt64)
	} else {
		err = in.recordAction(ctx, 0, "prune", actor)
	}
	for n := int64(pruneBatch); !dryRun && n == pruneBatch && err == nil; p.Payloads += n {
		n, err = in.pruneSome(ctx, p.Before)
	}
	if err == nil {
		p.Unfinished, err = in.db.CountUnfinishedBefore(ctx, p.Before)
	}
	return p, err
}

func (in *Inbox) pruneSome(ctx context.Context, before time.Time) (n int64, err error) {
	err = in.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		n, err = tx.PrunePayloads(ctx, before, pruneBatch)
		return err
	})
	return n, err
}

// Pruning prunes on a schedule.
type Pruning struct {
	*Inbox
	After time.Duration
}

// cutoff moves once an hour, so that pruning works in batches.
func (p Pruning) cutoff() time.Time { return p.db.Now().Add(-p.After).Truncate(time.Hour) }

// Due reports whether any payload is old enough.
func (p Pruning) Due(ctx context.Context) (bool, error) {
	n, err := p.db.CountPrunable(ctx, p.cutoff(), 1)
	return n > 0, err
}

// Step drops some of them.
func (p Pruning) Step(ctx context.Context) error {
	_, err := p.pruneSome(ctx, p.cutoff())
	return err
}
