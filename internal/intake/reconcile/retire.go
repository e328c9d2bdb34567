package reconcile

import (
	"context"

	"github.com/paidup-dev/paidup/internal/store"
)

// Retire ends the runs that nothing would step any more, because their connection has
// no API token now, or is gone. What they had read still counts.
func (r *Reconciler) Retire(ctx context.Context) error {
	running, err := r.DB.RunningRuns(ctx)
	for i := 0; i < len(running) && err == nil; i++ {
		if r.Connections[running[i].Connection].Lister == nil {
			err = r.stop(ctx, running[i])
		}
	}
	return err
}

func (r *Reconciler) stop(ctx context.Context, row store.Run) error {
	for {
		current, err := decode(r.DB.Run(ctx, row.ID))
		switch {
		case err != nil || current.State != store.Running:
			return err
		case current.Losses > 0:
			err = r.takeLosses(ctx, current)
		default:
			err = r.record(ctx, current, func(ctx context.Context, tx *store.Tx, next *run) error {
				next.problem("connections.%s.api_token was removed before the run ended; set it, restart, and reconcile again", next.Connection)
				next.Retired = true
				return next.end(ctx, tx)
			})
		}
		if err != nil {
			return err
		}
	}
}
