package checkout

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Invoice is a link to a payment's invoice. It is a secret, and is never stored.
type Invoice struct {
	URL string `json:"url" doc:"Opens the invoice for whoever has it, and may expire within minutes. Send the buyer there at once."`
}

// Another subject's payment gets the same answer as one that does not exist.
var errUnknownPayment = fault.New(fault.NotFound, "unknown_payment", "the subject has no such payment; use an id from the payments in its billing")

// Invoice asks the provider for the link to one of a subject's payments.
func (s *Shop) Invoice(ctx context.Context, subject, paymentID string) (invoice Invoice, err error) {
	if err := ledger.CheckSubject(subject); err != nil {
		return invoice, err
	}
	order, err := s.payment(ctx, subject, paymentID)
	if err != nil {
		return invoice, err
	}
	invoicer, err := able(s, order.Connection, "fetch an invoice", func(c provider.Capabilities) provider.Invoicer { return c.Invoicer })
	if err != nil {
		return invoice, err
	}
	if billing.MadeUp(order.Ref.ID) {
		return invoice, provider.ErrNoInvoice
	}
	invoice.URL, err = call(ctx, func(ctx context.Context) (string, error) { return invoicer.InvoiceURL(ctx, order.Ref.ID) })
	switch {
	case provider.CauseOf(err) == provider.Missing, err == nil && invoice.URL == "":
		err = provider.ErrNoInvoice
	case err == nil && !isWebURL(invoice.URL):
		return Invoice{}, fault.New(fault.BadGateway, "provider_error", "the provider's link to the invoice is no http or https URL; check api_url")
	}
	return invoice, s.failed(ctx, order.Connection, err)
}

func (s *Shop) payment(ctx context.Context, subject, id string) (store.Object, error) {
	row, ok := ids.Payment.Parse(id)
	if !ok {
		return store.Object{}, errUnknownPayment
	}
	order, err := s.DB.ObjectByID(ctx, row)
	owner := order
	if err == nil && order.Facts.Billing == billing.Recurring {
		owner, err = s.DB.Object(ctx, order.Connection, billing.Ref{Kind: billing.Subscription, ID: order.Facts.SubscriptionID})
	}
	_, paid := order.Payment()
	if errors.Is(err, store.ErrNotFound) || err == nil && (!paid || owner.Subject != subject) {
		err = errUnknownPayment
	}
	return order, err
}
