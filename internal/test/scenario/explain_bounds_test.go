package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func explanation(w *world, who string, at time.Time) string {
	w.T.Helper()
	return strings.Join(explained(w, who, at).Lines(), "\n")
}

func wantNoText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func newShop(t *testing.T, newAccount books.Maker, options ...apptest.Option) apptest.Shop {
	return apptest.NewWith(t, storetest.SQLite(t), []books.Maker{newAccount}, options...).Shop(0)
}

func inEachShop(t *testing.T, test func(t *testing.T, s apptest.Shop)) {
	for _, newAccount := range fakes.All {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) { test(t, newShop(t, newAccount, apptest.WithToken)) })
	}
}

func TestAPurchaseIsFollowedOnlyUntilItMovesAway(t *testing.T) {
	inEachShop(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 10)
		s.Settle()
		s.Pass(time.Minute)
		before, rivalBefore := s.Clock.Now(), explanation(s.World, "rival", time.Time{})
		s.Pass(time.Minute)
		s.Assign(id, "rival")
		moved := explained(s.World, "acme", time.Time{}).Timeline

		s.Pass(time.Minute)
		change := books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 77}
		if !s.Can(change.Verb) {
			change.Verb = books.Cancel
		}
		s.Send(s.ActNow(change)...)
		s.Send(s.Tick(32 * day)...)
		s.Settle()
		if now := explained(s.World, "acme", time.Time{}).Timeline; !slices.Equal(now, moved) {
			t.Errorf("the former owner's timeline went on:\n%s", explanation(s.World, "acme", time.Time{}))
		}
		want(t, "the new owner's past", explanation(s.World, "rival", before), rivalBefore)
	})
}

func TestABuyersOtherSubjectIsLeftOut(t *testing.T) {
	inEachShop(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 10)
		s.Settle()
		alone := explained(s.World, "acme", time.Time{}).Timeline
		for _, product := range []books.Product{books.Lifetime, books.Yearly} {
			sale := books.One("rival", product, 77)
			sale.Customer = s.Account.State().Customers[0].ID
			_, events := s.Sell(sale)
			s.Send(events...)
		}
		s.Settle()
		wantNoText(t, explanation(s.World, "acme", time.Time{}), "rival", "× 77")
		for _, m := range explained(s.World, "acme", time.Time{}).Timeline[len(alone):] {
			// These tell only their buyer.
			if m.Event == "" || apptest.Get[inbox.Event](s.World, "/v1/events/"+m.Event).State != store.Ignored && !strings.Contains(m.Text, "customer.updated") {
				t.Errorf("the timeline gained %+v", m)
			}
		}
	})
}

func TestABuyersExternalIDIsToldOnlyToThatSubject(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	told(w, acme.subscription("subscription.active", "s", t1, fields{"customer": acme.customer(fields{"external_id": nil})}))
	w.Assign("acme-s", "acme")
	told(w, body("customer.updated", acme.customer(fields{"external_id": "rival", "modified_at": t2})))
	wantNoText(t, explanation(w, "acme", time.Time{}), "rival", "customer.updated")
}

func TestEveryProvidersPastIsExplainedAsItWasThen(t *testing.T) {
	inEachShop(t, func(t *testing.T, s apptest.Shop) {
		then := map[time.Time]string{}
		subscription, _ := s.Sold("acme", books.Monthly, 1)
		order, _ := s.Sold("acme", books.Lifetime, 25)
		for _, verb := range []books.Verb{
			books.RefundHalf, books.OpenDispute, books.LoseDispute, books.ReverseDispute,
			books.RefundPayment, books.Cancel, books.Revoke,
		} {
			id := subscription
			if slices.Contains(books.OrderVerbs, verb) {
				id = order
			}
			if !s.Can(verb) || id == subscription && s.Account.Subscription(id).Status == books.Ended {
				continue
			}
			s.Send(s.Act(verb, id)...)
			s.Settle()
			s.Reconcile("")
			s.Pass(time.Minute)
			present := explained(s.World, "acme", time.Time{})
			// The past has no alerts.
			present.Alerts = nil
			then[s.Clock.Now()] = strings.Join(present.Lines(), "\n")
			switch text := then[s.Clock.Now()]; {
			case verb == books.RefundHalf && s.Account.Setup().IsStore():
				apptest.WantText(t, text, "12 units went back")
			case verb == books.RefundHalf:
				apptest.WantText(t, text, "Only a part of it was refunded")
			case strings.Contains(text, " is open, ") && verb == books.OpenDispute:
				apptest.WantText(t, text, "Its payment is disputed")
			default:
				wantNoText(t, text, "Its payment is disputed", "is reversal")
			}
		}
		s.Pass(time.Minute)
		for at, text := range then {
			want(t, "the explanation of "+at.String(), explanation(s.World, "acme", at), text)
		}
	})
}

