package emulator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// maxAdvance bounds the renewals, and so the webhooks, of one step.
const maxAdvance = 3660 * 24 * time.Hour

// An Outcome is what a control leaves, once its webhooks have been attempted.
type Outcome struct {
	// Order is the one acted on, or a subscription's latest.
	Order        *Order        `json:"order,omitempty"`
	Subscription *Subscription `json:"subscription,omitempty"`
	Webhooks     Webhooks      `json:"webhooks"`
}

// An Action is something that can happen to a subscription.
type Action string

// The actions.
const (
	Renew       Action = "renew"
	FailPayment Action = "fail-payment"
	Recover     Action = "recover"
	Cancel      Action = "cancel"
	Uncancel    Action = "uncancel"
	Revoke      Action = "revoke"
)

var actions = map[Action]func(*polarfake.Fake, string) error{
	Renew: (*polarfake.Fake).Renew, FailPayment: (*polarfake.Fake).FailRenewal, Recover: (*polarfake.Fake).Recover,
	Cancel: (*polarfake.Fake).Cancel, Uncancel: (*polarfake.Fake).Uncancel, Revoke: (*polarfake.Fake).Revoke,
}

// Pay pays an open checkout.
func (e *Emulator) Pay(ctx context.Context, checkoutID string, buyer polarfake.Buyer) (Outcome, error) {
	o, err := e.polar.Pay(checkoutID, buyer)
	if err != nil {
		return Outcome{}, explain(err, "checkout", checkoutID)
	}
	return e.outcomeFor(ctx, o.ID)
}

// Act does something to a subscription.
func (e *Emulator) Act(ctx context.Context, subscriptionID string, action Action) (Outcome, error) {
	do := actions[action]
	if do == nil {
		return Outcome{}, fault.New(fault.NotFound, "unknown_control", "a subscription has no control %q; use one of %v", action, slices.Sorted(maps.Keys(actions)))
	}
	if err := do(e.polar, subscriptionID); err != nil {
		return Outcome{}, explain(err, "subscription", subscriptionID)
	}
	s, err := e.polar.Subscription(subscriptionID)
	if err != nil {
		return Outcome{}, err
	}
	return e.outcomeFor(ctx, s.OrderIDs[len(s.OrderIDs)-1])
}

// Refund returns an amount of an order in cents or, given none, all that is left.
func (e *Emulator) Refund(ctx context.Context, orderID string, amount *int64) (Outcome, error) {
	if amount == nil {
		amount = new(int64(polarfake.InFull))
	} else if *amount <= 0 {
		return Outcome{}, invalid("amount is in cents, 1 or more; leave it out to refund all that is left")
	}
	if err := e.polar.Refund(orderID, *amount); err != nil {
		return Outcome{}, explain(err, "order", orderID)
	}
	return e.outcomeFor(ctx, orderID)
}

// Dispute opens a chargeback, and closes it as "won" or "lost".
func (e *Emulator) Dispute(ctx context.Context, orderID, outcome string) (Outcome, error) {
	if outcome != polarfake.Won && outcome != polarfake.Lost {
		return Outcome{}, invalid(`outcome is "won" or "lost"`)
	}
	d, err := e.polar.OpenDispute(orderID)
	if err == nil {
		err = e.polar.CloseDispute(d.ID, outcome)
	}
	if err != nil {
		return Outcome{}, explain(err, "order", orderID)
	}
	return e.outcomeFor(ctx, orderID)
}

// Advance moves time on, by moving stored dates back.
func (e *Emulator) Advance(ctx context.Context, by time.Duration) (Outcome, error) {
	if by <= 0 || by > maxAdvance {
		return Outcome{}, invalid(`advance by more than nothing and at most ten years, such as "31d"`)
	}
	e.polar.Age(by)
	return Outcome{Webhooks: e.Flush(ctx)}, nil
}

// SetWebhooks sets what befalls webhooks from now on, those that are held included.
func (e *Emulator) SetWebhooks(ctx context.Context, mode Mode) (Outcome, error) {
	if !slices.Contains(modes, mode) {
		return Outcome{}, invalid("mode is one of %v", modes)
	}
	e.outbox.setMode(mode)
	return Outcome{Webhooks: e.Flush(ctx)}, nil
}

// Flush attempts the webhooks that are due, and leaves those that fail to be retried.
func (e *Emulator) Flush(ctx context.Context) Webhooks {
	if e.outbox.flush(ctx) {
		e.outbox.post()
	}
	return e.outbox.status()
}

func (e *Emulator) outcomeFor(ctx context.Context, orderID string) (Outcome, error) {
	outcome := Outcome{Webhooks: e.Flush(ctx)}
	o, err := e.polar.Order(orderID)
	if err != nil {
		return Outcome{}, err
	}
	outcome.Order = new(e.order(o, e.disputes()))
	if o.SubscriptionID == "" {
		return outcome, nil
	}
	s, err := e.polar.Subscription(o.SubscriptionID)
	outcome.Subscription = new(e.subscription(s))
	return outcome, err
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_request", format, args...)
}

// explain words one of the fake's errors for somebody who does not know of the fake.
func explain(err error, kind, id string) error {
	if errors.Is(err, polarfake.ErrNotFound) {
		return fault.New(fault.NotFound, "not_found", "the emulator has no %s with the id %q; it takes Polar's ids, and forgets them when it stops", kind, id)
	}
	return fault.New(fault.Conflict, "refused", "%s", strings.TrimPrefix(err.Error(), polarfake.ErrRefused.Error()+": "))
}
