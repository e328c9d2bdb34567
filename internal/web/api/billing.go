package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
)

func (s *server) billingRoutes() {
	handle(s, route{
		id: "list-plans", method: http.MethodGet, path: "/v1/plans", scope: Read,
		summary: "Every plan, with its features, offers and stored prices",
	}, func(ctx context.Context, _ *struct{}) (storefront.Plans, error) { return s.Storefront.Plans(ctx) })

	handle(s, route{
		id: "get-billing", method: http.MethodGet, path: "/v1/subjects/{subject}/billing", scope: App,
		summary: "A subject's subscriptions, purchases and trials, and a page of its payments",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		PageQuery
	},
	) (storefront.Billing, error) {
		return s.Storefront.Billing(ctx, in.Subject.text(), in.Cursor, in.Limit)
	})

	handleSecret(s, route{
		id: "get-invoice", method: http.MethodGet, path: "/v1/subjects/{subject}/payments/{id}/invoice", scope: App,
		summary: "Ask the provider for a link to the invoice of one of a subject's payments",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		IDPath
	},
	) (checkout.Invoice, error) {
		return s.Shop.Invoice(ctx, in.Subject.text(), in.ID.text())
	})
}
