package console_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAnAlertSuggestsAnOwnerAndFillsInNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.NewWith(t, newDatabase(t), []books.Maker{lemonsqueezyfake.Account, stripefake.Account})
		old, o := w.Shop(0), signIn(w)
		old.Sold("acme", books.Monthly, 4)
		w.Shop(1).Sold("", books.Monthly, 9)
		o.get("alerts").shows("Suggested", "The same email bought", "(subject acme)").press("Assign", "reason", "x")
		w.WantSeats("acme", 4)

		again := books.One("beta", books.Monthly, 1)
		again.Customer = old.Account.State().Customers[0].ID
		_, events := old.Sell(again)
		old.Send(events...)
		o.get("alerts").shows("Several candidates", "(subject beta)").lacks("Suggested")
	})
}
