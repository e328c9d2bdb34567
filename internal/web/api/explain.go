package api

import (
	"context"
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/explain"
)

type explainInput struct {
	Subject segment   `path:"subject" doc:"A subject, or else a buyer's email or any id that finds one. Percent-encoded."`
	At      time.Time `query:"at" doc:"A past moment; the default is now."`
}

type searchQuery struct {
	Text string `query:"q" required:"true" doc:"A whole subject, email, id or licence key."`
}

func (s *server) explainRoutes() {
	handle(s, route{
		id: "explain-subject", method: http.MethodGet, path: "/v1/subjects/{subject}/explanation", scope: Admin,
		summary: "Why a subject has what it has, and how that came about",
	}, func(ctx context.Context, in *explainInput) (explain.Explanation, error) {
		return s.Explainer.Explain(ctx, in.Subject.text(), in.At)
	})

	handle(s, route{
		id: "search", method: http.MethodGet, path: "/v1/search", scope: Admin,
		summary: "Find subjects by a buyer's email or any id",
	}, func(ctx context.Context, in *searchQuery) (ids.Page[explain.Match], error) {
		return s.Explainer.Search(ctx, in.Text)
	})
}
