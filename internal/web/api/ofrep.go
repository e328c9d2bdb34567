package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/web/ofrep"
)

// ofrepRoutes serves OpenFeature, whose bodies and errors have its own shapes.
func (s *server) ofrepRoutes() {
	h := ofrep.Handler{Log: s.Log, Source: func(ctx context.Context, subject string) (entitlement.Entitlements, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return s.Ledger.Entitlements(ctx, subject)
	}}
	failure := func(when string) *huma.Response { return s.response(when, "application/json", ofrep.Failure{}) }
	describe := func(op *huma.Operation) {
		op.ExternalDocs = &huma.ExternalDocs{URL: "https://github.com/open-feature/protocol"}
		op.RequestBody = anyJSON()
		op.Responses["400"] = failure("The body names no subject, or cannot be read.")
		op.Responses["500"] = failure("The database did not answer.")
	}
	describe(s.handleRaw(route{
		id: "evaluate-flags", method: http.MethodPost, path: "/ofrep/v1/evaluate/flags", scope: Read,
		summary: "Every feature of the subject in context.targetingKey, by OFREP",
	}, "application/json", ofrep.Evaluations{}, h.Flags))

	one := s.handleRaw(route{
		id: "evaluate-flag", method: http.MethodPost, path: "/ofrep/v1/evaluate/flags/{key}", scope: Read,
		summary: "One feature of the subject in context.targetingKey, by OFREP",
	}, "application/json", ofrep.Evaluation{}, func(w http.ResponseWriter, r *http.Request) { h.Flag(w, r, segment(r.PathValue("key")).text()) })
	one.Parameters = pathParameter("key")
	one.Responses["404"] = failure("The catalog has no such feature.")
	describe(one)
}
