package reconcile

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// lossesAtOnce is as many as a page would hold.
const lossesAtOnce = 100

// A loss is a row that may take access away. It is merged after all listings, so that
// whoever has replaced a purchase has the new one before the old one ends.
type loss struct {
	// Copy is all that is left to merge, and has no personal details.
	Copy    billing.Copy     `json:"copy"`
	Began   time.Time        `json:"began"`
	Listing provider.Listing `json:"listing"`
}

func (r *run) keepLosses(ctx context.Context, tx *store.Tx, l provider.Listing, copies []billing.Copy, began time.Time) error {
	for _, c := range copies {
		data, err := json.Marshal(loss{Copy: c, Began: began, Listing: l})
		if err == nil {
			err = tx.KeepLoss(ctx, r.ID, string(data))
		}
		if err != nil {
			return err
		}
		r.Losses++
	}
	return nil
}

// takeLosses merges some of a run's losses. One that fails by itself is a problem, as on a page.
func (r *Reconciler) takeLosses(ctx context.Context, current run) error {
	take := func(n int, failed error) error {
		return r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) error {
			losses, err := takeStored(ctx, tx, next.ID, n)
			next.Losses = max(0, next.Losses-n)
			if err == nil && failed == nil {
				return r.mergeLosses(ctx, tx, next, losses)
			}
			for _, l := range losses {
				next.problem("%s was left alone: %v", l.Copy.Ref, failed)
			}
			return err
		})
	}
	err := take(lossesAtOnce, nil)
	if err != nil && ctx.Err() == nil {
		err = take(1, nil)
	}
	if err != nil && ctx.Err() == nil {
		err = take(1, err)
	}
	return err
}

func takeStored(ctx context.Context, tx *store.Tx, run int64, n int) ([]loss, error) {
	stored, err := tx.TakeLosses(ctx, run, n)
	losses := make([]loss, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		err = json.Unmarshal([]byte(stored[i]), &losses[i])
	}
	return losses, err
}

func (r *Reconciler) mergeLosses(ctx context.Context, tx *store.Tx, of *run, losses []loss) error {
	reads := make([]ledger.Read, len(losses))
	for i, l := range losses {
		reads[i] = ledger.Read{Observation: billing.Observation{Copies: []billing.Copy{l.Copy}}, Began: l.Began, Late: true}
	}
	rows, changes, err := r.Ledger.MergeTx(ctx, tx, of.Connection, of.origin(), reads)
	of.Changes += int64(changes)
	for i := range rows {
		of.count(losses[i].Listing, merged{rows: rows[i : i+1]}, r.overdue(*of, losses[i].Began))
	}
	return err
}
