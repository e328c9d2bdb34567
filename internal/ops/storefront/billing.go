package storefront

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// maxPurchases keeps the read quick for a subject who buys a pack every day.
const maxPurchases = 100

// account is what one read knows of a subject.
type account struct {
	*entitlement.Catalog
	subject string
	now     time.Time
	// subscriptions are all of them, and orders only the newest. whole has the older ones too, once they are needed.
	subscriptions, orders, whole []store.Object
}

// known returns the purchases that have been read so far.
func (a *account) known() []entitlement.Purchase {
	if a.whole != nil {
		return store.Purchases(a.whole)
	}
	return store.Purchases(slices.Concat(a.subscriptions, a.orders))
}

// partial reports whether there may be older orders than those that have been read.
func (a *account) partial() bool { return a.whole == nil && len(a.orders) == maxPurchases }

// Billing returns a subject's subscriptions, purchases and trials, and one page of its payments.
func (s Storefront) Billing(ctx context.Context, subject, cursor string, limit int) (Billing, error) {
	b := Billing{Subject: subject}
	if err := ledger.CheckSubject(subject); err != nil {
		return b, err
	}
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return b, err
	}
	a := &account{Catalog: &revision.Catalog, subject: subject, now: s.DB.Now()}
	b.Payments, err = ids.List(ids.Payment, cursor, limit, func(after int64, atMost int) ([]store.Object, error) {
		payments, err := s.DB.PaymentsOfSubject(ctx, subject, after, atMost)
		if err == nil {
			// These come second, so that each payment finds its subscription.
			a.subscriptions, err = s.DB.SubscriptionsOfSubject(ctx, subject)
		}
		return payments, err
	}, a.payment)
	if err != nil {
		return b, err
	}
	a.orders, err = s.DB.OrdersOfSubject(ctx, subject, maxPurchases)
	if err != nil {
		return b, err
	}
	b.Subscriptions, err = s.subscriptions(ctx, a)
	if err != nil {
		return b, err
	}
	b.OneTimePurchases, err = s.purchases(ctx, a)
	if err != nil {
		return b, err
	}
	b.Trial, b.TrialsAvailable, err = s.trials(ctx, a)
	return b, err
}

func (a *account) bought(o store.Object, terms []entitlement.Term) Bought {
	p := ledger.ShowPurchase(o, a.Connections[o.Connection], terms, a.now)
	b := Bought{Purchase: p.ID, Connection: p.Connection, Items: []BoughtItem{}, Access: p.Access, Test: p.Test, Shared: p.Shared, AccessEndsAt: orNull(p.EndsAt)}
	for _, addOns := range []bool{false, true} {
		for _, item := range p.Items {
			if item.Plan != "" && a.Plans[item.Plan].AddOn == addOns {
				b.Items = append(b.Items, BoughtItem{Plan: item.Plan, Offer: item.Offer, Quantity: item.Quantity})
			}
		}
	}
	if len(b.Items) > 0 {
		b.Plan, b.Offer, b.Quantity = &b.Items[0].Plan, &b.Items[0].Offer, b.Items[0].Quantity
	} else if len(p.Items) > 0 {
		b.Quantity = p.Items[0].Quantity
	}
	return b
}

func (s Storefront) subscriptions(ctx context.Context, a *account) (_ []Subscription, err error) {
	// An import numbers them in any order.
	slices.SortStableFunc(a.subscriptions, func(x, y store.Object) int { return y.State.StartedAt.Compare(x.State.StartedAt) })
	running, ended := []Subscription{}, []Subscription{}
	lists := map[string]store.PriceList{}
	for _, o := range a.subscriptions {
		if _, loaded := lists[o.Connection]; o.State.Rate.ByList && !loaded {
			lists[o.Connection], err = s.DB.PriceList(ctx, o.Connection)
		}
		o.State.Rate = a.Connections[o.Connection].RateOf(&o.Object)
		shown := a.subscription(o, lists[o.Connection].Rate(&o.Object))
		shown.ManageURL = orNull(s.Shop.ManageURL(ledger.ShowPurchase(o, a.Connections[o.Connection], nil, a.now)))
		switch {
		case err != nil:
			return nil, err
		case shown.Status == billing.Ended:
			ended = append(ended, shown)
		case !shown.Status.Unpaid():
			running = append(running, shown)
		}
	}
	return append(running, ended...), nil
}

func (a *account) subscription(o store.Object, rate billing.Rate) Subscription {
	s := Subscription{
		Bought: a.bought(o, nil), Status: o.Status(), Provider: a.Connections[o.Connection].Provider,
		Currency: orNull(rate.Currency), Interval: orNull(rate.Interval), IntervalCount: rate.Count,
		PeriodStart: orNull(o.State.PeriodStart), PeriodEnd: orNull(o.State.PeriodEnd),
		CancelAtPeriodEnd: o.Live() && entitlement.StopsThisPeriod(billing.State{EndsAt: o.State.EndsAt, PeriodEnd: o.State.PeriodEnd}),
	}
	if rate.Priced {
		s.Amount = &rate.Amount
	}
	// A provider that tells no rate tells no start either, and its adapter only estimates one.
	if s.Status == billing.PastDue && rate == (billing.Rate{}) && !o.Facts.Store {
		s.PeriodStart = nil
	}
	return s
}

func (s Storefront) purchases(ctx context.Context, a *account) (_ []OneTimePurchase, err error) {
	terms := a.Terms(a.known(), a.now)
	// Terms run end to end, so each depends on all that came before.
	if len(terms) > 0 && a.partial() {
		a.whole, err = s.DB.ObjectsOfSubject(ctx, a.subject)
		if err != nil {
			return nil, err
		}
		terms = a.Terms(a.known(), a.now)
	}
	purchases := []OneTimePurchase{}
	for _, o := range a.orders {
		if a.Connections[o.Connection].IsPurchase(&o.Object) && !o.State.Status.Unpaid() {
			payment, _ := o.Payment()
			purchases = append(purchases, OneTimePurchase{Bought: a.bought(o, terms), Status: fateOf(&o.Object), BoughtAt: payment.PaidAt})
		}
	}
	slices.SortStableFunc(purchases, func(x, y OneTimePurchase) int { return y.BoughtAt.Compare(x.BoughtAt) })
	return purchases, nil
}

func (a *account) payment(order store.Object) (int64, Payment) {
	purchase := order
	if i := slices.IndexFunc(a.subscriptions, func(s store.Object) bool {
		return order.Facts.Billing == billing.Recurring && s.Connection == order.Connection && s.Ref.ID == order.Facts.SubscriptionID
	}); i >= 0 {
		purchase = a.subscriptions[i]
	}
	paid, _ := order.Payment()
	plan := a.MainPlan(order.Connection, &purchase.Object)
	return order.ID, Payment{
		ID: ids.Payment.Format(order.ID), Purchase: ids.Purchase.Format(purchase.ID), Connection: order.Connection, PaidAt: paid.PaidAt,
		Amount: paid.Amount, Currency: paid.Currency, Tax: paid.Tax, Description: cmp.Or(paid.Title, a.Plans[plan].Name, plan),
		Status: fateOf(&order.Object), AmountRefunded: order.AmountRefunded(),
	}
}

// fateOf says what became of a paid order's money. At most providers its own status does not.
func fateOf(order *billing.Object) string {
	switch {
	case order.RefundedInFull():
		return string(billing.Refunded)
	case order.DisputeLost():
		return "charged_back"
	case order.AmountRefunded() > 0 || order.UnitsRefunded() > 0:
		return string(billing.PartiallyRefunded)
	}
	return string(order.State.Status)
}
