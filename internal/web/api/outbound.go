package api

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
)

type changesQuery struct {
	After string `query:"after" doc:"The next_cursor of the answer before; without it, the feed starts at the first change."`
	Limit int    `query:"limit" doc:"From 1 to 500; the default is 50."`
	Wait  string `query:"wait" doc:"How many seconds to wait for a change where there is none yet, up to 60."`
}

func (s *server) feedRoute() {
	handle(s, route{
		id: "list-changes", method: http.MethodGet, path: "/v1/changes", scope: Read, long: true,
		summary: "Every change in order, with an optional long poll",
	}, func(ctx context.Context, in *changesQuery) (push.Changes, error) {
		wait, err := parseWait(in.Wait)
		if err != nil {
			return push.Changes{}, fault.New(fault.Invalid, "invalid_request", "wait must be a number of seconds, such as 30")
		}
		return push.Feed{DB: s.DB}.Read(ctx, in.After, in.Limit, wait, s.Stopping)
	})
}

// parseWait takes "30s" as well as "30".
func parseWait(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	return config.ParseDuration(cmp.Or(text, "0"))
}

func (s *server) pushRoutes() {
	handle(s, route{
		id: "list-pushes", method: http.MethodGet, path: "/v1/pushes", scope: Admin,
		summary: "Each target's backlog and failures",
	}, func(ctx context.Context, _ *struct{}) (ids.Page[push.Target], error) {
		return s.Pushes.Targets(ctx)
	})

	handle(s, route{
		id: "push-again", method: http.MethodPost, path: "/v1/pushes", scope: Admin, status: http.StatusAccepted, long: true,
		summary: "Push the latest state again, of one subject or of all",
	}, func(ctx context.Context, in *struct{ Body push.Request }) (push.Queued, error) {
		return s.Pushes.Again(ctx, in.Body, actor(ctx))
	})
}

func (s *server) receiptRoutes() {
	handle(s, route{
		id: "list-receipts", method: http.MethodGet, path: "/v1/receipts", scope: Admin,
		summary: "List receipts, newest first",
	}, func(ctx context.Context, in *struct {
		State string `query:"state" doc:"queued, sending, sent, unknown, refused or skipped."`
		PageQuery
	},
	) (ids.Page[receipt.Receipt], error) {
		return s.Receipts.List(ctx, in.State, in.Cursor, in.Limit)
	})

	handle(s, route{
		id: "retry-receipt", method: http.MethodPost, path: "/v1/receipts/{id}/retry", scope: Admin,
		summary: "Queue a receipt that is unknown, refused or skipped",
	}, func(ctx context.Context, in *IDPath) (receipt.Receipt, error) {
		return s.Receipts.Retry(ctx, in.ID.text(), actor(ctx))
	})
}
