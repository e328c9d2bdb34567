package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// lifetimeAsPack makes each provider's one-time product a pack of 25 credits.
func lifetimeAsPack(w *world) {
	withCredits(w)
	for connection, offers := range w.Config.Plans["team"].Products {
		w.Config.Plans["pack"].Products[connection] = config.Offers{"once": offers["once"]}
		delete(offers, "once")
	}
	if _, sold := w.Config.Connections["polar"]; !sold {
		delete(w.Config.Plans["pack"].Products, "polar")
	}
}

// consumable has that product be one that an app store sells several of.
func consumable(newAccount books.Maker) books.Maker {
	return func(o books.Options) *books.Account {
		o.Catalog = slices.Clone(books.Products)
		o.Catalog[slices.IndexFunc(o.Catalog, func(p books.Product) bool { return p.Key == books.Lifetime.Key })].Consumable = true
		return newAccount(o)
	}
}

func TestAPackIsTheSameAtEachProvider(t *testing.T) {
	for _, newAccount := range fakes.All {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			s := newShop(t, consumable(newAccount), apptest.WithToken, lifetimeAsPack)
			s.Sold("acme", books.Monthly, 1)
			order, _ := s.Sold("acme", books.Lifetime, 4)
			s.Settle()
			want(t, "past the allowance", spend(s.World, "acme", 130), "true 70")

			s.Send(s.Tick(32 * day)...)
			if s.Can(books.RefundHalf) {
				s.Send(s.Act(books.RefundHalf, order)...)
			}
			s.Settle()
			if s.Can(books.RefundHalf) && s.Account.Setup().IsStore() {
				// There it is two of the four packs that go back, and not a sum of money.
				wantBalance(s.World, "acme", "0 of 100 used, 120 left, packs [20]")
			} else {
				wantBalance(s.World, "acme", "0 of 100 used, 170 left, packs [70]")
			}

			s.Pass(time.Minute)
			s.Send(s.Act(books.Refund, order)...)
			s.Settle()
			wantBalance(s.World, "acme", "0 of 100 used, 100 left, packs []")
		})
	}
}

func TestARefundedLineLeavesTheRestOfAPack(t *testing.T) {
	s := newShop(t, paddlefake.Account, lifetimeAsPack)
	id, events := s.Sell(books.Sale{Subject: "acme", Items: []books.Item{
		{Product: books.Lifetime, Quantity: 2}, {Product: books.Lifetime, Quantity: 2},
	}})
	s.Send(events...)
	want(t, "from both lines", spend(s.World, "acme", 30), "true 70")
	for _, e := range s.Act(books.RefundHalf, id) {
		s.Send(e.With(books.Fields{"data.items.0.type": "full"}))
	}
	wantBalance(s.World, "acme", "0 of 0 used, 20 left, packs [20]")
}
