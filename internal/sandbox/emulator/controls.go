package emulator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// An Outcome is what a control leaves, once its webhooks have been attempted.
type Outcome struct {
	// Order is the one acted on, or a subscription's latest.
	Order        *Order        `json:"order,omitempty"`
	Subscription *Subscription `json:"subscription,omitempty"`
	// Proof and Submission follow a purchase or a restore in an app store.
	Proof      *books.Proof `json:"proof,omitempty"`
	Submission *Submission  `json:"submission,omitempty"`
	Webhooks   Webhooks     `json:"webhooks"`
	// Now is the emulator's time.
	Now time.Time `json:"now"`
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

// storeVerbs are the actions that only an app store has.
var storeVerbs = map[Action]books.Verb{
	"hold": books.Hold, "pause": books.PauseLater, "resume": books.Resume, "top-up": books.TopUp, "resubscribe": books.Reinstate,
}

var verbs = map[Action]books.Verb{
	Renew: books.Renew, FailPayment: books.FailRenewal, Recover: books.Recover, Cancel: books.Cancel, Uncancel: books.Uncancel, Revoke: books.Revoke,
}

// Pay pays an open checkout.
func (e *Emulator) Pay(ctx context.Context, checkoutID string, buyer books.Buyer) (Outcome, error) {
	return e.on(ctx, books.OfCheckout, checkoutID, func(a *account) (string, error) { return a.Pay(checkoutID, buyer) })
}

// Act does something to a subscription.
func (e *Emulator) Act(ctx context.Context, subscriptionID string, action Action) (Outcome, error) {
	if verb := storeVerbs[action]; verb != "" {
		return e.inStore(ctx, books.OfSubscription, subscriptionID, books.Action{Verb: verb, FromNow: verb == books.Reinstate})
	}
	if verbs[action] == "" {
		return Outcome{}, fault.New(fault.NotFound, "unknown_control",
			"a subscription has no control %q; use renew, fail-payment, recover, cancel, uncancel or revoke, or in an app store change, hold, pause, resume, top-up or resubscribe", action)
	}
	subscriptionID = e.firstID(subscriptionID)
	// No provider is past due for a period that is yet to begin, and Paidup would raise alerts about one.
	act := books.Action{Verb: verbs[action], Purchase: subscriptionID, FromNow: action == FailPayment}
	return e.on(ctx, books.OfSubscription, subscriptionID, func(a *account) (string, error) { return subscriptionID, a.Do(act) })
}

// Refund returns an amount of an order in cents or, given none, all that is left.
func (e *Emulator) Refund(ctx context.Context, orderID string, amount *int64) (Outcome, error) {
	action := books.Action{Verb: books.Refund, Purchase: orderID}
	if amount != nil {
		action.Amount = *amount
	}
	if amount != nil && *amount <= 0 {
		return Outcome{}, invalid("amount is in cents, 1 or more; leave it out to refund all that is left")
	}
	return e.on(ctx, books.OfPayment, orderID, func(a *account) (string, error) { return orderID, a.Do(action) })
}

// Dispute opens a chargeback, and closes it as books.Won or books.Lost.
func (e *Emulator) Dispute(ctx context.Context, orderID string, outcome books.Status) (Outcome, error) {
	verb := map[books.Status]books.Verb{books.Won: books.WinDispute, books.Lost: books.LoseDispute}[outcome]
	if verb == "" {
		return Outcome{}, invalid(`outcome is "won" or "lost"`)
	}
	return e.on(ctx, books.OfPayment, orderID, func(a *account) (string, error) {
		if !slices.Contains(a.setup.Verbs, verb) {
			return "", fmt.Errorf("%s has no way to %s", a.setup.Name, verb)
		}
		if err := a.Act(books.OpenDispute, orderID); err != nil {
			return "", err
		}
		a.used.Store(e.clock.now().Unix())
		e.awaitNewSecond(a)
		if outcome == books.Lost && slices.Contains(a.setup.Unannounced, verb) {
			e.outbox.locked(func() { e.outbox.missed++ })
		}
		return orderID, a.Act(verb, orderID)
	})
}

// SetWebhooks sets what befalls webhooks from now on, those that are held included.
func (e *Emulator) SetWebhooks(ctx context.Context, mode Mode) (Outcome, error) {
	if !slices.Contains(modes, mode) {
		return Outcome{}, invalid("mode is on, held, dropped, repeated or shuffled")
	}
	e.outbox.setMode(mode)
	return e.outcome(ctx), nil
}

// Flush attempts the webhooks that are due, and leaves those that fail to be retried.
func (e *Emulator) Flush(ctx context.Context) {
	if e.outbox.flush(ctx) {
		e.outbox.post(ctx)
	}
}

func (e *Emulator) outcome(ctx context.Context) Outcome {
	e.Flush(ctx)
	return Outcome{Webhooks: e.outbox.status(), Now: e.clock.now().UTC()}
}

// on acts in the account that has an id. do returns the subscription or order to show.
func (e *Emulator) on(ctx context.Context, kind books.Kind, id string, do func(*account) (string, error)) (Outcome, error) {
	for _, a := range e.accounts {
		if !(view{a, a.State()}).has(kind, id) {
			continue
		}
		e.awaitNewSecond(a)
		concerned, err := do(a)
		a.used.Store(e.clock.now().Unix())
		if err != nil {
			return Outcome{}, refused(err)
		}
		outcome := e.outcome(ctx)
		outcome.show(view{a, a.State()}, concerned, kind == books.OfPayment)
		return outcome, nil
	}
	return Outcome{}, notFound(string(kind), id)
}

// show adds a subscription or an order. In the App Store a subscription has the id of its first order, so isOrder says which is meant.
func (o *Outcome) show(v view, id string, isOrder bool) {
	p, _ := books.ByID(v.Payments, id)
	if isOrder {
		id = p.Subscription.ID
	}
	if s, ok := books.ByID(v.Subscriptions, id); ok {
		o.Subscription = new(v.subscription(s))
		if !isOrder {
			p = v.Payments[s.LastPayment.N-1]
		}
	}
	o.Order = new(v.order(p))
}

// awaitNewSecond is for a provider whose events are dated in whole seconds, and by nothing
// else. Paidup could order two of one second only by a later read, which a script would
// have to wait for.
func (e *Emulator) awaitNewSecond(a *account) {
	if now := e.clock.now(); a.setup.Unversioned && !a.setup.IsStore() && now.Unix() == a.used.Load() {
		time.Sleep(now.Truncate(time.Second).Add(time.Second).Sub(now))
	}
}

func (v view) has(kind books.Kind, id string) (ok bool) {
	switch kind {
	case books.OfCheckout:
		_, ok = books.ByID(v.Checkouts, id)
	case books.OfSubscription:
		_, ok = books.ByID(v.Subscriptions, id)
	default:
		_, ok = books.ByID(v.Payments, id)
	}
	return ok
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_request", format, args...)
}

func refused(err error) error {
	return fault.New(fault.Conflict, "refused", "%s", strings.TrimPrefix(err.Error(), books.ErrRefused.Error()+": "))
}

func notFound(what, id string) error {
	return fault.New(fault.NotFound, "not_found", "the emulator has no %s with the id %q; it takes the provider's ids", what, id)
}
