package provider

import (
	"context"

	"github.com/paidup-dev/paidup/internal/core/fault"
)

// Invoicer finds the document for a payment.
type Invoicer interface {
	// InvoiceURL returns a link that shows one order to whoever has it. It is a secret, and is never stored.
	InvoiceURL(ctx context.Context, orderID string) (string, error)
}

// What a provider can say in place of a link.
var (
	ErrNoInvoice       = fault.New(fault.NotFound, "no_invoice", "the provider has no invoice for this payment; send the buyer to the portal, or look in its dashboard")
	ErrInvoiceNotReady = fault.New(fault.Busy, "invoice_not_ready", "the provider is still making this invoice; try again in a few seconds")
)
