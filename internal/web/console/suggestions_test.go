package console_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAnAlertSuggestsAnOwnerAndFillsInNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.NewWith(t, newDatabase(t), []pt.Maker{lemonsqueezyfake.Account, stripefake.Account})
		old, o := w.Shop(0), signIn(w)
		old.Sold("acme", pt.Monthly, 4)
		w.Shop(1).Sold("", pt.Monthly, 9)
		o.get("alerts").shows("Suggested", "The same email bought", "(subject acme)").press("Assign", "reason", "x")
		w.WantSeats("acme", 4)

		again := pt.One("beta", pt.Monthly, 1)
		again.Customer = 1
		_, events := old.Sell(again)
		old.Send(events...)
		o.get("alerts").shows("Several candidates", "(subject beta)").lacks("Suggested")
	})
}
