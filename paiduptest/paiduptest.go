// Package paiduptest runs Paidup's emulator of Polar, Stripe, Paddle or an app store
// for a Go application's tests, with no account and no network beyond loopback.
//
// [Start] it, open Paidup with the Config that it returns, and name Paidup's
// handler with [Emulator.DeliverTo]. Each control returns once its webhooks have
// been attempted, so a test need not wait. The ids are the provider's, as [Emulator.Pay]
// returns them.
package paiduptest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

// An Emulator is one account at a provider, in memory. It is safe for concurrent use.
type Emulator struct {
	account  *emulator.Emulator
	receiver *receiver
	open     context.Context
	close    func() error
}

// Start emulates a connection of cfg, which must be in sandbox mode, and
// puts the catalog's products on sale. It returns a copy of cfg in which that
// connection has the emulator's URL, and its token and secret or a store's keys. The copy's
// Database is still cfg's, so give each test its own.
func Start(cfg paidup.Config, connection string) (*Emulator, paidup.Config, error) {
	c, ok := cfg.Connections[connection]
	if !ok {
		return nil, paidup.Config{}, fmt.Errorf("paiduptest: the Config has no connection %q; name one of its Connections", connection)
	}
	listener, err := emulator.Listen("127.0.0.1:0")
	if err != nil {
		return nil, paidup.Config{}, err
	}
	c.APIURL = "http://" + listener.Addr().String()
	if c, ok = emulator.WithStoreKeys(c); !ok {
		c.APIToken, c.WebhookSecrets = "emulator_"+rand.Text(), []string{rand.Text()}
	}
	// The emulator has no rate limit, and the sandbox's would have tests wait.
	c.APIRequestsPerMinute = cmp.Or(c.APIRequestsPerMinute, 60_000)
	cfg.Connections = maps.Clone(cfg.Connections)
	cfg.Connections[connection] = c

	e := &Emulator{receiver: &receiver{}}
	checked, err := config.Check(cfg)
	if err == nil {
		e.account, err = emulator.New(context.Background(), emulator.Options{
			Config: checked, Client: e.receiver.client(),
			Connections: []emulator.Connection{{Name: connection, Listener: listener, WebhookURL: "http://localhost/webhooks/" + connection}},
		})
	}
	if err != nil {
		listener.Close()
		return nil, paidup.Config{}, err
	}
	open, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- e.account.Serve(open) }()
	e.open, e.close = open, sync.OnceValue(func() error { stop(); return <-served })
	return e, cfg, nil
}

// Close stops the emulator. A second call does nothing.
func (e *Emulator) Close() error { return e.close() }

// DeliverTo has webhooks posted to a handler, at /webhooks/CONNECTION. Until it is
// called they wait, as they do while the handler answers anything but 2xx.
func (e *Emulator) DeliverTo(handler http.Handler) {
	e.receiver.handler.Store(&handler)
	e.account.Flush(e.open)
}

// An Order is one payment.
type Order struct {
	ID string
	// SubscriptionID is empty for a one-time purchase.
	SubscriptionID string
}

// Pay pays a checkout, given the ID that [paidup.Paidup.Checkout] returned.
func (e *Emulator) Pay(checkoutID string) (Order, error) {
	return orderOf(e.account.Pay(e.open, checkoutID, books.Buyer{}))
}

// PayWithTrial is Pay for a subscription that begins with the provider's own free trial.
func (e *Emulator) PayWithTrial(checkoutID string, length time.Duration) (Order, error) {
	if length <= 0 {
		return Order{}, fmt.Errorf("paiduptest: a trial cannot last %v; give it a length", length)
	}
	return orderOf(e.account.Pay(e.open, checkoutID, books.Buyer{Trial: length}))
}

// Renew starts and pays a subscription's next period, or converts its trial, without moving time on.
func (e *Emulator) Renew(subscriptionID string) (Order, error) {
	return orderOf(e.account.Act(e.open, subscriptionID, emulator.Renew))
}

// FailPayment is a renewal with a declined card, which leaves the subscription past due.
func (e *Emulator) FailPayment(subscriptionID string) error {
	return errorOf(e.account.Act(e.open, subscriptionID, emulator.FailPayment))
}

// Recover pays what a past-due subscription owes.
func (e *Emulator) Recover(subscriptionID string) error {
	return errorOf(e.account.Act(e.open, subscriptionID, emulator.Recover))
}

// Cancel has a subscription end with its period.
func (e *Emulator) Cancel(subscriptionID string) error {
	return errorOf(e.account.Act(e.open, subscriptionID, emulator.Cancel))
}

// Uncancel undoes Cancel.
func (e *Emulator) Uncancel(subscriptionID string) error {
	return errorOf(e.account.Act(e.open, subscriptionID, emulator.Uncancel))
}

// Revoke ends a subscription now.
func (e *Emulator) Revoke(subscriptionID string) error {
	return errorOf(e.account.Act(e.open, subscriptionID, emulator.Revoke))
}

// Refund returns all of an order's money. Only at the App Store does that end a subscription.
func (e *Emulator) Refund(orderID string) error {
	return errorOf(e.account.Refund(e.open, orderID, nil))
}

// RefundPart returns an amount of an order, in cents.
func (e *Emulator) RefundPart(orderID string, amount int64) error {
	return errorOf(e.account.Refund(e.open, orderID, &amount))
}

// A DisputeOutcome is how a dispute ends for the seller.
type DisputeOutcome string

// The outcomes.
const (
	Won  DisputeOutcome = "won"
	Lost DisputeOutcome = "lost"
)

// Dispute opens and closes a chargeback. At Polar, either outcome ends the order's
// subscription, and there is no webhook for the dispute itself, so Paidup learns of
// one on a one-time order only by reconciliation.
func (e *Emulator) Dispute(orderID string, outcome DisputeOutcome) error {
	return errorOf(e.account.Dispute(e.open, orderID, books.Status(outcome)))
}

// Advance moves time on, for the provider and for the Paidup behind DeliverTo. Whatever
// falls due happens: renewals, and the ends of trials, grace and grants.
func (e *Emulator) Advance(by time.Duration) error { return errorOf(e.account.Advance(e.open, by)) }

// A WebhookMode is what befalls webhooks.
type WebhookMode string

// The modes.
const (
	On       WebhookMode = "on"       // once each, in order; the default
	Held     WebhookMode = "held"     // kept for the next mode
	Dropped  WebhookMode = "dropped"  // lost for good
	Repeated WebhookMode = "repeated" // twice each
	Shuffled WebhookMode = "shuffled" // those of one control, or all that were held, in random order
)

// SetWebhooks sets what befalls webhooks from now on. Unless they are held or
// dropped, it also waits for those that a call to the API left on their way.
func (e *Emulator) SetWebhooks(mode WebhookMode) error {
	return errorOf(e.account.SetWebhooks(e.open, emulator.Mode(mode)))
}

func orderOf(o emulator.Outcome, err error) (Order, error) {
	if err != nil {
		return Order{}, err
	}
	return Order{ID: o.Order.ID, SubscriptionID: o.Order.SubscriptionID}, nil
}

func errorOf(_ emulator.Outcome, err error) error { return err }
