package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// ChangeRequest is one change to a subscription: its quantity, its plan or offer,
// or its cancellation.
type ChangeRequest struct {
	// Purchase is needed where the subject has several subscriptions.
	Purchase string `json:"purchase,omitempty" doc:"Needed where the subject has several subscriptions."`
	Quantity *int64 `json:"quantity,omitempty"`
	// Plan and Offer each default to what the subscription has.
	Plan  string `json:"plan,omitempty" doc:"The default, where offer is given, is the present plan."`
	Offer string `json:"offer,omitempty" doc:"The default is the present offer's name."`
	// CancelAtPeriodEnd schedules the end, or with false undoes that.
	CancelAtPeriodEnd *bool `json:"cancel_at_period_end,omitempty" doc:"true schedules the end, and false undoes that."`
}

// Change changes a subject's subscription at the provider, and returns it as the
// provider then has it. The account's own proration setting decides the billing,
// and whether a change waits for the next period.
func (s *Shop) Change(ctx context.Context, subject string, r ChangeRequest) (Result, error) {
	asked := 0
	for _, set := range []bool{r.Quantity != nil, r.Plan != "" || r.Offer != "", r.CancelAtPeriodEnd != nil} {
		if set {
			asked++
		}
	}
	if asked != 1 {
		return Result{}, invalid("ask for one change at a time: quantity, or plan and offer, or cancel_at_period_end")
	}
	p, err := s.subscription(ctx, subject, r.Purchase)
	if err != nil {
		return Result{}, err
	}
	changer, err := able(s, p.Connection, "change subscriptions", func(c provider.Capabilities) provider.Changer { return c.Changer })
	if err != nil {
		return Result{}, err
	}
	change, err := s.changeFor(ctx, p, r)
	if err != nil {
		return Result{}, err
	}

	began := s.DB.Now()
	observation, cause := call(ctx, func(ctx context.Context) (billing.Observation, error) { return changer.ChangeSubscription(ctx, change) })
	// The provider may have made the change even if the caller has gone.
	write, cancel := context.WithTimeout(context.WithoutCancel(ctx), providerTimeout)
	defer cancel()
	if cause == nil {
		_, err = s.Ledger.Merge(write, p.Connection, store.FromChange, ledger.Read{Observation: observation, Began: began})
	} else {
		// With no answer the change may have been made, and a refusal may mean that
		// our copy is behind.
		err = s.Ledger.ReadSoon(write, p.Connection, billing.Ref{Kind: billing.Subscription, ID: p.ProviderID})
	}
	if err := cmp.Or(s.failed(ctx, p.Connection, cause), err); err != nil {
		return Result{}, err
	}
	result, ok, err := s.result(ctx, subject, func(now ledger.Purchase) bool { return now.ID == p.ID })
	if err == nil && !ok {
		err = errNoSubscription
	}
	return result, err
}

var errNoSubscription = fault.New(fault.NotFound, "no_subscription", "the subject has no such running subscription; make a checkout")

// subscription picks among those that have not ended: one whose grace is over can
// still be cancelled.
func (s *Shop) subscription(ctx context.Context, subject, id string) (ledger.Purchase, error) {
	held, err := s.Ledger.Subject(ctx, subject)
	found := slices.DeleteFunc(held.Purchases, func(p ledger.Purchase) bool {
		return p.Kind != billing.Subscription || p.Status == billing.Ended || p.Status == billing.NeverPaid || madeUp(p) ||
			id != "" && id != p.ID && id != p.ProviderID
	})
	switch {
	case err != nil || len(found) == 0:
		return ledger.Purchase{}, cmp.Or[error](err, errNoSubscription)
	case len(found) > 1:
		return ledger.Purchase{}, invalid("purchase: the subject has several subscriptions; name one, such as %s or %s", found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// maxChangeQuantity only keeps nonsense from the provider, which knows the real bounds.
const maxChangeQuantity = 1_000_000_000

func (s *Shop) changeFor(ctx context.Context, p ledger.Purchase, r ChangeRequest) (provider.SubscriptionChange, error) {
	item := p.Items[0]
	change := provider.SubscriptionChange{SubscriptionID: p.ProviderID, Current: item.Product, CancelAtPeriodEnd: r.CancelAtPeriodEnd}
	switch {
	case r.CancelAtPeriodEnd != nil:
		return change, nil
	case r.Quantity != nil && *r.Quantity > item.Quantity && item.Plan == "":
		return change, unavailable("no plan names product %q, so more of it would give nothing; name it under a plan's products and restart", item.Product)
	case r.Quantity != nil:
		change.Quantity = *r.Quantity
		return change, checkQuantity(r.Quantity, maxChangeQuantity)
	}
	// Another offer is another interval, and a bill, so it is never chosen unasked.
	o, err := s.offer(ctx, cmp.Or(r.Plan, item.Plan), p.Connection, cmp.Or(r.Offer, item.Offer))
	if o.name == entitlement.OnceOffer {
		err = errors.Join(err, invalid("offer: a subscription cannot become a one-time purchase; make a checkout"))
	}
	change.Product = o.product
	return change, err
}
