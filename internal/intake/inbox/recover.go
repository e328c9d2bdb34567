package inbox

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Recover takes a delivery that a provider's own log lists, unless its event is stored. It returns
// the event if it was missing. A dry run only looks.
func (in *Inbox) Recover(ctx context.Context, connection string, d provider.Delivery, dryRun bool) (missing *provider.Event, err error) {
	a := in.translate(connection, d)
	if _, err := in.db.EventByKey(ctx, connection, keyOf(a.Event, d)); !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	verified, err := in.Verify(ctx, connection, d)
	if err == nil && !dryRun {
		_, err = in.Receive(ctx, verified)
	}
	return &a.Event, err
}
