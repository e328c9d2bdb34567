package checkout

import (
	"context"
	"errors"
	"maps"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
)

var errNotYourPurchase = fault.New(fault.Forbidden, "not_your_purchase",
	"this purchase belongs to another subject; the buyer can sign in as that one, or an operator can move it with paidup assign")

// Submit gives access as soon as an app has bought or restored something in a store. A store offers
// its purchases to whoever is signed in to the app, so submitting one never takes it from its owner.
func (s *Shop) Submit(ctx context.Context, subject, connection string, proof provider.Submission) (Result, error) {
	stores := maps.Clone(s.Providers)
	maps.DeleteFunc(stores, func(_ string, p provider.Provider) bool { return p.API().Store == nil })
	connection, err := choose("connection", connection, stores)
	if err := errors.Join(ledger.CheckSubject(subject), err); err != nil {
		return Result{}, err
	}
	began := s.DB.Now()
	submitted, err := call(ctx, func(ctx context.Context) (provider.Submitted, error) {
		return stores[connection].API().Store.Submit(ctx, proof)
	})
	if err != nil {
		return Result{}, s.failed(ctx, connection, err)
	}
	o, err := s.Ledger.Submit(ctx, connection, subject, submitted, began)
	switch {
	case err != nil:
		return Result{}, err
	case !o.Known():
		return Result{}, ErrNotPaid
	case o.Subject != subject:
		return Result{}, errNotYourPurchase
	case o.State.Status.Unpaid() && o.State.Final:
		return Result{}, fault.New(fault.Gone, "purchase_closed", "the purchase was cancelled before it was paid; the buyer can buy again")
	case o.State.Status.Unpaid():
		return Result{}, ErrNotPaid
	}
	result, ok, err := s.result(ctx, subject, func(p ledger.Purchase) bool { return p.ID == ids.Purchase.Format(o.ID) })
	if err == nil && !ok {
		// It has moved meanwhile.
		err = errNotYourPurchase
	}
	return result, err
}

// ManageURL returns where the buyer manages a purchase in an app store, and "" for any other.
func (s *Shop) ManageURL(p ledger.Purchase) string {
	if in := s.Providers[p.Connection]; in.IsStore() {
		return in.Supported.Store.ManageURL(productOf(p))
	}
	return ""
}

// productOf returns the product of a subscription that runs, or "".
func productOf(p ledger.Purchase) string {
	if p.Kind != billing.Subscription || p.Status == billing.Ended || len(p.Items) == 0 {
		return ""
	}
	return p.Items[0].Product
}

// checkNotInStore refuses what only the buyer can do, in an app store.
func (s *Shop) checkNotInStore(p ledger.Purchase, to string) error {
	link := s.ManageURL(p)
	if link == "" {
		return nil
	}
	f := fault.New(fault.Conflict, "managed_by_store", "connection %q cannot %s: the buyer does that in %s; send them to manage_url",
		p.Connection, to, s.Providers[p.Connection].Name)
	f.ManageURL = link
	return f
}
