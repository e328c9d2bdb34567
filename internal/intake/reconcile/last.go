package reconcile

import (
	"context"

	"github.com/paidup-dev/paidup/internal/store"
)

// Reconcilable returns the connections that have an API token, in order.
func (r *Reconciler) Reconcilable() []string {
	// The only error says that there is none.
	names, _ := r.connectionsFor("")
	return names
}

// Last returns a connection's newest real run over the whole account, or nil.
func (r *Reconciler) Last(ctx context.Context, connection string) (*Run, error) {
	last, err := decode(r.DB.LastRun(ctx, store.RunScope{Connection: connection}))
	if err != nil || last.ID == 0 {
		return nil, err
	}
	return new(last.show()), nil
}
