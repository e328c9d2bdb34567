package conformance

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestNoSeatsGiveNothingUnlessSomethingElseIsPaidFor(t *testing.T) {
	// At Lemon Squeezy, only what is billed by usage has the quantity 0.
	perUnit := map[string]books.Fields{"polar": {"data.seats": 0}, "stripe": {"data.object.items.data.0.quantity": 0}, "paddle": {"data.items.0.quantity": 0}}
	paidAnyway := map[string]books.Fields{
		"polar":        {"data.prices": []books.Fields{{"amount_type": "fixed"}, {"amount_type": "seat_based"}}},
		"stripe":       {"data.object.items.data.0.price.billing_scheme": "tiered"},
		"lemonsqueezy": {"data.attributes.first_subscription_item.quantity": 0},
	}
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		for subject, fields := range map[string]books.Fields{"none": perUnit[s.Account.Name], "fee": paidAnyway[s.Account.Name]} {
			if fields == nil {
				continue
			}
			id, _ := s.Sold(subject, books.Monthly, 5)
			s.Pass(day)
			s.Send(s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 9})[0].With(perUnit[s.Account.Name]).With(fields))
			apptest.Want(t, subject+" has the switch", s.Entitlements(subject).Has("pro"), subject == "fee")
		}
	})
}
