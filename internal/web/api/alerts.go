package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

// DismissRequest is the body that dismisses an alert.
type DismissRequest struct {
	Reason string `json:"reason"`
}

func (s *server) alertRoutes() {
	handle(s, route{
		id: "list-alerts", method: http.MethodGet, path: "/v1/alerts", scope: Admin,
		summary: "List the open alerts, oldest first",
	}, func(ctx context.Context, in *PageQuery) (ids.Page[alert.Alert], error) {
		return s.Alerts.List(ctx, in.Cursor, in.Limit)
	})

	handle(s, route{
		id: "dismiss-alert", method: http.MethodPost, path: "/v1/alerts/{id}/dismiss", scope: Admin,
		summary: "End an alert about a past fact",
	}, func(ctx context.Context, in *struct {
		IDPath
		Body DismissRequest
	},
	) (alert.Alert, error) {
		return s.Alerts.Dismiss(ctx, in.ID.text(), actor(ctx), in.Body.Reason)
	})
}
