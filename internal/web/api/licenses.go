package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/usage"
)

func (s *server) licenseKeyRoutes() {
	const keys = "/v1/subjects/{subject}/license-keys"
	handleSecret(s, route{
		id: "issue-license-key", method: http.MethodPost, path: keys, scope: App, status: http.StatusCreated,
		summary: "Make a licence key for a subject",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Body *ReasonRequest
	},
	) (usage.IssuedKey, error) {
		return s.Licenses.Issue(ctx, in.Subject.text(), actor(ctx), orZero(in.Body).Reason)
	})

	handle(s, route{
		id: "list-license-keys", method: http.MethodGet, path: keys, scope: App,
		summary: "List a subject's licence keys, oldest first, without the keys themselves",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		PageQuery
	},
	) (ids.Page[usage.LicenseKey], error) {
		return s.Licenses.List(ctx, in.Subject.text(), in.Cursor, in.Limit)
	})

	revoke := route{
		id: "revoke-license-key", method: http.MethodDelete, path: "/v1/license-keys/{id}", scope: App, status: http.StatusNoContent,
		summary: "Revoke a licence key for good; a repeat changes nothing",
	}
	register(s, revoke, s.operation(revoke), func(ctx context.Context, in *struct {
		IDPath
		Reason string `query:"reason"`
	},
	) (*struct{}, error) {
		_, err := s.Licenses.Revoke(ctx, in.ID.text(), actor(ctx), in.Reason)
		return &struct{}{}, err
	})

	handleSecret(s, route{
		id: "issue-license-token", method: http.MethodPost, path: "/v1/subjects/{subject}/license-tokens", scope: Admin, status: http.StatusCreated,
		summary: "Activate a machine that is never online, and make it a long-lived token",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Body usage.OfflineRequest
	},
	) (usage.Verdict, error) {
		return s.Licenses.Offline(ctx, in.Subject.text(), in.Body, actor(ctx))
	})
}
