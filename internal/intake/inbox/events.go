package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Event is a stored event, as operators see it.
type Event struct {
	ID          string           `json:"id"`
	Connection  string           `json:"connection"`
	ProviderID  string           `json:"provider_id" doc:"The provider's id for the event."`
	Type        string           `json:"type"`
	State       store.EventState `json:"state" enum:"pending,failed,abandoned,processed,ignored"`
	CustomerID  string           `json:"customer_id,omitempty"`
	ReceivedAt  time.Time        `json:"received_at"`
	ProcessedAt time.Time        `json:"processed_at,omitzero"`
	AbandonedAt time.Time        `json:"abandoned_at,omitzero"`
	Attempts    int64            `json:"attempts"`
	Repeats     int64            `json:"repeats,omitempty" doc:"Deliveries that came after it was finished."`
	Note        string           `json:"note,omitempty" doc:"Why nothing was ever going to apply."`
	Error       string           `json:"error,omitempty" doc:"Why the last try failed."`
	Awaits      string           `json:"awaits,omitempty" doc:"The object whose read from the provider will finish the event."`
	RetryAt     time.Time        `json:"retry_at,omitzero" doc:"When the event is next tried."`
	// A single event has one of these, unless its payload was pruned or erased.
	Payload     json.RawMessage `json:"payload,omitempty" doc:"The body, with secrets masked. Absent in lists, and once pruned or erased."`
	PayloadText string          `json:"payload_text,omitempty" doc:"The body, where it is not JSON."`
}

// show returns a stored event as operators see it.
func (in *Inbox) show(e store.Event) Event {
	shown := Event{
		ID: ids.Event.Format(e.ID), Connection: e.Connection, ProviderID: e.ProviderID, Type: e.Type, State: e.State,
		CustomerID: e.CustomerID, ReceivedAt: e.ReceivedAt, ProcessedAt: e.ProcessedAt, AbandonedAt: e.AbandonedAt,
		Attempts: e.Attempts, Repeats: e.Repeats, Note: e.Note, Error: e.Error, Awaits: e.Awaits,
	}
	if e.Awaits == "" {
		shown.RetryAt = e.RetryAt
	}
	// Indented, JSON that is too deep would grow with the square of its depth.
	if payload := in.masker.Mask(e.Payload); json.Valid(payload) && utf8.Valid(payload) && !provider.TooDeep(payload) {
		shown.Payload = payload
	} else {
		shown.PayloadText = string(payload)
	}
	return shown
}

// Filter selects events. Zero fields select all.
type Filter struct {
	State      string
	Connection string
	Type       string
	Cursor     string
	Limit      int
	// LeaveAbandoned keeps a replay of many from taking up what an operator gave up.
	LeaveAbandoned bool
}

var listableStates = []store.EventState{
	"", store.Unfinished, store.Pending, store.Failed, store.Abandoned, store.Processed, store.Ignored,
}

// List returns a page of events: unfinished ones oldest first, and any others
// newest first.
func (in *Inbox) List(ctx context.Context, f Filter) (ids.Page[Event], error) {
	return list(ctx, in, f, store.EventFilter{}, in.show)
}

// list pages through the events that both filters select.
func list[T any](ctx context.Context, in *Inbox, f Filter, more store.EventFilter, show func(store.Event) T) (ids.Page[T], error) {
	more.State, more.Connection, more.Type = store.EventState(strings.ToLower(f.State)), f.Connection, f.Type
	if !slices.Contains(listableStates, more.State) {
		return ids.Page[T]{}, fault.New(fault.Invalid, "invalid_state",
			"state must be unfinished, pending, failed, abandoned, processed or ignored")
	}
	if f.Connection != "" && !provider.ValidID(f.Connection) || f.Type != "" && !provider.ValidID(f.Type) {
		return ids.Page[T]{Items: []T{}}, nil
	}
	return ids.List(ids.Event, f.Cursor, f.Limit,
		func(after int64, atMost int) ([]store.Event, error) {
			more.After, more.Limit = after, atMost
			return in.db.Events(ctx, more)
		},
		func(e store.Event) (int64, T) { return e.ID, show(e) })
}

// Event returns one event with its payload, by Paidup's id or by the provider's.
func (in *Inbox) Event(ctx context.Context, id string) (Event, error) {
	e, err := in.find(ctx, id)
	return in.show(e), err
}

func (in *Inbox) find(ctx context.Context, id string) (store.Event, error) {
	if row, ok := ids.Event.Parse(id); ok {
		if e, err := in.db.Event(ctx, row); !errors.Is(err, store.ErrNotFound) {
			return e, err
		}
	}
	var found []store.Event
	for _, connection := range slices.Sorted(maps.Keys(in.providers)) {
		if !provider.ValidID(id) {
			break
		}
		e, err := in.db.EventByKey(ctx, connection, id)
		if err == nil {
			found = append(found, e)
		} else if !errors.Is(err, store.ErrNotFound) {
			return e, err
		}
	}
	switch len(found) {
	case 0:
		return store.Event{}, fault.New(fault.NotFound, "unknown_event", "there is no event %.80q; list the events to see their ids", id)
	case 1:
		return found[0], nil
	}
	return store.Event{}, fault.New(fault.Conflict, "ambiguous_id", "several connections have an event %q; use %s or %s",
		id, ids.Event.Format(found[0].ID), ids.Event.Format(found[1].ID))
}
