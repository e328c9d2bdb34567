package conformance

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestTheSweepGetsPastAnImportWhoseStatusIsUnknown(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.NewWith(t, newDatabase(t), []books.Maker{stripefake.Account, paddlefake.Account})
		old, next := w.Shop(0), w.Shop(1)
		id, origin := old.Sell(books.One("acme", books.Monthly, 4))
		sale := books.One("", books.Monthly, 4)
		sale.ImportedFrom = id
		_, imported := next.Sell(sale)
		next.Send(books.Named(imported, "subscription.imported").With(books.Fields{"data.status": "moving"}))
		old.Send(origin...)

		sweep := ledger.Sweep{Ledger: w.App.Ledger}
		due := func() bool {
			due, err := sweep.Due(t.Context())
			w.Must(err)
			return due
		}
		apptest.Want(t, "due once the origin has an owner", due(), true)
		w.Must(sweep.Step(t.Context()))
		apptest.Want(t, "due after a step", due(), false)
	})
}