func TestAnItemRefundedByItselfIsExplained(t *testing.T) {
	s := newShop(t, paddlefake.Account)
	id, events := s.Sell(books.Sale{Subject: "acme", Items: []books.Item{
		{Product: books.Lifetime, Quantity: 25}, {Product: books.Lifetime, Quantity: 5},
	}})
	s.Send(events...)
	for _, e := range s.Act(books.RefundHalf, id) {
		s.Send(e.With(books.Fields{"data.items.0.type": "full"}))
	}
	x := explained(s.World, "acme", time.Time{})
	want(t, "features", features(x), "[team] pro=on projects=unlimited seats=5")
	apptest.WantText(t, x.Purchases[0].Why, "The part for team (once) × 25 was refunded")
}

func TestALineThatMovesAPurchaseDoesNotSayNothingChanged(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	told(w, acme.subscription("subscription.active", "s", t2, fields{"customer": acme.customer(fields{"external_id": nil})}),
		acme.subscription("subscription.created", "s", t1, fields{"customer": acme.customer(fields{"modified_at": t1})}))
	apptest.WantText(t, explanation(w, "acme", time.Time{}), "Its state stayed: the same as what we had. It belongs to acme")
}

func TestAPurchaseThatGivesNothingSaysWhy(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	told(w, acme.order("order.paid", t1, fields{"product_id": apptest.Unmapped}), acme.subscription("subscription.active", "s", t1, nil))
	want(t, "access through a product that no plan names", explained(w, "acme", time.Time{}).Purchases[0].Access, false)

	w, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true}, func(w *world) {
		w.Config.Connections = map[string]config.Connection{"renamed": w.Config.Connections["polar"]}
		for name, plan := range w.Config.Plans {
			plan.Products, plan.Default = nil, false
			w.Config.Plans[name] = plan
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	w.Pass(time.Minute)
	x := explained(w, "acme", time.Time{})
	apptest.WantText(t, x.Summary, "acme has no plan")
	want(t, "access through a dropped connection", x.Purchases[1].Access, false)
	apptest.WantText(t, x.Purchases[1].Why, "its connection, polar, is no longer in the configuration")
	wantNoText(t, x.Purchases[1].Then, "renews")
}

func TestWhatLeadsToNoSubjectIsStillExplained(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	told(w, body("customer.created", acme.customer(fields{"external_id": nil})),
		acme.subscription("subscription.active", "s", t1, fields{"seats": "many"}), raw("order.paid", "{"))
	for _, who := range []string{"acme@example.com", "cus-acme", "msg-2", "ev_3"} {
		text := explanation(w, who, time.Time{})
		wantNoText(t, text, "heard nothing")
		apptest.WantText(t, text, "It could not be applied", "1 event")
	}
}

func TestAnEventThatWasAbandonedLaterWasNotAbandonedThen(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t))
	broken := acme.subscription("subscription.updated", "s", t2, fields{"seats": "many"})
	w.Deliver(acme.subscription("subscription.active", "s", t1, nil), broken)
	at, then := w.Clock.Now(), explanation(w, "acme", time.Time{})
	w.Clock.Advance(time.Second)
	operate(w, "abandon", broken)
	want(t, "the past", explanation(w, "acme", at), then)
}

func BenchmarkExplainABuyerOfThousands(b *testing.B) {
	w := apptest.New(b, storetest.SQLite(b))
	w.Deliver(acme.subscription("subscription.active", "s", t1, nil))
	for i := range 3000 {
		w.Deliver(acme.order("order.paid", t1, fields{"id": fmt.Sprint("o-", i), "subscription_id": "acme-s", "billing_reason": "subscription_cycle"}))
		if i%10 == 0 {
			w.Deliver(acme.subscription("subscription.updated", "s", t1.Add(time.Duration(i)*time.Second), nil))
		}
	}
	for b.Loop() {
		explained(w, "acme", time.Time{})
	}
}
