package inbox

import (
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/store"
)

// take is the ledger's Take. If the event cannot be read, which no retry will mend, it
// also tells the operator at once, and keeps whose event it is.
func (in *Inbox) take(ctx context.Context, a ledger.Attempt) (e store.Event, repeat bool, err error) {
	e, repeat, err = in.ledger.Take(ctx, a)
	if err != nil || repeat || a.Err == nil {
		return e, repeat, err
	}
	var failed error
	if a.Event.Observation.Customer.ID != "" {
		failed = in.ledger.NoteBuyer(ctx, a)
	}
	if e.Attempts == 1 {
		failed = errors.Join(failed, in.raiseFailing(ctx, a.Connection))
	}
	// The event is stored, and its next try and the review of alerts make up for this.
	if failed != nil {
		in.log.WarnContext(ctx, "could not store the buyer or the alert of a failed event yet", "event", ids.Event.Format(e.ID), "error", failed)
	}
	return e, false, nil
}

// raiseFailing opens the alert. The review of alerts keeps its count, and closes it.
func (in *Inbox) raiseFailing(ctx context.Context, connection string) error {
	a := alert.OfFailing(connection, 1)
	standing, err := in.db.ConnectionAlerts(ctx)
	if err != nil || slices.ContainsFunc(standing, func(b store.Alert) bool { return b.AlertKey == a.AlertKey }) {
		return err
	}
	return in.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.RaiseAlert(ctx, a) })
}
