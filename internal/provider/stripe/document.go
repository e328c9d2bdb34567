package stripe

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/provider"
)

type hostedInvoice struct {
	URL string `json:"hosted_invoice_url"`
}

// InvoiceURL returns an invoice's own page. A one-time purchase has an invoice only if its
// checkout asked for one, and otherwise its charge's receipt stands in.
func (c *client) InvoiceURL(ctx context.Context, orderID string) (string, error) {
	var answer struct {
		hostedInvoice
		Invoice hostedInvoice `json:"invoice"`
		Intent  struct {
			Charge struct {
				Receipt string `json:"receipt_url"`
			} `json:"latest_charge"`
		} `json:"payment_intent"`
	}
	r := look(invoices, nil)
	if strings.HasPrefix(orderID, "cs_") {
		r = look(sessions, url.Values{"expand[]": {"invoice", "payment_intent.latest_charge"}})
	}
	r.Path += "/" + url.PathEscape(orderID)
	err := c.api.Do(ctx, r, provider.Into(&answer))
	return cmp.Or(answer.URL, answer.Invoice.URL, answer.Intent.Charge.Receipt), err
}
