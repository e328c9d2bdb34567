package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Recovered is an event that was missing.
type Recovered struct {
	provider.Event
	// Changes counts the subjects whose entitlements it changed.
	Changes int
}

// Recover takes a delivery that a provider's own log lists. It returns nil where its event
// is stored already. A dry run only looks.
func (in *Inbox) Recover(ctx context.Context, connection string, d provider.Delivery, historyBefore time.Time, dryRun bool) (*Recovered, error) {
	a := in.translate(connection, d)
	if _, err := in.db.EventByKey(ctx, connection, keyOf(a.Event, d)); !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	verified, err := in.Verify(ctx, connection, d)
	var taken ledger.Taken
	if err == nil && !dryRun {
		taken, err = in.receive(ctx, verified, a.Event.Sent.Before(historyBefore))
	}
	return &Recovered{a.Event, taken.Changes}, err
}
