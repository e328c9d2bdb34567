package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
)

func (s *server) reconciliationRoutes() {
	handle(s, route{
		id: "start-reconciliation", method: http.MethodPost, path: "/v1/reconciliations", scope: Admin, status: http.StatusAccepted,
		summary: "Start a reconciliation for each connection, or join the one that is running",
	}, func(ctx context.Context, in *struct{ Body *reconcile.Request }) (ids.Page[reconcile.Run], error) {
		runs, err := s.Reconciler.Start(ctx, orZero(in.Body), actor(ctx))
		return ids.Page[reconcile.Run]{Items: runs}, err
	})

	handle(s, route{
		id: "list-reconciliations", method: http.MethodGet, path: "/v1/reconciliations", scope: Admin,
		summary: "List reconciliations, newest first",
	}, func(ctx context.Context, in *PageQuery) (ids.Page[reconcile.Run], error) {
		return s.Reconciler.List(ctx, in.Cursor, in.Limit)
	})

	handle(s, route{
		id: "get-reconciliation", method: http.MethodGet, path: "/v1/reconciliations/{id}", scope: Admin,
		summary: "One reconciliation's progress and report",
	}, func(ctx context.Context, in *IDPath) (reconcile.Run, error) {
		return s.Reconciler.Run(ctx, in.ID.text())
	})
}
