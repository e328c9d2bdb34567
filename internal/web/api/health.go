package api

import (
	"context"
	"net/http"

	"golang.org/x/sync/singleflight"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

// Health is the answer of a probe that passes.
type Health struct {
	Status string `json:"status" enum:"ok,work_stalled" doc:"From /readyz, work_stalled means that requests are answered, but this process's background work is stalled."`
}

func (s *server) healthRoutes() {
	handle(s, route{
		id: "healthz", method: http.MethodGet, path: "/healthz", summary: "Whether the process runs",
	}, func(context.Context, *struct{}) (Health, error) {
		return Health{Status: "ok"}, nil
	})

	// Anybody may ask, so probes that overlap share one query.
	var probes singleflight.Group
	// A provider's outage is no reason to take a replica out of service. Nor is stalled
	// work: its cause is often shared, and no replica would be left to answer checks.
	handle(s, route{
		id: "readyz", method: http.MethodGet, path: "/readyz", summary: "Whether the database answers",
	}, func(ctx context.Context, _ *struct{}) (Health, error) {
		_, err, _ := probes.Do("", func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
			defer cancel()
			return s.DB.NewestRevision(ctx)
		})
		if s.Overseer.Watch.Jobs.Stalled() != nil {
			return Health{Status: alert.WorkStalled}, err
		}
		return Health{Status: "ok"}, err
	})
}

func (s *server) metricsRoute() {
	s.handleRaw(route{id: "metrics", method: http.MethodGet, path: "/metrics", scope: Read, summary: "Metrics for Prometheus"},
		"text/plain", "", s.Metrics.ServeHTTP)
}
