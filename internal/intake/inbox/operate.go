package inbox

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Retry tries an unfinished event now, abandoned or not, and returns it as it
// then stands. A finished event is left alone.
func (in *Inbox) Retry(ctx context.Context, id, actor string) (Event, error) {
	return in.operate(ctx, id, "retry", actor, in.retry)
}

// Abandon stops the retries of an unfinished event. It stays visible, and Retry
// still works on it.
func (in *Inbox) Abandon(ctx context.Context, id, actor string) (Event, error) {
	return in.operate(ctx, id, "abandon", actor, func(ctx context.Context, e store.Event) (store.Event, error) {
		if e.State.Finished() {
			return e, fault.New(fault.Conflict, "event_finished", "%s is %s, so there is nothing to abandon", ids.Event.Format(e.ID), e.State)
		}
		return in.abandon(ctx, e)
	})
}

// Replay translates a stored payload again, finished or not. Where that gives
// another copy than before, as after an upgrade, it replaces the old one.
func (in *Inbox) Replay(ctx context.Context, id, actor string) (Event, error) {
	return in.operate(ctx, id, "replay", actor, in.replay)
}

func (in *Inbox) operate(ctx context.Context, id, action, actor string, do func(context.Context, store.Event) (store.Event, error)) (Event, error) {
	e, err := in.find(ctx, id)
	if err == nil {
		e, err = do(ctx, e)
	}
	if err == nil {
		err = in.recordAction(ctx, e.ID, action, actor)
	}
	e.Payload = nil
	return in.show(e), err
}

func (in *Inbox) recordAction(ctx context.Context, eventID int64, action, actor string) error {
	return in.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.SaveEntry(ctx, store.Entry{EventID: eventID, Source: store.FromOperator, Action: action, Actor: actor})
	})
}

func (in *Inbox) replay(ctx context.Context, e store.Event) (store.Event, error) {
	if !e.State.Finished() {
		return in.retry(ctx, e)
	}
	id := ids.Event.Format(e.ID)
	if e.Payload == nil {
		return e, fault.New(fault.Gone, "payload_gone", "the payload of %s was pruned or erased; reconcile to get the provider's present state", id)
	}
	a := in.again(e)
	a.Replay = true
	if a.Err != nil {
		return e, fault.New(fault.Conflict, "replay_failed", "%s was left as it is: %v", id, a.Err)
	}
	taken, err := in.ledger.Take(ctx, a)
	return taken.Event, err
}

// Batch is the result of retrying or replaying one page of events.
type Batch struct {
	Tried int `json:"tried"`
	// Skipped events have no payload any more.
	Skipped int `json:"skipped" doc:"Events whose payload was pruned or erased."`
	Pending int `json:"pending" doc:"Events that now wait for a read from the provider, which may still fail."`
	Revived int `json:"revived" doc:"Those of the tried events that had been abandoned."`
	// Failures says why for each event that is failed or abandoned afterwards.
	Failures   []string `json:"failures" nullable:"false"`
	NextCursor *string  `json:"next_cursor" doc:"Continues with the next events; null after the last."`
}

func (b *Batch) add(more Batch) {
	b.Tried, b.Skipped = b.Tried+more.Tried, b.Skipped+more.Skipped
	b.Pending, b.Revived = b.Pending+more.Pending, b.Revived+more.Revived
	b.Failures = append(b.Failures, more.Failures...)
}

// batchSize keeps a batch well within one request's time.
const batchSize = 200

// ReplayAll replays every event that a filter selects, oldest first. With the state
// "unfinished", that is a retry of them all. progress hears the total between pages.
func (in *Inbox) ReplayAll(ctx context.Context, f Filter, since time.Time, actor string, progress func(Batch)) (Batch, error) {
	total := Batch{Failures: []string{}}
	for {
		b, err := in.ReplayPage(ctx, f, since, actor)
		total.add(b)
		if err != nil || b.NextCursor == nil {
			return total, err
		}
		f.Cursor = *b.NextCursor
		progress(total)
	}
}

// ReplayPage is one page of ReplayAll.
func (in *Inbox) ReplayPage(ctx context.Context, f Filter, since time.Time, actor string) (Batch, error) {
	if err := in.CheckConnection(f.Connection); err != nil && f.Connection != "" {
		return Batch{}, err
	}
	if f.Limit == 0 {
		f.Limit = batchSize
	}
	page, err := list(ctx, in, f, store.EventFilter{OldestFirst: true, Since: since}, func(e store.Event) int64 { return e.ID })
	b := Batch{Failures: []string{}, NextCursor: page.NextCursor}
	if err == nil && f.Cursor == "" {
		err = in.recordAction(ctx, 0, "replay many", actor)
	}
	for i := 0; i < len(page.Items) && err == nil; i++ {
		var e store.Event
		e, err = in.db.Event(ctx, page.Items[i])
		if err != nil {
			break
		}
		if e.State != store.Abandoned || !f.LeaveAbandoned {
			in.replayInto(ctx, &b, e)
		}
		err = ctx.Err()
	}
	return b, err
}

func (in *Inbox) replayInto(ctx context.Context, b *Batch, e store.Event) {
	if e.State.Finished() && e.Payload == nil {
		b.Skipped++
		return
	}
	b.Tried++
	if e.State == store.Abandoned {
		b.Revived++
	}
	after, err := in.replay(ctx, e)
	if err != nil {
		after.Error = err.Error()
	}
	switch {
	case after.Error != "":
		b.Failures = append(b.Failures, ids.Event.Format(e.ID)+": "+fault.Plain(after.Error))
	case after.State == store.Pending:
		b.Pending++
	}
}
