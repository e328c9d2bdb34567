package checkout

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// ChangeRequest is what to change in a subscription.
type ChangeRequest struct {
	Purchase          string `json:"purchase,omitempty" doc:"Needed where the subject has several subscriptions."`
	Quantity          *int64 `json:"quantity,omitempty"`
	Plan              string `json:"plan,omitempty" doc:"The default, where offer is given, is the present plan."`
	Offer             string `json:"offer,omitempty" doc:"The default is the present offer's name."`
	CancelAtPeriodEnd *bool  `json:"cancel_at_period_end,omitempty" doc:"true schedules the end, and false undoes that."`
	FromPlan          string `json:"from_plan,omitempty" doc:"Names the item to change, where the subscription has several plans and plan is none of them."`
	Proration         string `json:"proration,omitempty" doc:"How the change is billed: now, next_invoice, none or next_period. Each provider has its default."`
	IdempotencyKey    string `json:"-"`
}

// A step is one call that changes a subscription.
type step struct {
	// what names it, for when a later one fails.
	what string
	// done is the refusal which says that there is nothing to do, or nil.
	done error
	call func(ctx context.Context, key string) (billing.Observation, error)
}

// steps returns the calls of a change. Providers refuse to change a subscription that
// is cancelled, so an undo comes first and a cancellation last.
func (c change) steps() (steps []step) {
	cancellation := func(what string, done error) step {
		return step{what, done, func(ctx context.Context, key string) (billing.Observation, error) {
			return c.changer.SetCancellation(ctx, c.purchase.ProviderID, *c.cancel, key)
		}}
	}
	item := func(what string, item provider.ItemChange) step {
		return step{what, nil, func(ctx context.Context, key string) (billing.Observation, error) {
			item.Key = key
			return c.changer.ChangeItem(ctx, item)
		}}
	}
	if c.cancel != nil && !*c.cancel {
		steps = append(steps, cancellation("the cancellation was undone", provider.ErrNotCanceled))
	}
	switch {
	case c.item == nil:
	case c.item.Product != "" && c.item.Quantity > 0 && c.changer.ChangeRules().OneAtATime:
		product, quantity := *c.item, *c.item
		product.Quantity, quantity.Product = 0, ""
		if c.item.Counted && c.item.Quantity < c.quantity {
			// The new offer may be charged at once, and must not be for seats that are given up.
			steps = append(steps, item("the quantity was changed", quantity), item("the offer was changed", product))
			break
		}
		quantity.Item = c.item.Product
		steps = append(steps, item("the offer was changed", product), item("the quantity was changed", quantity))
	default:
		steps = append(steps, item("the item was changed", *c.item))
	}
	if c.cancel != nil && *c.cancel {
		steps = append(steps, cancellation("the subscription was cancelled", provider.ErrCanceled))
	}
	return steps
}

// Change changes a subject's subscription at the provider, and returns it as the
// provider then has it.
func (s *Shop) Change(ctx context.Context, subject string, r ChangeRequest) (Result, error) {
	c, err := s.changeFor(ctx, subject, r)
	if err != nil {
		return Result{}, err
	}
	key, steps := cmp.Or(r.IdempotencyKey, rand.Text()), c.steps()
	_, err = call(ctx, func(calls context.Context) (made []string, err error) {
		for _, step := range steps {
			// Keys span the provider's account, and the caller's may be reused for another subscription.
			key := fmt.Sprintf("paidup_%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.purchase.ProviderID, step.what, key)))
			switch err := s.take(calls, c.purchase, step, key); {
			case err == nil:
				made = append(made, step.what)
			// A repeat of several changes finds some made.
			case len(steps) == 1 || !errors.Is(err, step.done):
				return made, after(made, err)
			}
		}
		return made, nil
	})
	if err != nil {
		return Result{}, err
	}
	result, ok, err := s.result(ctx, subject, func(now ledger.Purchase) bool { return now.ID == c.purchase.ID })
	if err == nil && !ok {
		err = errNoSubscription
	}
	return result, err
}

// take makes a step's call, and stores what came of it.
func (s *Shop) take(ctx context.Context, p ledger.Purchase, step step, key string) (err error) {
	began := s.DB.Now()
	observation, cause := step.call(ctx, key)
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
	return cmp.Or(s.failed(ctx, p.Connection, cause), err)
}

// after adds to a fault what had been done by then.
func after(made []string, err error) error {
	f, ok := errors.AsType[*fault.Error](err)
	if !ok || len(made) == 0 {
		return err
	}
	return fault.New(f.Class, f.Code, "%s, but the rest failed: %w", strings.Join(made, " and "), err)
}

// Preview is what a change would do. What the provider cannot tell is nil.
type Preview struct {
	DueNow      *int64     `json:"due_now" required:"false" doc:"In a dry run: what would be charged at once, in minor units, after any credit. Null where the provider cannot tell."`
	NextTotal   *int64     `json:"next_total" required:"false" doc:"In a dry run: the next renewal's bill, likewise."`
	Currency    *string    `json:"currency" required:"false" doc:"In a dry run: the currency of both, in lower case."`
	EffectiveAt *time.Time `json:"effective_at" required:"false" doc:"In a dry run: when the entitlements would change."`
}

// Preview changes nothing. It returns the subscription as it is, and what Change would do.
func (s *Shop) Preview(ctx context.Context, subject string, r ChangeRequest) (Result, Preview, error) {
	c, err := s.changeFor(ctx, subject, r)
	if err != nil {
		return Result{}, Preview{}, err
	}
	var p Preview
	now, previewer := s.DB.Now(), s.Providers[c.purchase.Connection].API().Previewer
	periodEnd := &c.purchase.PeriodEnd
	if periodEnd.IsZero() {
		periodEnd = nil
	}
	switch {
	case c.item == nil && *c.cancel, c.item != nil && c.item.Proration == provider.ProrateNextPeriod:
		p = Preview{DueNow: new(int64(0)), EffectiveAt: periodEnd}
	case c.item == nil:
		p = Preview{DueNow: new(int64(0)), EffectiveAt: &now}
	case previewer != nil:
		cost, err := call(ctx, func(ctx context.Context) (provider.Cost, error) { return previewer.PreviewChange(ctx, *c.item) })
		if err != nil {
			return Result{}, p, s.failed(ctx, c.purchase.Connection, err)
		}
		p = Preview{DueNow: cost.DueNow, EffectiveAt: &now}
		if cost.Currency != "" {
			p.Currency = &cost.Currency
		}
		// The provider was not asked about the cancellation, on which the next bill depends.
		if c.cancel == nil {
			p.NextTotal = cost.NextTotal
		}
	case c.item.Proration != "":
		p.EffectiveAt = &now
	}
	return Result{Purchase: c.purchase, Entitlements: c.entitlements}, p, nil
}
