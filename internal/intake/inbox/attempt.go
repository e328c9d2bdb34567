package inbox

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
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
	// delivered marks a provider's delivery. replay applies the event even if it is finished.
	delivered, replay bool
	// awaits is set in place of a payload that was erased after it was applied.
	awaits billing.Ref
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
	if err = in.db.Share(ctx, write); err != nil && a.err == nil && !a.replay && ctx.Err() == nil {
		a.err = err
		err = in.db.Write(ctx, write)
	}
	return e, repeat, err
}

func (in *Inbox) write(ctx context.Context, tx *store.Tx, a attempt) (e store.Event, repeat bool, err error) {
	w := in.ledger.Begin(tx, a.connection, ledger.Origin{Source: store.FromEvent})
	// The event's lock sorts after its object's, since a read holds that one when
	// it finishes the events that wait for it.
	if err := w.Lock(ctx, []billing.Sighting{a.event.Sighting}, a.connection+" webhook "+a.key); err != nil {
		return e, false, err
	}
	e = store.Event{Connection: a.connection, ProviderID: a.key, ReceivedAt: tx.Now, Payload: a.payload}
	if err := a.count(ctx, w, &e, w.Awaits(a.event.Sighting), tx.Now); err != nil {
		return e, false, err
	}
	isNew, err := tx.InsertEvent(ctx, &e)
	switch {
	case err != nil:
	case isNew:
		err = a.first(ctx, tx, w, &e)
	default:
		if e, err = tx.EventByKey(ctx, a.connection, a.key); err == nil && e.State.Finished() && a.delivered {
			err = tx.CountRepeat(ctx, e.ID)
		}
		if err != nil || e.State.Finished() && !a.replay {
			return e, err == nil, err
		}
		err = a.later(ctx, tx, w, &e)
	}
	if err == nil && (a.applies() || a.err == nil && !isNew) {
		_, err = w.Finish(ctx)
	}
	if err == nil && a.event.WrongFormat && isNew {
		chat := alert.About(a.connection, alert.ChatFormat, "The provider sends chat messages to this endpoint, which carry no event.")
		chat.Mark = e.ID
		err = tx.RaiseAlert(ctx, chat)
	}
	return e, false, err
}

func (a attempt) applies() bool { return a.err == nil && a.event.Note == "" }

// shows returns what is to be merged of an event. Its dates are judged as of its first
// delivery, so that every later attempt judges them alike.
func (a attempt) shows(e *store.Event) billing.Sighting {
	if !a.applies() {
		return billing.Sighting{}
	}
	return a.event.Sighting.Redate(e.ReceivedAt, a.event.Sent)
}

// first merges an event that has just been stored as it was expected to end.
func (a attempt) first(ctx context.Context, tx *store.Tx, w *ledger.Write, e *store.Event) error {
	if !a.applies() {
		return nil
	}
	w.EventID = e.ID
	awaits, err := w.Deliver(ctx, a.shows(e))
	if err != nil || awaits == e.Awaited() {
		return err
	}
	e.Progress = a.progress(*e, awaits, tx.Now)
	return tx.UpdateEvent(ctx, e)
}

// later merges an event that was stored before.
func (a attempt) later(ctx context.Context, tx *store.Tx, w *ledger.Write, e *store.Event) (err error) {
	var awaits billing.Ref
	switch w.EventID = e.ID; {
	case a.awaits != billing.Ref{}:
		awaits, err = w.Hurry(ctx, a.awaits)
	case a.err == nil:
		awaits, err = w.Redeliver(ctx, a.shows(e), !e.State.Finished())
	}
	before, payload := e.Progress, e.Payload
	if err == nil {
		err = a.count(ctx, w, e, awaits, tx.Now)
	}
	if err != nil || before.State.Finished() && before.State == e.State {
		// A replay that ends as the event did leaves its row alone.
		e.Attempts, e.Progress = e.Attempts-1, before
		return err
	}
	if !bytes.Equal(e.Payload, payload) {
		if err := tx.SetPayload(ctx, e.ID, e.Payload); err != nil {
			return err
		}
	}
	return tx.UpdateEvent(ctx, e)
}

// count adds the attempt to an event, with all that it decides.
func (a attempt) count(ctx context.Context, w *ledger.Write, e *store.Event, awaits billing.Ref, now time.Time) error {
	e.Attempts++
	e.Type, e.CustomerID = cmp.Or(a.event.Type, e.Type), cmp.Or(a.event.Sighting.Customer.ID, e.CustomerID)
	e.Progress = a.progress(*e, awaits, now)
	return w.Redact(ctx, e, a.event.Sighting)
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
