package polar

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// An invoice that has been asked for is looked for this often, and this far apart.
const (
	invoiceLooks = 4
	invoicePause = 750 * time.Millisecond
)

// InvoiceURL has Polar make the invoice if there is none yet, which it does in the background.
func (c *client) InvoiceURL(ctx context.Context, orderID string) (string, error) {
	var invoice struct {
		URL string `json:"url"`
	}
	get := provider.Request{Resource: "orders", Path: "/v1/orders/" + url.PathEscape(orderID) + "/invoice", Optional: true}
	err := c.api.Do(ctx, get, provider.Into(&invoice))
	if provider.CauseOf(err) != provider.Missing {
		return invoice.URL, err
	}
	get.Continues = true
	generate := get
	generate.Method = http.MethodPost
	err = c.api.Do(ctx, generate, func([]byte) error { return nil })
	switch refused := provider.RefusalOf(err); {
	case refused.Code == "InvoiceAlreadyExists":
	// The order lacks a billing name or address, or its status allows no invoice.
	case refused.Status == http.StatusUnprocessableEntity || refused.Status == http.StatusConflict:
		return "", refused.Explain(provider.ErrNoInvoice)
	case err != nil:
		return "", err
	}
	for look := range invoiceLooks {
		select {
		case <-ctx.Done():
			return "", provider.ErrInvoiceNotReady
		case <-time.After(time.Duration(min(look, 1)) * invoicePause):
		}
		if err := c.api.Do(ctx, get, provider.Into(&invoice)); provider.CauseOf(err) != provider.Missing {
			return invoice.URL, err
		}
	}
	return "", provider.ErrInvoiceNotReady
}
