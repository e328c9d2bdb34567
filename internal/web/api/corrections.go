package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/ledger"
)

// AssignRequest is the body that gives a purchase to a subject.
type AssignRequest struct {
	Subject      string  `json:"subject"`
	Reason       string  `json:"reason"`
	From         *string `json:"from,omitempty" doc:"Whom you take to hold the purchase, or an empty string for nobody. If that is wrong, the answer is 409 owner_changed."`
	UnlessErased bool    `json:"unless_erased,omitempty" doc:"Answer 409 subject_erased if the subject was erased. Without this, the purchase's buyer is then erased too."`
}

// EraseBuyerRequest is the body that erases a buyer. In a path, the email would reach logs.
type EraseBuyerRequest struct {
	Buyer  string `json:"buyer" minLength:"1" doc:"An email, or the id of a customer or a purchase."`
	Reason string `json:"reason,omitempty"`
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
		done, err := s.Ledger.Assign(ctx, ledger.Assignment{
			Purchase: in.ID.text(), Subject: in.Body.Subject, Reason: in.Body.Reason, From: in.Body.From, UnlessErased: in.Body.UnlessErased,
		}, actor(ctx))
		return done.Purchase, err
	})

	handle(s, route{
		id: "erase-subject", method: http.MethodPost, path: "/v1/subjects/{subject}/erase", scope: Admin, long: true,
		summary: "Remove a person's details, and keep their access",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Body *ReasonRequest
	},
	) (ledger.Erasure, error) {
		return s.Ledger.Erase(ctx, ledger.EraseRequest{Subject: in.Subject.text(), Reason: orZero(in.Body).Reason}, actor(ctx))
	})

	handle(s, route{
		id: "erase-buyer", method: http.MethodPost, path: "/v1/buyers/erase", scope: Admin, long: true,
		summary: "Remove the details of a buyer, who may have no subject",
	}, func(ctx context.Context, in *struct{ Body EraseBuyerRequest }) (ledger.Erasure, error) {
		return s.Ledger.Erase(ctx, ledger.EraseRequest{Buyer: in.Body.Buyer, Reason: in.Body.Reason}, actor(ctx))
	})
}
