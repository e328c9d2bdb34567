package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Reader asks one connection's provider about the objects whose read is due, outside
// any request or transaction, and takes the answers through the write path.
type Reader struct {
	Connection string
	Provider   provider.Reader
	// Acknowledger is nil where the provider asks for no acknowledgement.
	Acknowledger provider.Acknowledger
	Budget       *budget.Budget
	// AtOnce is how many reads may be in flight.
	AtOnce int

	DB     *store.DB
	Ledger *ledger.Ledger
	Log    *slog.Logger
}

// Due reports whether a read is due and the budget allows it.
func (r *Reader) Due(ctx context.Context) (bool, error) {
	due, err := r.DB.ObjectsToRead(ctx, r.Connection, r.DB.Now(), 1)
	if err != nil || len(due) == 0 {
		return false, err
	}
	opens, err := r.Budget.OpensAt(ctx)
	return err == nil && !opens.After(r.DB.Now()), err
}

// Step makes the reads that are longest overdue.
func (r *Reader) Step(ctx context.Context) error {
	due, err := r.DB.ObjectsToRead(ctx, r.Connection, r.DB.Now(), r.AtOnce)
	if err != nil {
		return err
	}
	ctx, paid, err := r.Budget.Prepay(ctx, len(due))
	if err != nil {
		return err
	}
	errs := make([]error, paid)
	var reads sync.WaitGroup
	for i, o := range due[:paid] {
		reads.Go(func() { errs[i] = r.read(ctx, o) })
	}
	reads.Wait()
	return errors.Join(errs...)
}

func (r *Reader) read(ctx context.Context, o store.Object) error {
	began := r.DB.Now()
	observation, cause := r.Provider.Read(ctx, o.Ref)
	if errors.Is(cause, budget.ErrSpent) {
		return nil
	}
	var merged []ledger.Merged
	if cause == nil {
		merged, cause = r.Ledger.Merge(ctx, r.Connection, store.FromRead, ledger.Read{Observation: observation, Began: began})
	}
	if cause == nil {
		return r.acknowledge(ctx, merged[0].Object)
	}
	if ctx.Err() != nil {
		return cause
	}
	r.Log.WarnContext(ctx, "provider read failed; access is unchanged, and it will be tried again",
		"connection", r.Connection, "object", o.String(), "error", cause)
	return r.Ledger.ReadFailed(ctx, o, cause, provider.CauseOf(cause) == provider.Missing)
}

// acknowledge comes only after a read is stored. The store hides a resubscriber's former owner once it
// has heard, and the read shows whether a try that seemed to fail had worked.
func (r *Reader) acknowledge(ctx context.Context, o *store.Object) error {
	if at := o.Reads.AcknowledgeAt; at.IsZero() || at.After(r.DB.Now()) {
		return nil
	}
	cause := r.Acknowledger.Acknowledge(ctx, &o.Object)
	if errors.Is(cause, budget.ErrSpent) || ctx.Err() != nil {
		return ctx.Err()
	}
	if cause != nil {
		r.Log.WarnContext(ctx, "a purchase could not be acknowledged, and it will be tried again",
			"connection", r.Connection, "object", o.String(), "error", cause)
	}
	return r.Ledger.Acknowledged(ctx, *o, cause == nil)
}
