package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/ledger"
)

// AssignRequest is the body that gives a purchase to a subject.
type AssignRequest struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
}

// ReasonRequest is the optional body of an action that needs no reason.
type ReasonRequest struct {
	Reason string `json:"reason,omitempty"`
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
