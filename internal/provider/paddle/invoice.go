package paddle

import (
	"context"
	"net/http"
	"net/url"

	"github.com/paidup-dev/paidup/internal/provider"
)

// InvoiceURL returns a link to a PDF, which lasts an hour. Only a completed transaction has one.
func (c *client) InvoiceURL(ctx context.Context, orderID string) (string, error) {
	var invoice struct {
		URL string `json:"url"`
	}
	err := c.api.Do(ctx, provider.Request{
		Resource: "transactions", Path: "/transactions/" + url.PathEscape(orderID) + "/invoice", Query: url.Values{"disposition": {"inline"}}, Optional: true,
	}, unwrap(&invoice))
	if refused := provider.RefusalOf(err); refused.Status == http.StatusBadRequest {
		err = refused.Explain(provider.ErrNoInvoice)
	}
	return invoice.URL, err
}
