package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/ops/overview"
)

func (s *server) overviewRoute() {
	handle(s, route{
		id: "get-overview", method: http.MethodGet, path: "/v1/overview", scope: Admin,
		summary: "Whether all is well: connections, deliveries over time, and subjects by plan",
	}, func(ctx context.Context, _ *struct{}) (overview.Overview, error) {
		return s.Overseer.Overview(ctx)
	})
}
