package api

import (
	"context"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/grant"
)

// ChangeGrantRequest gives a grant another end.
type ChangeGrantRequest struct {
	Until  *time.Time `json:"until" nullable:"true" doc:"The first instant without it, or null for no end."`
	Reason string     `json:"reason"`
}

// TrialRequest asks for a trial.
type TrialRequest struct {
	Plan string `json:"plan"`
}

type trialAnswer struct {
	Status int
	Body   grant.Trial
}

func (s *server) trialRoute() {
	start := route{
		id: "start-trial", method: http.MethodPost, path: "/v1/subjects/{subject}/trials", scope: App, status: http.StatusCreated,
		summary: "Start a plan's trial, with no provider and no card",
	}
	op := s.operation(start)
	op.Responses["200"] = s.response("The trial was running already.", "application/json", grant.Trial{})
	register(s, start, op, func(ctx context.Context, in *struct {
		SubjectPath
		Body TrialRequest
	},
	) (*trialAnswer, error) {
		trial, started, err := s.Grants.StartTrial(ctx, in.Subject.text(), in.Body.Plan, actor(ctx))
		if started {
			return &trialAnswer{http.StatusCreated, trial}, err
		}
		return &trialAnswer{http.StatusOK, trial}, err
	})
}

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
		id: "change-grant", method: http.MethodPatch, path: "/v1/grants/{id}", scope: Admin,
		summary: "Give a grant or a trial another end",
	}, func(ctx context.Context, in *struct {
		IDPath
		Body ChangeGrantRequest
	},
	) (ledger.Grant, error) {
		return s.Grants.MoveEnd(ctx, in.ID.text(), orZero(in.Body.Until), actor(ctx), in.Body.Reason)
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
