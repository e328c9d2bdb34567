package ledger

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// AbandonAfter is how long an event is retried. It outlasts a long weekend, and
// the time it takes to get a fixed release.
const AbandonAfter = 7 * 24 * time.Hour

// Attempt is one try at an event: its first delivery, a repeat, a retry or a replay.
type Attempt struct {
	// Key is the event's id within its connection.
	Connection, Key string
	Payload         []byte
	Event           provider.Event
	// Err is why the event cannot be applied this time.
	Err error
	// Delivered marks a provider's delivery. Replay applies the event even if it is finished.
	Delivered, Replay bool
	// Awaits is set in place of a payload that was erased after it was applied.
	Awaits billing.Ref
	// History marks a recovered event from before the connection's first reconciliation, which is no news.
	History bool
}

// Taken is what an attempt did.
type Taken struct {
	store.Event
	// Repeat reports that the event was finished already and was left alone.
	Repeat bool
	// Changes counts the subjects whose entitlements it changed.
	Changes int
}

// Take stores an event and its effects in one transaction. Where that fails, it
// stores the event alone, with the error. There is no separate claim on the
// event: a claim that outlived its handler would answer "duplicate" to the one
// retry that could have saved it.
func (l *Ledger) Take(ctx context.Context, a Attempt) (t Taken, err error) {
	received := store.Event{Connection: a.Connection, ProviderID: a.Key, Payload: a.Payload}
	if a.Delivered {
		// Any other attempt finds its event stored.
		received.Compressed = store.Compress(a.Payload)
	}
	take := func(ctx context.Context, tx *store.Tx) (err error) {
		w := l.begin(tx, a.Connection, Origin{Source: store.FromEvent, Import: a.History})
		t.Event, t.Repeat, err = w.take(ctx, a, received)
		t.Changes = w.changes
		return err
	}
	whole := func(ctx context.Context, tx *store.Tx) error {
		if err := take(ctx, tx); err != nil || t.Repeat || a.Err == nil {
			return err
		}
		return l.begin(tx, a.Connection, Origin{Source: store.FromEvent}).noteUnreadable(ctx, a, t.Event)
	}
	err = l.turns.during(ctx, buyerIn(a.Event.Observation), func() error { return l.db.Share(ctx, whole) })
	if err != nil && !a.Replay && ctx.Err() == nil {
		a.Err = cmp.Or(a.Err, err)
		err = l.db.Write(ctx, take)
	}
	return t, err
}

func (w *write) take(ctx context.Context, a Attempt, e store.Event) (_ store.Event, repeat bool, err error) {
	// The event's lock sorts after its object's, since a read holds that one when
	// it finishes the events that wait for it.
	if err := w.lockAll(ctx, []billing.Observation{a.Event.Observation}, a.Connection+" webhook "+a.Key); err != nil {
		return e, false, err
	}
	e.ReceivedAt = w.tx.Now
	a.count(&e, w.expectedRead(a.Event.Observation), w.tx.Now)
	if err := w.redact(ctx, &e, a.Event.Observation); err != nil {
		return e, false, err
	}
	isNew, err := w.tx.InsertEvent(ctx, &e)
	if err != nil {
		return e, false, err
	}
	if isNew {
		err = w.takeFirst(ctx, a, &e)
		return e, false, err
	}

	e, err = w.tx.EventByKey(ctx, a.Connection, a.Key)
	repeat = e.State.Finished() && !a.Replay
	switch {
	case err != nil:
	case !repeat:
		err = w.takeAgain(ctx, a, &e)
	case a.Delivered:
		err = w.tx.CountRepeat(ctx, e.ID)
	}
	return e, repeat, err
}

// takeFirst merges an event that has just been stored as it was expected to end.
func (w *write) takeFirst(ctx context.Context, a Attempt, e *store.Event) error {
	if a.Event.WrongFormat {
		chat := alert.About(a.Connection, alert.ChatFormat, "The provider sends chat messages to this endpoint, which carry no event.")
		chat.Mark = e.ID
		return w.tx.RaiseAlert(ctx, chat)
	}
	if !a.applies() {
		return nil
	}
	w.EventID = e.ID
	awaits, err := w.deliver(ctx, a.shows(e, w.tx.Now))
	if err == nil && awaits != e.Awaited() {
		e.Progress = a.progress(*e, awaits, w.tx.Now)
		err = w.tx.UpdateEvent(ctx, e)
	}
	if err == nil {
		err = w.finish(ctx)
	}
	return err
}

// takeAgain merges an event that was stored before.
func (w *write) takeAgain(ctx context.Context, a Attempt, e *store.Event) (err error) {
	w.EventID, w.replay = e.ID, e.State.Finished()
	var awaits billing.Ref
	switch {
	case a.Awaits != billing.Ref{}:
		awaits, err = w.hurry(ctx, a.Awaits)
	case a.Err == nil:
		awaits, err = w.redeliver(ctx, a.shows(e, w.tx.Now), !e.State.Finished())
	}
	if err == nil {
		err = w.recount(ctx, a, e, awaits)
	}
	if err == nil && a.Err == nil {
		err = w.finish(ctx)
	}
	return err
}

// recount stores another attempt at an event. A replay that ends as the event did leaves its row alone.
func (w *write) recount(ctx context.Context, a Attempt, e *store.Event, awaits billing.Ref) error {
	next := *e
	a.count(&next, awaits, w.tx.Now)
	if e.State.Finished() && next.State == e.State {
		return nil
	}
	err := w.redact(ctx, &next, a.Event.Observation)
	if err == nil && !bytes.Equal(next.Payload, e.Payload) {
		err = w.tx.SetPayload(ctx, e.ID, next.Payload)
	}
	if err != nil {
		return err
	}
	*e = next
	return w.tx.UpdateEvent(ctx, e)
}

func (a Attempt) applies() bool { return a.Err == nil && a.Event.Note == "" }

// shows returns what is to be merged of an event. Its dates are judged as of its first
// delivery, so that every retry judges them alike. An operator's replay judges them anew,
// since the clock may have been the wrong one.
func (a Attempt) shows(e *store.Event, now time.Time) billing.Observation {
	switch {
	case !a.applies():
		return billing.Observation{}
	case a.Replay && now.After(e.ReceivedAt):
		return a.Event.Observation.Redate(now, a.Event.Sent)
	}
	return a.Event.Observation.Redate(e.ReceivedAt, a.Event.Sent)
}

// count adds the attempt to an event, with all that it decides.
func (a Attempt) count(e *store.Event, awaits billing.Ref, now time.Time) {
	e.Attempts++
	e.Type, e.CustomerID = cmp.Or(a.Event.Type, e.Type), cmp.Or(a.Event.Observation.Customer.ID, e.CustomerID)
	e.Progress = a.progress(*e, awaits, now)
}

func (a Attempt) progress(e store.Event, awaits billing.Ref, now time.Time) store.Progress {
	deadline := e.ReceivedAt.Add(AbandonAfter)
	switch {
	case a.Err != nil && !now.Before(deadline):
		return store.Errored(a.Err, time.Time{}).Abandon(now)
	case a.Err != nil:
		return store.Errored(a.Err, now.Add(billing.Backoff(int(e.Attempts))))
	case a.Event.Note != "":
		return store.Noted(now, a.Event.Note)
	case awaits == billing.Ref{}:
		return store.Done(now)
	case !now.Before(deadline):
		// An old event that is retried gets its full time again.
		deadline = now.Add(AbandonAfter)
	}
	return store.Awaiting(awaits, deadline)
}
