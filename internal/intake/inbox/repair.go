package inbox

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

const repairBatch = 50

// Repair tries unfinished events again.
type Repair struct{ *Inbox }

// Due reports whether any event's next try has come.
func (r Repair) Due(ctx context.Context) (bool, error) {
	due, err := r.db.EventsToRetry(ctx, r.db.Now(), 1)
	return len(due) > 0, err
}

// Step tries the oldest of them, each in a transaction of its own.
func (r Repair) Step(ctx context.Context) error {
	due, err := r.db.EventsToRetry(ctx, r.db.Now(), repairBatch)
	errs := []error{err}
	for _, id := range due {
		errs = append(errs, r.repair(ctx, id))
	}
	return errors.Join(errs...)
}

func (r Repair) repair(ctx context.Context, id int64) error {
	e, err := r.db.Event(ctx, id)
	if err != nil {
		return err
	}
	canRead := r.providers[e.Connection].API().Reader != nil
	if e.Awaits != "" && canRead && !r.db.Now().Before(e.ReceivedAt.Add(ledger.AbandonAfter)) {
		_, err = r.abandon(ctx, e)
		return err
	}
	_, err = r.retry(ctx, e)
	return err
}

func (in *Inbox) retry(ctx context.Context, e store.Event) (store.Event, error) {
	taken, err := in.ledger.Take(ctx, in.again(e))
	return taken.Event, err
}

// again translates a stored event for another attempt.
func (in *Inbox) again(e store.Event) ledger.Attempt {
	if e.Payload == nil && e.Awaits != "" {
		return ledger.Attempt{Connection: e.Connection, Key: e.ProviderID, Awaits: e.Awaited()}
	}
	a := in.translate(e.Connection, provider.Delivery{Body: e.Payload})
	a.Key = e.ProviderID
	return a
}

// abandon stops the retries of an event, unless it has finished meanwhile.
func (in *Inbox) abandon(ctx context.Context, e store.Event) (now store.Event, err error) {
	err = in.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.AbandonEvent(ctx, e.ID); err != nil {
			return err
		}
		now, err = tx.Event(ctx, e.ID)
		return err
	})
	return now, err
}

// Resume releases the events that wait for a read which will never come,
// because their connection no longer has an API token.
func (in *Inbox) Resume(ctx context.Context) error {
	return in.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		for connection, p := range in.providers {
			if p.API().Reader != nil {
				continue
			}
			if err := tx.RetryAwaiting(ctx, connection); err != nil {
				return err
			}
		}
		return nil
	})
}
