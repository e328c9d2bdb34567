package paidup

import (
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/fault"
)

// CheckoutRequest asks for a checkout.
type CheckoutRequest struct {
	// A struct that callers may compare with == could never gain a map or a slice.
	_ [0]func()

	// Subject and Plan are required.
	Subject string `json:"subject"`
	Plan    string `json:"plan"`
	// Offer is needed where the plan has several.
	Offer string `json:"offer,omitempty"`
	// Connection defaults to Config.CheckoutConnection, or to the only one that sells the plan.
	Connection string `json:"connection,omitempty"`
	// Quantity is the seats or units, which the buyer cannot change. The default is
	// the product's least.
	Quantity *int64 `json:"quantity,omitempty"`
	// SuccessURL is where the buyer returns. The provider replaces {CHECKOUT_ID} in it.
	// Stripe needs it.
	SuccessURL string `json:"success_url,omitempty"`
	// Email fills in the buyer's address.
	Email string `json:"email,omitempty"`
	// AllowMultiple sells a second subscription in a group in which the subject has one.
	AllowMultiple bool `json:"allow_multiple,omitempty"`
	// CancelURL is where the buyer goes back to without paying. Paddle lacks it, as it
	// does AllowDiscountCodes and TrialDays, and refuses them.
	CancelURL string `json:"cancel_url,omitempty"`
	// DiscountCode is a code of the provider's, which is applied for the buyer.
	DiscountCode string `json:"discount_code,omitempty"`
	// AllowDiscountCodes says whether the buyer may enter one. The default is the provider's.
	AllowDiscountCodes *bool `json:"allow_discount_codes,omitempty"`
	// TrialDays begins the subscription with the provider's own trial.
	TrialDays int `json:"trial_days,omitempty"`
	// Currency is an ISO 4217 code in which the product has a price.
	Currency string `json:"currency,omitempty"`
	// IdempotencyKey, where set, makes a repeat return the first checkout.
	IdempotencyKey string `json:"-"`
}

func (r CheckoutRequest) internal() checkout.Request {
	return checkout.Request{
		Subject: r.Subject, Plan: r.Plan, Offer: r.Offer, Connection: r.Connection, Quantity: r.Quantity,
		SuccessURL: r.SuccessURL, Email: r.Email, AllowMultiple: r.AllowMultiple, IdempotencyKey: r.IdempotencyKey,
		CancelURL: r.CancelURL, DiscountCode: r.DiscountCode, AllowDiscountCodes: r.AllowDiscountCodes, TrialDays: r.TrialDays, Currency: r.Currency,
	}
}

// Checkout is a checkout to send the buyer to.
type Checkout struct {
	// ID is the provider's, and is what {CHECKOUT_ID} becomes.
	ID         string    `json:"id"`
	Connection string    `json:"connection"`
	URL        string    `json:"url"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
}

// ReturnRequest says that a buyer is back from a checkout.
type ReturnRequest struct {
	// Subject is who is signed in. Never take it from the URL.
	Subject string `json:"subject"`
	// Connection is needed where there are several and Paidup did not make the checkout.
	Connection string `json:"connection,omitempty"`
	// CheckoutID comes from the success URL.
	CheckoutID string `json:"checkout_id"`
}

// PortalRequest asks for a link to the provider's portal.
type PortalRequest struct {
	Subject string `json:"subject"`
	// Connection defaults to that of the subject's newest running subscription, or
	// else of its newest purchase.
	Connection string `json:"connection,omitempty"`
	// ReturnURL is optional.
	ReturnURL string `json:"return_url,omitempty"`
}

// PortalSession is a link to the provider's portal.
type PortalSession struct {
	// URL signs in whoever holds it, so redirect to it and do not log it.
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// ChangeSubscriptionRequest asks for any of Quantity, Plan, Offer and CancelAtPeriodEnd.
type ChangeSubscriptionRequest struct {
	// As in CheckoutRequest, this keeps room for a map or a slice.
	_ [0]func()

	// Purchase is needed where the subject has several subscriptions.
	Purchase string `json:"purchase,omitempty"`
	Quantity *int64 `json:"quantity,omitempty"`
	// Plan and Offer each default to what the subscription has.
	Plan  string `json:"plan,omitempty"`
	Offer string `json:"offer,omitempty"`
	// CancelAtPeriodEnd schedules the end, or with false undoes that.
	CancelAtPeriodEnd *bool `json:"cancel_at_period_end,omitempty"`
	// FromPlan names the item to change, where the subscription has several plans and
	// Plan is none of them.
	FromPlan string `json:"from_plan,omitempty"`
	// Proration is "now", "next_invoice", "none" or "next_period". Each provider lacks
	// one of them, and has its own default.
	Proration string `json:"proration,omitempty"`
	// IdempotencyKey makes a repeat change nothing, at Stripe.
	IdempotencyKey string `json:"-"`
}

// ChangePreview is what a change would do. What the provider cannot tell is nil.
type ChangePreview struct {
	_ [0]func()

	// DueNow would be charged at once, and NextTotal at the next renewal. Both are in
	// minor units of Currency, which is in lower case, and after any credit.
	DueNow    *int64  `json:"due_now"`
	NextTotal *int64  `json:"next_total"`
	Currency  *string `json:"currency"`
	// EffectiveAt is when the entitlements would change.
	EffectiveAt *time.Time `json:"effective_at"`
}

func (r ChangeSubscriptionRequest) internal() checkout.ChangeRequest {
	return checkout.ChangeRequest{
		Purchase: r.Purchase, FromPlan: r.FromPlan, Quantity: r.Quantity, Plan: r.Plan, Offer: r.Offer,
		Proration: r.Proration, CancelAtPeriodEnd: r.CancelAtPeriodEnd, IdempotencyKey: r.IdempotencyKey,
	}
}

// ErrNotPaid is what [Paidup.Return] and [Paidup.Submit] report of a purchase that may yet be paid.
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
	made, err := p.app.Shop.Create(ctx, r.internal())
	return Checkout(made), err
}

// Return gives access as soon as the buyer is back from a checkout, without
// waiting for the webhook. It is safe to repeat.
func (p *Paidup) Return(ctx context.Context, r ReturnRequest) (PurchaseResult, error) {
	return result(p.app.Shop.Return(ctx, checkout.ReturnRequest(r)))
}

// Portal returns a link to the provider's portal for whoever pays for a subject.
func (p *Paidup) Portal(ctx context.Context, r PortalRequest) (PortalSession, error) {
	session, err := p.app.Shop.Portal(ctx, checkout.PortalRequest(r))
	return PortalSession(session), err
}

// ChangeSubscription changes a subject's subscription at the provider, and
// returns it with the change made.
func (p *Paidup) ChangeSubscription(ctx context.Context, subject string, r ChangeSubscriptionRequest) (PurchaseResult, error) {
	return result(p.app.Shop.Change(ctx, subject, r.internal()))
}

// PreviewChange tells what [Paidup.ChangeSubscription] would cost, and changes nothing.
func (p *Paidup) PreviewChange(ctx context.Context, subject string, r ChangeSubscriptionRequest) (ChangePreview, error) {
	_, preview, err := p.app.Shop.Preview(ctx, subject, r.internal())
	return ChangePreview{DueNow: preview.DueNow, NextTotal: preview.NextTotal, Currency: preview.Currency, EffectiveAt: preview.EffectiveAt}, err
}

func result(r checkout.Result, err error) (PurchaseResult, error) {
	return PurchaseResult{Purchase: purchaseOf(r.Purchase), Entitlements: entitlementsOf(r.Entitlements)}, err
}
