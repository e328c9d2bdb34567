package conformance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// eachMove runs a test for every way to leave one of some providers for one that sells.
func eachMove(t *testing.T, left []books.Maker, test func(t *testing.T, old, next apptest.Shop), options ...apptest.Option) {
	eachOf(t, left, func(t *testing.T, from books.Maker, newDatabase storetest.Kind) {
		for _, to := range fakes.All {
			name := fakes.Setup(to).Provider
			if fakes.Setup(to).BaseURL == "" || name == fakes.Setup(from).Provider {
				continue
			}
			t.Run("to "+name, func(t *testing.T) {
				sellThere := func(w *apptest.World) { w.Config.CheckoutConnection = name }
				w := apptest.NewWith(t, newDatabase(t), []books.Maker{from, to}, append([]apptest.Option{apptest.WithToken, sellThere}, options...)...)
				test(t, w.Shop(0), w.Shop(1))
			})
		}
	})
}

// seatsSincePaying leaves out a first change with no seats, which a first payment
// that arrives ahead of its subscription records.
func seatsSincePaying(s apptest.Shop, subject string) string {
	seats := s.SeatHistory(subject)
	if len(seats) > 0 && seats[0] == 0 {
		seats = seats[1:]
	}
	return fmt.Sprint(seats)
}

func TestASubjectMovesWithNoGapAndNeverHasBothCounts(t *testing.T) {
	eachMove(t, fakes.All, func(t *testing.T, old, next apptest.Shop) {
		id := old.Bought("acme", books.Monthly, 4)
		apptest.Want(t, "while the old one renews", mint(next, "acme", "monthly").Field("code"), "already_subscribed")
		old.Hear(old.Act(books.Cancel, id)...)
		old.Pass(20 * day)

		made := mint(next, "acme", "monthly")
		apptest.Want(t, "the checkout's connection", made.Field("connection"), next.Account.Name)
		pay(next, made.Field("id"))
		next.Flush()
		old.Hear(old.Tick(11 * day)...)
		old.Settle()
		apptest.Want(t, "seats, change by change", seatsSincePaying(old, "acme"), fmt.Sprint([]int64{old.Seats(4), 5}))
		old.WantAlerts()
	})
}

func TestTwoProvidersThatBothGoOnChargingRaiseAnAlert(t *testing.T) {
	eachMove(t, fakes.All, func(t *testing.T, old, next apptest.Shop) {
		id := old.Bought("acme", books.Monthly, 4)
		next.Bought("acme", books.Yearly, 5)
		old.WantSeats("acme", old.Seats(4)+5)
		apptest.WantText(t, old.WantAlerts(alert.PayingTwice)[0].Message, id)
		old.Hear(old.Act(books.Cancel, id)...)
		old.WantAlerts()
	}, func(w *apptest.World) { w.Config.Features["seats"] = config.Feature{Type: "limit", Combine: "sum"} })
}

func TestAnImportedSubscriptionInheritsTheOldOnesSubject(t *testing.T) {
	eachMove(t, fakes.Web, func(t *testing.T, old, next apptest.Shop) {
		if !next.Account.Setup().Imports {
			return
		}
		for _, subject := range []string{"old first", "new first"} {
			id, before := old.Sell(books.One(subject, books.Monthly, 4))
			sale := books.One("", books.Monthly, 4)
			sale.ImportedFrom = id
			_, after := next.Sell(sale)
			steps := []func(){func() { old.Send(before...) }, func() { next.Send(after...) }}
			if subject == "new first" {
				slices.Reverse(steps)
			}
			for _, step := range steps {
				step()
				old.Settle()
			}
			old.Send(old.Act(books.Cancel, id)...)
		}
		old.Send(old.Tick(31 * day)...)
		old.Settle()
		for _, subject := range []string{"old first", "new first"} {
			apptest.Want(t, subject+": seats, change by change", seatsSincePaying(old, subject), "[4]")
		}
		old.WantAlerts()
	})
}
