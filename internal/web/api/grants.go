package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/grant"
)

func (s *server) grantRoutes() {
	handle(s, route{
		id: "add-grant", method: http.MethodPost, path: "/v1/grants", scope: Admin, status: http.StatusCreated,
		summary: "Give a subject a plan or a feature",
	}, func(ctx context.Context, in *struct {
		Key  string `header:"Idempotency-Key" maxLength:"255" doc:"A repeat with the same key returns the first grant. Keys never expire."`
		Body grant.Request
	},
	) (ledger.Grant, error) {
		return s.Grants.Add(ctx, in.Body, actor(ctx), in.Key)
	})

	handle(s, route{
		id: "list-grants", method: http.MethodGet, path: "/v1/grants", scope: Admin,
		summary: "List grants, oldest first",
	}, func(ctx context.Context, in *struct {
		Subject string `query:"subject"`
		PageQuery
	},
	) (ids.Page[ledger.Grant], error) {
		return s.Grants.List(ctx, in.Subject, in.Cursor, in.Limit)
	})

	handle(s, route{
		id: "revoke-grant", method: http.MethodPost, path: "/v1/grants/{id}/revoke", scope: Admin,
		summary: "End a grant now; a repeat changes nothing",
	}, func(ctx context.Context, in *struct {
		IDPath
		Body *ReasonRequest
	},
	) (ledger.Grant, error) {
		done, err := s.Grants.Revoke(ctx, in.ID.text(), actor(ctx), orZero(in.Body).Reason)
		return done.Grant, err
	})
}
