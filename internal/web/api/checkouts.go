package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Returned is the answer to a buyer's return: 200 with the purchase, or 202 without.
type Returned struct {
	Paid         bool                      `json:"paid"`
	Purchase     *ledger.Purchase          `json:"purchase,omitempty"`
	Entitlements *entitlement.Entitlements `json:"entitlements,omitempty"`
}

// ReturnRequest is a buyer's return from a checkout, or their app's proof of a purchase in a store.
// Generated clients have its name from the first release.
type ReturnRequest struct {
	checkout.ReturnRequest
	provider.Submission
}

// StoreToken is what a subject's app passes to a store with a purchase.
type StoreToken struct {
	Token string `json:"token" doc:"A UUID: Apple's appAccountToken, or Google's obfuscated account id. It is always the same for one subject."`
}

func (s *server) purchase(ctx context.Context, r ReturnRequest) (checkout.Result, error) {
	switch {
	case r.Submission == provider.Submission{}:
		return s.Shop.Return(ctx, r.ReturnRequest)
	case r.CheckoutID != "":
		return checkout.Result{}, fault.New(fault.Invalid, "invalid_request", "pass checkout_id or an app store's proof, and not both")
	}
	return s.Shop.Submit(ctx, r.Subject, r.Connection, r.Submission)
}

// ChangeSubscriptionRequest is a change to a subscription.
type ChangeSubscriptionRequest struct {
	checkout.ChangeRequest
	DryRun bool `json:"dry_run,omitempty" doc:"Changes nothing, and adds to the answer what the change would cost."`
}

// PurchaseResult is a subscription after a change or, with a preview, before it.
type PurchaseResult struct {
	checkout.Result
	*checkout.Preview
}

type returnedAnswer struct {
	Status int
	Body   Returned
}

func (s *server) checkoutRoutes() {
	handle(s, route{
		id: "create-checkout", method: http.MethodPost, path: "/v1/checkouts", scope: App, status: http.StatusCreated,
		summary: "Make a checkout for a subject",
	}, func(ctx context.Context, in *struct {
		Key  string `header:"Idempotency-Key" maxLength:"255" doc:"A repeat with the same key returns the first checkout, even once it has expired."`
		Body checkout.Request
	},
	) (checkout.Checkout, error) {
		in.Body.IdempotencyKey = in.Key
		return s.Shop.Create(ctx, in.Body)
	})

	back := route{
		id: "return-from-checkout", method: http.MethodPost, path: "/v1/purchases", scope: App,
		summary: "The buyer is back from a checkout, or has bought in an app: give access now, without waiting for the webhook",
	}
	op := s.operation(back)
	op.Responses["202"] = s.response("It is not paid yet. Ask again.", "application/json", Returned{})
	register(s, back, op, func(ctx context.Context, in *struct{ Body ReturnRequest }) (*returnedAnswer, error) {
		result, err := s.purchase(ctx, in.Body)
		if errors.Is(err, checkout.ErrNotPaid) {
			return &returnedAnswer{Status: http.StatusAccepted}, nil
		}
		return &returnedAnswer{http.StatusOK, Returned{Paid: true, Purchase: &result.Purchase, Entitlements: &result.Entitlements}}, err
	})

	handle(s, route{
		id: "create-store-token", method: http.MethodPost, path: "/v1/subjects/{subject}/store-token", scope: App,
		summary: "The token that ties a subject's purchases in an app store to them",
	}, func(ctx context.Context, in *struct{ SubjectPath }) (t StoreToken, err error) {
		t.Token, err = s.Ledger.StoreToken(ctx, in.Subject.text())
		return t, err
	})

	handle(s, route{
		id: "create-portal-session", method: http.MethodPost, path: "/v1/portal-sessions", scope: App, status: http.StatusCreated,
		summary: "A link to the provider's portal, signed in as the subject's payer",
	}, func(ctx context.Context, in *struct{ Body checkout.PortalRequest }) (provider.PortalSession, error) {
		return s.Shop.Portal(ctx, in.Body)
	})

	handle(s, route{
		id: "change-subscription", method: http.MethodPatch, path: "/v1/subjects/{subject}/subscription", scope: App,
		summary: "Change seats, plan or offer, cancel at period end or undo that, or see what that would cost",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Key  string `header:"Idempotency-Key" maxLength:"255" doc:"At Stripe, a repeat with the same key changes nothing."`
		Body ChangeSubscriptionRequest
	},
	) (changed PurchaseResult, err error) {
		in.Body.IdempotencyKey = in.Key
		if in.Body.DryRun {
			changed.Preview = new(checkout.Preview)
			changed.Result, *changed.Preview, err = s.Shop.Preview(ctx, in.Subject.text(), in.Body.ChangeRequest)
		} else {
			changed.Result, err = s.Shop.Change(ctx, in.Subject.text(), in.Body.ChangeRequest)
		}
		return changed, err
	})
}
