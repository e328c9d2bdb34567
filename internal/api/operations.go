package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/alert"
	"github.com/paidup-dev/paidup/internal/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/reconcile"
)

// IDPath is the part of a request that names a row.
type IDPath struct {
	ID segment `path:"id"`
}

// DismissRequest is the body that dismisses an alert.
type DismissRequest struct {
	Reason string `json:"reason"`
}

// AssignRequest is the body that gives a purchase to a subject.
type AssignRequest struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
}

// ReasonRequest is the optional body of an action that needs no reason.
type ReasonRequest struct {
	Reason string `json:"reason,omitempty"`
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

func (s *server) correctionRoutes() {
	handle(s, route{
		id: "assign-purchase", method: http.MethodPost, path: "/v1/purchases/{id}/assign", scope: Admin,
		summary: "Give or move a purchase to a subject",
	}, func(ctx context.Context, in *struct {
		IDPath
		Body AssignRequest
	},
	) (ledger.Purchase, error) {
		return s.Ledger.Assign(ctx, in.ID.text(), in.Body.Subject, actor(ctx), in.Body.Reason)
	})

	handle(s, route{
		id: "erase-subject", method: http.MethodPost, path: "/v1/subjects/{subject}/erase", scope: Admin, long: true,
		summary: "Remove a person's details, and keep their access",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Body *ReasonRequest
	},
	) (ledger.Erasure, error) {
		return s.Ledger.Erase(ctx, in.Subject.text(), actor(ctx), orZero(in.Body).Reason)
	})
}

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

// orZero reads an optional body.
func orZero[T any](body *T) T { return *cmp.Or(body, new(T)) }
