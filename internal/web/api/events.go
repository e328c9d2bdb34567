package api

import (
	"context"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
)

// PageQuery is the part of a request that picks a page of a list.
type PageQuery struct {
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" doc:"From 1 to 500; the default is 50."`
}

type eventsQuery struct {
	State      string `query:"state" doc:"unfinished, pending, failed, abandoned, processed or ignored."`
	Connection string `query:"connection"`
	Type       string `query:"type"`
	PageQuery
}

type eventPath struct {
	ID segment `path:"id" doc:"Paidup's id for the event, or the provider's."`
}

func (s *server) eventRoutes() {
	handle(s, route{
		id: "list-events", method: http.MethodGet, path: "/v1/events", scope: Admin,
		summary: "List events: unfinished ones oldest first, others newest first",
	}, func(ctx context.Context, in *eventsQuery) (ids.Page[inbox.Event], error) {
		return s.Inbox.List(ctx, inbox.Filter{
			State: in.State, Connection: in.Connection, Type: in.Type, Cursor: in.Cursor, Limit: in.Limit,
		})
	})

	handle(s, route{
		id: "get-event", method: http.MethodGet, path: "/v1/events/{id}", scope: Admin,
		summary: "One event, with its payload",
	}, func(ctx context.Context, in *eventPath) (inbox.Event, error) {
		return s.Inbox.Event(ctx, in.ID.text())
	})
}

// ReplayRequest selects the events to replay. With no field set, that is all.
type ReplayRequest struct {
	State      string    `json:"state,omitempty" doc:"As in the list of events; unfinished makes this a retry of them all."`
	Connection string    `json:"connection,omitempty"`
	Type       string    `json:"type,omitempty"`
	Since      time.Time `json:"since,omitzero" required:"false"`
	Cursor     string    `json:"cursor,omitempty" doc:"The next_cursor of the answer before."`
}

// PruneRequest says which payloads to drop.
type PruneRequest struct {
	OlderThan string `json:"older_than" example:"90d"`
	DryRun    bool   `json:"dry_run,omitempty"`
}

func (s *server) repairRoutes() {
	for _, action := range []struct {
		name, summary string
		do            func(ctx context.Context, id, actor string) (inbox.Event, error)
	}{
		{"retry", "Try an unfinished event now", s.Inbox.Retry},
		{"abandon", "Stop retrying an event", s.Inbox.Abandon},
		{"replay", "Translate an event's stored payload again", s.Inbox.Replay},
	} {
		handle(s, route{
			id: action.name + "-event", method: http.MethodPost, path: "/v1/events/{id}/" + action.name, scope: Admin, summary: action.summary,
		}, func(ctx context.Context, in *eventPath) (inbox.Event, error) {
			return action.do(ctx, in.ID.text(), actor(ctx))
		})
	}

	handle(s, route{
		id: "replay-events", method: http.MethodPost, path: "/v1/events/replay", scope: Admin, long: true,
		summary: "Replay many events, oldest first, a batch at a time",
	}, func(ctx context.Context, in *struct{ Body ReplayRequest }) (inbox.Batch, error) {
		b := in.Body
		return s.Inbox.ReplayPage(ctx, inbox.Filter{State: b.State, Connection: b.Connection, Type: b.Type, Cursor: b.Cursor}, b.Since, actor(ctx))
	})

	handle(s, route{
		id: "prune-events", method: http.MethodPost, path: "/v1/events/prune", scope: Admin, long: true,
		summary: "Drop the payloads of old finished events",
	}, func(ctx context.Context, in *struct{ Body PruneRequest }) (inbox.Pruned, error) {
		age, err := config.ParseDuration(in.Body.OlderThan)
		if err != nil {
			return inbox.Pruned{}, fault.New(fault.Invalid, "invalid_request", "older_than: %w", err)
		}
		return s.Inbox.Prune(ctx, age, in.Body.DryRun, actor(ctx))
	})
}
