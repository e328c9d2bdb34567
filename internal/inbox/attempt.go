package inbox

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// AbandonAfter is how long an event is retried. It outlasts a long weekend, and
// the time it takes to get a fixed release.
const AbandonAfter = 7 * 24 * time.Hour

// attempt is one try at an event: its first delivery, a repeat, a retry or a replay.
type attempt struct {
	connection, key string
	payload         []byte
	event           provider.Event
	// err is why the event cannot be applied this time.
	err error
	// replay applies the event even if it is finished.
	replay bool
}

// run stores the event and its effects in one transaction. Where that fails, it
// stores the event alone, with the error. There is no separate claim on the
// event: a claim that outlived its handler would answer "duplicate" to the one
// retry that could have saved it.
//
// repeat reports that the event was finished already and was left alone.
func (in *Inbox) run(ctx context.Context, a attempt) (e store.Event, repeat bool, err error) {
	write := func(ctx context.Context, tx *store.Tx) (err error) {
		e, repeat, err = in.write(ctx, tx, a)
		return err
	}
	if err = in.db.Write(ctx, write); err != nil && a.err == nil && !a.replay && ctx.Err() == nil {
		a.err = err
		err = in.db.Write(ctx, write)
	}
	return e, repeat, err
}

func (in *Inbox) write(ctx context.Context, tx *store.Tx, a attempt) (e store.Event, repeat bool, err error) {
	w := in.ledger.Begin(tx, a.connection, ledger.Origin{Source: store.FromEvent})
	s := a.event.Sighting
	// The event's lock comes after its object's, since a read holds that one when
	// it finishes the events that wait for it.
	if err := w.Lock(ctx, []billing.Sighting{s}, eventKey(a.connection, a.key)); err != nil {
		return e, false, err
	}

	e = store.Event{Connection: a.connection, ProviderID: a.key, ReceivedAt: tx.Now}
	a.fill(&e, w.Awaits(s), tx.Now)
	isNew, err := tx.InsertEvent(ctx, &e)
	if err != nil {
		return e, false, err
	}
	if !isNew {
		if e, err = tx.EventByKey(ctx, a.connection, a.key); err != nil || e.State.Finished() && !a.replay {
			return e, err == nil, err
		}
	}

	var awaits billing.Ref
	if a.err == nil && a.event.Note == "" {
		if w.EventID = e.ID; isNew {
			awaits, err = w.Deliver(ctx, s)
		} else {
			awaits, err = w.Redeliver(ctx, s, !e.State.Finished())
		}
		if err == nil {
			_, err = w.Finish(ctx)
		}
	}
	switch {
	case err != nil, isNew && (a.err != nil || awaits == w.Awaits(s)):
		return e, false, err
	case isNew:
		e.Progress = a.progress(e, awaits, tx.Now)
	default:
		a.fill(&e, awaits, tx.Now)
	}
	return e, false, tx.UpdateEvent(ctx, &e)
}

func eventKey(connection, key string) string { return connection + " event " + key }

// fill counts the attempt and sets all that it decides.
func (a attempt) fill(e *store.Event, awaits billing.Ref, now time.Time) {
	e.Attempts++
	e.Payload = a.payload
	if a.err == nil || e.ID == 0 {
		e.Type, e.CustomerID = a.event.Type, a.event.Sighting.Customer.ID
	}
	e.Progress = a.progress(*e, awaits, now)
}

func (a attempt) progress(e store.Event, awaits billing.Ref, now time.Time) store.Progress {
	deadline := e.ReceivedAt.Add(AbandonAfter)
	switch {
	case a.err != nil && !now.Before(deadline):
		return store.Errored(a.err, time.Time{}).Abandon(now)
	case a.err != nil:
		return store.Errored(a.err, now.Add(billing.Backoff(int(e.Attempts))))
	case a.event.Note != "":
		return store.Noted(now, a.event.Note)
	case awaits == billing.Ref{}:
		return store.Done(now)
	case !now.Before(deadline):
		// An old event that is retried gets its full time again.
		deadline = now.Add(AbandonAfter)
	}
	return store.Awaiting(awaits, deadline)
}
