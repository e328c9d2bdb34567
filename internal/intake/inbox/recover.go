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
	ledger.Recovery
}

// Recover takes a delivery that a provider's own log lists, unless its event is stored. It returns
// the event if it was missing. A dry run only looks.
func (in *Inbox) Recover(ctx context.Context, connection string, d provider.Delivery, historyBefore time.Time, dryRun bool) (missing *Recovered, err error) {
	a := in.translate(connection, d)
	if _, err := in.db.EventByKey(ctx, connection, keyOf(a.Event, d)); !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	missing = &Recovered{a.Event, ledger.Recovery{History: a.Event.Sent.Before(historyBefore)}}
	verified, err := in.Verify(ctx, connection, d)
	if err == nil && !dryRun {
		_, err = in.receive(ctx, verified, &missing.Recovery)
	}
	return missing, err
}
