package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/ids"
	"github.com/paidup-dev/paidup/internal/inbox"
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
