package ledger

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// NoteBuyer stores the customer of an event that cannot be read in full, so that a
// search finds the event and an erasure reaches it. A customer who is known already is
// left alone, so it changes nobody's access.
func (l *Ledger) NoteBuyer(ctx context.Context, connection string, buyer billing.Customer) error {
	// Undated, it gives way to any event that can be read.
	buyer.Version, buyer.ExternalID.Version = time.Time{}, time.Time{}
	return l.transact(ctx, connection, Origin{Source: store.FromEvent}, func(ctx context.Context, w *write) error {
		known, err := w.customer(ctx, buyer.ID)
		if err != nil || known.Stored {
			return err
		}
		_, err = w.observeCustomer(ctx, buyer)
		return err
	})
}
