package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/entitlement"
	"github.com/paidup-dev/paidup/internal/ids"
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

func (p SubjectPath) subject() string { return p.Subject.text() }

type entitlementsInput struct {
	SubjectPath
	Conditional
}

type featureInput struct {
	SubjectPath
	Feature segment `path:"feature"`
	Conditional
}

// BatchRequest names the subjects to read.
type BatchRequest struct {
	Subjects []string `json:"subjects" nullable:"false" doc:"At most 500."`
}

func (s *server) subjectRoutes() {
	handleTagged(s, route{
		id: "get-entitlements", method: http.MethodGet, path: "/v1/subjects/{subject}/entitlements", scope: Read,
		summary: "What a subject has paid for, right now",
	}, func(_ entitlementsInput, e entitlement.Entitlements) (entitlement.Entitlements, error) { return e, nil })

	handleTagged(s, route{
		id: "get-entitlement", method: http.MethodGet, path: "/v1/subjects/{subject}/entitlements/{feature}", scope: Read,
		summary: "One feature of a subject",
	}, func(in featureInput, e entitlement.Entitlements) (f FeatureEntitlement, err error) {
		f = FeatureEntitlement{Subject: e.Subject, Version: e.Version, Feature: in.Feature.text()}
		f.Entitlement, err = ledger.Feature(e, f.Feature)
		return f, err
	})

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
