// Package polartest is the fake Polar in the neutral words of books.
package polartest

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
)

// New returns a fake Polar that sells books's products, with their keys as ids.
func New(opts polarfake.Options) *polarfake.Fake {
	fake := polarfake.New(opts)
	for _, p := range books.Products {
		_, err := fake.AddProduct(polarfake.Product{ID: p.Key, Name: p.Name, Amount: p.Amount, Interval: intervals[p.Months], Pricing: pricings[p]})
		if err != nil {
			panic(err)
		}
	}
	return fake
}

var (
	intervals = map[int]polarfake.Interval{1: polarfake.Monthly, 12: polarfake.Yearly}
	pricings  = map[books.Product]polarfake.Pricing{books.Monthly: polarfake.PerSeat, books.Yearly: polarfake.PerSeat, books.Lifetime: polarfake.PerUnit}
)

type account struct {
	*polarfake.Fake
	now func() time.Time

	mu sync.Mutex
	// declining holds the subscriptions whose next renewal fails.
	declining []string
	// queued holds events that come before the fake's own.
	queued []books.Event
}

// Account is a books.Maker.
func Account(now func() time.Time) books.Account {
	return &account{now: now, Fake: New(polarfake.Options{Seed: 1, Now: now, TaxPercent: 20, EndpointURL: "https://billing.example.com/webhooks/polar"})}
}

func (a *account) Setup() books.Setup {
	s := books.Setup{
		Provider: "polar", Secret: a.Secret(), Token: a.Token(), Products: map[string]string{}, Imports: true,
		Verbs: []books.Verb{
			books.Subscribe, books.Buy, books.Renew, books.FailRenewal, books.Expire, books.Suspend, books.ChangeSeats, books.ChangePlan, books.Decline,
			books.Recover, books.GiveUp, books.Cancel, books.Uncancel, books.Revoke, books.PauseLater, books.Resume, books.RefundPayment,
			books.RefundHalf, books.RefundRest, books.FailRefund, books.OpenDispute, books.WinDispute, books.LoseDispute,
		},
		Unannounced: []books.Verb{books.OpenDispute, books.WinDispute, books.LoseDispute},
		NeedsReads:  []books.Verb{books.FailRefund},
	}
	for _, p := range books.Products {
		s.Products[p.Key] = p.Key
	}
	return s
}

func (a *account) Sell(sale books.Sale) (string, error) {
	if len(sale.Items) != 1 || sale.Delayed {
		return "", books.ErrRefused
	}
	item := sale.Items[0]
	c := polarfake.Checkout{ProductID: item.Key, Trial: sale.Trial}
	if pricings[item.Product] != "" {
		c.Quantity = int(item.Quantity)
	}
	if sale.Subject != "" {
		c.Metadata = polarfake.Metadata{books.SubjectKey: sale.Subject}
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
		updated := books.Named(events, "subscription.updated")
		migrated := updated.With(books.Fields{"type": "subscription.migrated", "provider": "stripe", "provider_subscription_id": sale.ImportedFrom})
		migrated.ID, migrated.Type = books.Named(events, "subscription.created").ID, "subscription.migrated"
		events = []books.Event{updated, migrated}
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

func (a *account) Do(action books.Action) error {
	do := a.onSubscription
	if slices.Contains(books.OrderVerbs, action.Verb) {
		do = a.onOrder
	}
	err := do(action)
	if errors.Is(err, polarfake.ErrRefused) || errors.Is(err, polarfake.ErrNotFound) {
		return books.ErrRefused
	}
	return err
}

func (a *account) onSubscription(action books.Action) error {
	s, err := a.Subscription(action.Purchase)
	if err != nil {
		return err
	}
	switch action.Verb {
	case books.ChangeSeats:
		if int(action.Quantity) != s.Quantity {
			return a.ChangeSeats(s.ID, int(action.Quantity), polarfake.Prorate)
		}
	case books.ChangePlan:
		return a.ChangeProduct(s.ID, action.Product.Key, polarfake.Prorate)
	case books.Decline:
		a.mu.Lock()
		defer a.mu.Unlock()
		if renews(s) && !slices.Contains(a.declining, s.ID) {
			a.declining = append(a.declining, s.ID)
			return nil
		}
	case books.RefundPayment:
		return a.Refund(s.OrderIDs[len(s.OrderIDs)-1], polarfake.InFull)
	default:
		if do, ok := map[books.Verb]func(string) error{
			books.Recover: a.Recover, books.GiveUp: a.ExhaustRetries, books.Cancel: a.Cancel, books.Uncancel: a.Uncancel,
			books.Revoke: a.Revoke, books.PauseLater: a.Pause, books.Resume: a.Resume,
		}[action.Verb]; ok {
			return do(s.ID)
		}
	}
	return books.ErrRefused
}

func (a *account) onOrder(action books.Action) error {
	o, err := a.Order(action.Purchase)
	if err != nil {
		return err
	}
	switch action.Verb {
	case books.RefundHalf:
		return a.Refund(o.ID, o.NetAmount/2)
	case books.RefundRest:
		return a.Refund(o.ID, polarfake.InFull)
	case books.FailRefund:
		return a.FailRefund(o.ID)
	case books.OpenDispute:
		_, err := a.OpenDispute(o.ID)
		return err
	case books.WinDispute, books.LoseDispute:
		if d, ok := a.dispute(o.ID, polarfake.NeedsResponse); ok {
			return a.CloseDispute(d.ID, map[books.Verb]string{books.WinDispute: polarfake.Won, books.LoseDispute: polarfake.Lost}[action.Verb])
		}
	default:
	}
	return books.ErrRefused
}

func (a *account) dispute(orderID, status string) (polarfake.Dispute, bool) {
	disputes := a.Disputes()
	return books.Nth(disputes, 1+slices.IndexFunc(disputes, func(d polarfake.Dispute) bool { return d.OrderID == orderID && d.Status == status }))
}

func (a *account) Purchases() (all []books.Purchase) {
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

func purchase(id string, metadata polarfake.Metadata, productID string, quantity int) books.Purchase {
	subject, _ := metadata[books.SubjectKey].(string)
	product := books.Products[slices.IndexFunc(books.Products, func(p books.Product) bool { return p.Key == productID })]
	return books.Purchase{ID: id, Subject: subject, Items: []books.Item{{Product: product, Quantity: int64(max(quantity, 1))}}}
}

func (a *account) Charged() (ids []string) {
	for _, o := range a.Orders() {
		if o.NetAmount > 0 && o.Status != polarfake.Pending && o.Status != polarfake.Void {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

func (a *account) Take() (events []books.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	events, a.queued = a.queued, nil
	for _, e := range a.Fake.Take() {
		events = append(events, books.Event(e))
	}
	return events
}

func (a *account) Request(ctx context.Context, url string, e books.Event) *http.Request {
	return a.Fake.Request(ctx, url, polarfake.Event(e))
}
