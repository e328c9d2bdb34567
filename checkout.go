package paidup

import (
	"context"
	"errors"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

// CheckoutRequest asks for a checkout. Subject and Plan are required, as are
// Offer and Connection where the plan has several. Quantity (*int64) is fixed for
// the buyer. The provider replaces {CHECKOUT_ID} in SuccessURL. Email fills in the
// buyer's address. AllowMultiple sells a second subscription to a plan that the
// subject has, and IdempotencyKey makes a repeat return the first checkout.
type CheckoutRequest = checkout.Request

// Checkout has the URL to send the buyer to, with its ID, Connection and ExpiresAt.
type Checkout = checkout.Checkout

// ReturnRequest names the Subject who is signed in, the CheckoutID from the
// success URL, and the Connection where there are several.
type ReturnRequest = checkout.ReturnRequest

// PortalRequest names a Subject, and optionally a Connection and a ReturnURL.
type PortalRequest = checkout.PortalRequest

// PortalSession has the portal's URL and when it ExpiresAt. The URL signs in
// whoever holds it, so redirect to it and do not log it.
type PortalSession = provider.PortalSession

// ChangeSubscriptionRequest asks for one thing: a Quantity (*int64), or a Plan and
// an Offer, or CancelAtPeriodEnd (*bool). Purchase picks among several subscriptions.
type ChangeSubscriptionRequest = checkout.ChangeRequest

// ErrNotPaid is what [Paidup.Return] reports of a checkout that may yet be paid.
var ErrNotPaid = checkout.ErrNotPaid

// ErrorCode returns the stable code that the HTTP API would give an error, such
// as "already_subscribed" or "payment_failed". It is "" for an error that is not
// the caller's or the provider's, such as a database that is down.
func ErrorCode(err error) string {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.Code
	}
	return ""
}

// Checkout makes a checkout at the provider. Its purchase goes to the subject,
// whatever the buyer types there.
func (p *Paidup) Checkout(ctx context.Context, r CheckoutRequest) (Checkout, error) {
	return p.app.Shop.Create(ctx, r)
}

// Return gives access as soon as the buyer is back from a checkout, without
// waiting for the webhook. It is safe to repeat.
func (p *Paidup) Return(ctx context.Context, r ReturnRequest) (PurchaseResult, error) {
	return result(p.app.Shop.Return(ctx, r))
}

// Portal returns a link to the provider's portal for whoever pays for a subject.
func (p *Paidup) Portal(ctx context.Context, r PortalRequest) (PortalSession, error) {
	return p.app.Shop.Portal(ctx, r)
}

// ChangeSubscription changes a subject's subscription at the provider, and
// returns it with the change made.
func (p *Paidup) ChangeSubscription(ctx context.Context, subject string, r ChangeSubscriptionRequest) (PurchaseResult, error) {
	return result(p.app.Shop.Change(ctx, subject, r))
}

func result(r checkout.Result, err error) (PurchaseResult, error) {
	return PurchaseResult{Purchase: r.Purchase, Entitlements: Entitlements(r.Entitlements)}, err
}
