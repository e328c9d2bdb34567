package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
)

// BatchRequest names the subjects to read.
type BatchRequest struct {
	Subjects []string `json:"subjects" nullable:"false" doc:"At most 500."`
}

func (s *server) subjectRoutes() {
	handle(s, route{
		id: "get-entitlements-batch", method: http.MethodPost, path: "/v1/entitlements/batch", scope: Read,
		summary: "The entitlements of many subjects, in the order asked",
	}, func(ctx context.Context, in *struct{ Body BatchRequest }) (ids.Page[entitlement.Entitlements], error) {
		all, err := s.Ledger.Batch(ctx, in.Body.Subjects)
		return ids.Page[entitlement.Entitlements]{Items: all}, err
	})

	handle(s, route{
		id: "get-subject", method: http.MethodGet, path: "/v1/subjects/{subject}", scope: App,
		summary: "A subject's purchases and grants, and what happens next",
	}, func(ctx context.Context, in *SubjectPath) (ledger.Subject, error) {
		return s.Ledger.Subject(ctx, in.Subject.text())
	})
}
