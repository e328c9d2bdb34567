package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
)

// SubjectPath is the part of a request that names a subject.
type SubjectPath struct {
	Subject segment `path:"subject" doc:"Percent-encoded; it may hold slashes."`
}

// FeatureEntitlement is one feature of a subject's entitlements.
type FeatureEntitlement struct {
	Subject string `json:"subject"`
	Version int64  `json:"version"`
	Feature string `json:"feature"`
	entitlement.Entitlement
}

func (s *server) subjectRoutes() {
	handle(s, route{
		id: "get-entitlements", method: http.MethodGet, path: "/v1/subjects/{subject}/entitlements", scope: Read,
		summary: "What a subject has paid for, right now",
	}, func(ctx context.Context, in *SubjectPath) (entitlement.Entitlements, error) {
		return s.Ledger.Entitlements(ctx, in.Subject.text())
	})

	handle(s, route{
		id: "get-entitlement", method: http.MethodGet, path: "/v1/subjects/{subject}/entitlements/{feature}", scope: Read,
		summary: "One feature of a subject",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Feature segment `path:"feature"`
	},
	) (FeatureEntitlement, error) {
		e, err := s.Ledger.Entitlements(ctx, in.Subject.text())
		f := FeatureEntitlement{Subject: e.Subject, Version: e.Version, Feature: in.Feature.text()}
		if err == nil {
			f.Entitlement, err = ledger.Feature(e, f.Feature)
		}
		return f, err
	})

	handle(s, route{
		id: "get-subject", method: http.MethodGet, path: "/v1/subjects/{subject}", scope: App,
		summary: "A subject's purchases, and what happens next",
	}, func(ctx context.Context, in *SubjectPath) (ledger.Subject, error) {
		return s.Ledger.Subject(ctx, in.Subject.text())
	})
}
