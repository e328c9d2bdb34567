package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/overview"
)

type subjectsQuery struct {
	Plan   string `query:"plan" doc:"Only those that hold this plan."`
	Status string `query:"status" doc:"A subject's status, or paying, new or churned as in the stats."`
	PageQuery
}

type statsQuery struct {
	History int `query:"history" doc:"Days of history, from 1 to 366; the default is 30."`
}

func (s *server) statsRoutes() {
	handle(s, route{
		id: "list-subjects", method: http.MethodGet, path: "/v1/subjects", scope: Admin,
		summary: "List subjects by plan and status, in the order of their ids",
	}, func(ctx context.Context, in *subjectsQuery) (ids.Page[overview.ListedSubject], error) {
		return s.Overseer.Subjects(ctx, overview.SubjectFilter{Plan: in.Plan, Status: in.Status, Cursor: in.Cursor, Limit: in.Limit})
	})

	handle(s, route{
		id: "get-stats", method: http.MethodGet, path: "/v1/stats", scope: Admin,
		summary: "Paying subjects and monthly recurring revenue, now and by day",
	}, func(ctx context.Context, in *statsQuery) (overview.Stats, error) {
		return s.Overseer.Stats(ctx, in.History)
	})
}
