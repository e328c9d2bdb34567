// Package polartest is the fake Polar in the neutral words of providertest.
package polartest

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
)

// New returns a fake Polar that sells providertest's products, with their keys as ids.
func New(opts polarfake.Options) *polarfake.Fake {
	fake := polarfake.New(opts)
	for _, p := range pt.Products {
		_, err := fake.AddProduct(polarfake.Product{ID: p.Key, Name: p.Name, Amount: p.Amount, Interval: intervals[p.Months], Pricing: pricings[p]})
		if err != nil {
			panic(err)
		}
	}
	return fake
}

var (
	intervals = map[int]polarfake.Interval{1: polarfake.Monthly, 12: polarfake.Yearly}
	pricings  = map[pt.Product]polarfake.Pricing{pt.Monthly: polarfake.PerSeat, pt.Yearly: polarfake.PerSeat, pt.Lifetime: polarfake.PerUnit}
)

type account struct {
	*polarfake.Fake
	now func() time.Time

	mu sync.Mutex
	// declining holds the subscriptions whose next renewal fails.
	declining []string
	// queued holds events that come before the fake's own.
	queued []pt.Event
}

// Account is a providertest.Maker.
func Account(now func() time.Time) pt.Account {
	return &account{now: now, Fake: New(polarfake.Options{Seed: 1, Now: now, TaxPercent: 20, EndpointURL: "https://billing.example.com/webhooks/polar"})}
}

func (a *account) Setup() pt.Setup {
	s := pt.Setup{
		Provider: "polar", Secret: a.Secret(), Token: a.Token(), Products: map[string]string{}, Imports: true,
		Verbs: []pt.Verb{
			pt.Subscribe, pt.Buy, pt.Renew, pt.FailRenewal, pt.Expire, pt.Suspend, pt.ChangeSeats, pt.ChangePlan, pt.Decline,
			pt.Recover, pt.GiveUp, pt.Cancel, pt.Uncancel, pt.Revoke, pt.PauseLater, pt.Resume, pt.RefundPayment,
			pt.RefundHalf, pt.RefundRest, pt.FailRefund, pt.OpenDispute, pt.WinDispute, pt.LoseDispute,
		},
		Unannounced: []pt.Verb{pt.OpenDispute, pt.WinDispute, pt.LoseDispute},
		NeedsReads:  []pt.Verb{pt.FailRefund},
	}
	for _, p := range pt.Products {
		s.Products[p.Key] = p.Key
	}
	return s
}

func (a *account) Sell(sale pt.Sale) (string, error) {
	if len(sale.Items) != 1 || sale.Delayed {
		return "", pt.ErrRefused
	}
	item := sale.Items[0]
	c := polarfake.Checkout{ProductID: item.Key, Trial: sale.Trial}
	if pricings[item.Product] != "" {
		c.Quantity = int(item.Quantity)
	}
	if sale.Subject != "" {
		c.Metadata = polarfake.Metadata{pt.SubjectKey: sale.Subject}
	}
	if item.Months == 0 {
		o, err := a.Buy(c)
		return o.ID, err
	}
	earlier := a.Take()
	s, err := a.Subscribe(c)
	events := a.Take()
	if err == nil && sale.ImportedFrom != "" {
		// An import is told by these two events alone.
		updated := pt.Named(events, "subscription.updated")
		migrated := updated.With(pt.Fields{"type": "subscription.migrated", "provider": "stripe", "provider_subscription_id": sale.ImportedFrom})
		migrated.ID, migrated.Type = pt.Named(events, "subscription.created").ID, "subscription.migrated"
		events = []pt.Event{updated, migrated}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queued = slices.Concat(earlier, events)
	return s.ID, err
}

func (a *account) Pay(checkoutID string) (string, error) {
	o, err := a.Fake.Pay(checkoutID, polarfake.Buyer{})
	if o.SubscriptionID != "" {
		return o.SubscriptionID, err
	}
	return o.ID, err
}

func (a *account) Tick() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.declining = slices.DeleteFunc(a.declining, func(id string) bool {
		s, err := a.Subscription(id)
		return err != nil || !s.PeriodEnd.After(a.now()) && renews(s) && a.FailRenewal(id) == nil
	})
	a.Fake.Tick()
}

func renews(s polarfake.Subscription) bool {
	return (s.Status == polarfake.Active || s.Status == polarfake.Trialing) && !s.CancelAtPeriodEnd && !s.PauseAtPeriodEnd
}

func (a *account) Do(action pt.Action) error {
	do := a.onSubscription
	if slices.Contains(pt.OrderVerbs, action.Verb) {
		do = a.onOrder
	}
	err := do(action)
	if errors.Is(err, polarfake.ErrRefused) || errors.Is(err, polarfake.ErrNotFound) {
		return pt.ErrRefused
	}
	return err
}

