package checkout

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// ReturnRequest says that a buyer is back from a checkout.
type ReturnRequest struct {
	// Subject is who is signed in, and never comes from the URL.
	Subject string `json:"subject" doc:"Who is signed in to your application."`
	// Connection is needed where there are several and Paidup did not make the checkout.
	Connection string `json:"connection,omitempty" doc:"Needed where there are several and Paidup did not make the checkout."`
	CheckoutID string `json:"checkout_id" required:"false" doc:"The id that the provider put in the success URL. An app store has a proof in its place."`
}

// ErrNotPaid reports a checkout, or a purchase in an app store, that may yet be paid.
var ErrNotPaid = errors.New("the checkout is not paid yet; ask again in a few seconds")

// errNotYours is one text for every such case, so that it tells nothing.
var errNotYours = fault.New(fault.Forbidden, "not_your_checkout", "this checkout is not this subject's")

// Return gives access as soon as the buyer is back, without waiting for the
// webhook. A checkout's id is in a URL that anybody may hold, so submitting one
// never decides whose the purchase is.
func (s *Shop) Return(ctx context.Context, r ReturnRequest) (Result, error) {
	connection, err := s.connectionOf(ctx, r)
	if err := errors.Join(ledger.CheckSubject(r.Subject), err); err != nil {
		return Result{}, err
	}
	// An event may have told of the payment, and not of what was bought.
	paid := func(p ledger.Purchase) bool {
		return p.Connection == connection && p.CheckoutID == r.CheckoutID && !p.Status.Unpaid() && len(p.Items) > 0
	}
	if known, ok, err := s.result(ctx, r.Subject, paid); ok || err != nil {
		return known, err
	}
	minted, err := s.DB.CheckoutSubject(ctx, connection, r.CheckoutID, "")
	if err != nil {
		return Result{}, err
	}
	if minted != "" && minted != r.Subject {
		return Result{}, errNotYours
	}

	purchase, err := s.fetch(ctx, connection, r, minted != "")
	switch {
	case err != nil:
		return Result{}, err
	case !purchase.Known():
		// A delivery overtook the read, which then counts for nothing.
		return Result{}, ErrNotPaid
	case purchase.Subject == "":
		return Result{}, fault.New(fault.Conflict, "no_subject",
			"the purchase is stored, but nothing says whose it is; an operator can assign it, and paidup alerts shows how")
	case purchase.Subject != r.Subject:
		return Result{}, errNotYours
	}
	result, ok, err := s.result(ctx, r.Subject, func(p ledger.Purchase) bool { return p.ID == ids.Purchase.Format(purchase.ID) && !p.Status.Unpaid() })
	if err == nil && (!ok || len(result.Purchase.Items) == 0 && purchase.State.Lacks == billing.LacksItems) {
		err = ErrNotPaid
	}
	return result, err
}

// connectionOf returns the connection that was named, or else the one that Paidup
// made the checkout on, or else the one that takes checkouts.
func (s *Shop) connectionOf(ctx context.Context, r ReturnRequest) (string, error) {
	if !provider.ValidID(r.CheckoutID) || strings.Trim(r.CheckoutID, ".") == "" {
		return "", invalid("checkout_id: pass the id that the provider put in the success URL")
	}
	if r.Connection == "" && len(s.Providers) > 1 {
		for connection := range s.Providers {
			if minted, err := s.DB.CheckoutSubject(ctx, connection, r.CheckoutID, ""); minted != "" || err != nil {
				return connection, err
			}
		}
	}
	return chooseOnWeb(s, cmp.Or(r.Connection, s.Connection), s.Providers)
}

// fetch asks the provider about a checkout, and stores and returns its purchase.
func (s *Shop) fetch(ctx context.Context, connection string, r ReturnRequest, minted bool) (*store.Object, error) {
	seller, err := able(s, connection, "read checkouts", func(c provider.Capabilities) provider.Seller { return c.Seller })
	if err != nil {
		return nil, err
	}
	began := s.DB.Now()
	found, err := call(ctx, func(ctx context.Context) (provider.CheckoutResult, error) {
		return seller.ReadCheckout(ctx, r.CheckoutID)
	})
	switch missing := provider.CauseOf(err) == provider.Missing; {
	case missing && minted:
		// The provider's replica has not heard of it yet.
		return nil, ErrNotPaid
	case missing:
		return nil, fault.New(fault.NotFound, "unknown_checkout", "the provider has no such checkout")
	case err != nil:
		return nil, s.failed(ctx, connection, err)
	case len(found.Observations) > 0:
		return s.merge(ctx, connection, found.Observations, began)
	case !minted && cmp.Or(found.Subject, r.Subject) != r.Subject:
		return nil, errNotYours
	case found.Closed:
		return nil, fault.New(fault.Gone, "checkout_closed", "the checkout expired or failed without a payment; make a new one")
	}
	return nil, ErrNotPaid
}

func (s *Shop) merge(ctx context.Context, connection string, observations []billing.Observation, began time.Time) (*store.Object, error) {
	reads := make([]ledger.Read, len(observations))
	for i, seen := range observations {
		reads[i] = ledger.Read{Observation: seen, Began: began}
	}
	merged, err := s.Ledger.Merge(ctx, connection, store.FromReturn, reads...)
	if err != nil {
		return nil, err
	}
	return merged[len(merged)-1].Object, nil
}