func (a *account) onSubscription(action pt.Action) error {
	s, err := a.Subscription(action.Purchase)
	if err != nil {
		return err
	}
	switch action.Verb {
	case pt.ChangeSeats:
		if int(action.Quantity) != s.Quantity {
			return a.ChangeSeats(s.ID, int(action.Quantity), polarfake.Prorate)
		}
	case pt.ChangePlan:
		return a.ChangeProduct(s.ID, action.Product.Key, polarfake.Prorate)
	case pt.Decline:
		a.mu.Lock()
		defer a.mu.Unlock()
		if renews(s) && !slices.Contains(a.declining, s.ID) {
			a.declining = append(a.declining, s.ID)
			return nil
		}
	case pt.RefundPayment:
		return a.Refund(s.OrderIDs[len(s.OrderIDs)-1], polarfake.InFull)
	default:
		if do, ok := map[pt.Verb]func(string) error{
			pt.Recover: a.Recover, pt.GiveUp: a.ExhaustRetries, pt.Cancel: a.Cancel, pt.Uncancel: a.Uncancel,
			pt.Revoke: a.Revoke, pt.PauseLater: a.Pause, pt.Resume: a.Resume,
		}[action.Verb]; ok {
			return do(s.ID)
		}
	}
	return pt.ErrRefused
}

func (a *account) onOrder(action pt.Action) error {
	o, err := a.Order(action.Purchase)
	if err != nil {
		return err
	}
	switch action.Verb {
	case pt.RefundHalf:
		return a.Refund(o.ID, o.NetAmount/2)
	case pt.RefundRest:
		return a.Refund(o.ID, polarfake.InFull)
	case pt.FailRefund:
		return a.FailRefund(o.ID)
	case pt.OpenDispute:
		_, err := a.OpenDispute(o.ID)
		return err
	case pt.WinDispute, pt.LoseDispute:
		if d, ok := a.dispute(o.ID, polarfake.NeedsResponse); ok {
			return a.CloseDispute(d.ID, map[pt.Verb]string{pt.WinDispute: polarfake.Won, pt.LoseDispute: polarfake.Lost}[action.Verb])
		}
	default:
	}
	return pt.ErrRefused
}

func (a *account) dispute(orderID, status string) (polarfake.Dispute, bool) {
	disputes := a.Disputes()
	return pt.Nth(disputes, 1+slices.IndexFunc(disputes, func(d polarfake.Dispute) bool { return d.OrderID == orderID && d.Status == status }))
}

func (a *account) Purchases() (all []pt.Purchase) {
	for _, s := range a.Subscriptions() {
		p := purchase(s.ID, s.Metadata, s.ProductID, s.Quantity)
		p.PeriodEnd, p.InForce = s.PeriodEnd, s.Status != polarfake.Canceled && s.Status != polarfake.Paused
		if p.InForce && (s.CancelAtPeriodEnd || s.PauseAtPeriodEnd) {
			p.StopsAt = s.PeriodEnd
		}
		if s.Status == polarfake.PastDue {
			p.PastDueAt = s.PastDueAt
		}
		all = append(all, p)
	}
	for _, o := range a.Orders() {
		if o.SubscriptionID == "" {
			p := purchase(o.ID, o.Metadata, o.ProductID, o.Quantity)
			_, lost := a.dispute(o.ID, polarfake.Lost)
			p.OneTime, p.InForce = true, !lost && (o.Status == polarfake.Paid || o.Status == polarfake.PartiallyRefunded)
			all = append(all, p)
		}
	}
	return all
}

func purchase(id string, metadata polarfake.Metadata, productID string, quantity int) pt.Purchase {
	subject, _ := metadata[pt.SubjectKey].(string)
	product := pt.Products[slices.IndexFunc(pt.Products, func(p pt.Product) bool { return p.Key == productID })]
	return pt.Purchase{ID: id, Subject: subject, Items: []pt.Item{{Product: product, Quantity: int64(max(quantity, 1))}}}
}

func (a *account) Charged() (ids []string) {
	for _, o := range a.Orders() {
		if o.NetAmount > 0 && o.Status != polarfake.Pending && o.Status != polarfake.Void {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

func (a *account) Take() (events []pt.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	events, a.queued = a.queued, nil
	for _, e := range a.Fake.Take() {
		events = append(events, pt.Event(e))
	}
	return events
}

func (a *account) Request(ctx context.Context, url string, e pt.Event) *http.Request {
	return a.Fake.Request(ctx, url, polarfake.Event(e))
}
