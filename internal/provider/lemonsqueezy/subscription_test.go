package lemonsqueezy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEventsAndTheAPITellTheSameLife(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id, events := s.Sell(books.One("acme", books.Monthly, 5))
		then := func(seats int64, events []books.Event) {
			t.Helper()
			s.Send(events...)
			s.WantSeats("acme", seats)
			s.Settle()
			s.WantSeats("acme", seats)
			s.WantFinished()
		}
		then(5, events)
		then(5, s.Tick(30*day))
		s.Act(books.Decline, id)
		then(5, s.Tick(31*day))
		then(5, s.Act(books.Recover, id))
		then(0, s.Act(books.PauseNow, id))
		then(5, s.Act(books.Resume, id))
		then(5, s.Act(books.Cancel, id))
		then(5, s.Act(books.Uncancel, id))
		s.Act(books.Decline, id)
		then(5, s.Tick(31*day))
		then(0, s.Act(books.GiveUp, id))

		run := s.Reconcile(`{}`)
		apptest.Want(t, "state and findings", fmt.Sprint(run.State, run.Findings), "complete[]")
		s.WantAlerts()
	}, apptest.WithToken)
}

func TestACancelledSubscriptionIsPaidUpUntilItsEnd(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Send(s.Act(books.Cancel, id)...)
		s.Pass(30*day - 2*time.Second)
		s.WantSeats("acme", 5)
		s.Pass(time.Second)
		s.WantSeats("acme", 0)
	})
}

func TestAnOldBodySentAgainIsHarmless(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		subscription, old := s.Sold("acme", books.Monthly, 5)
		order, paid := s.Sold("acme", books.Lifetime, 3)
		s.Send(s.Act(books.Cancel, subscription)...)
		s.Send(s.Act(books.Refund, order)...)
		s.Send(s.Tick(400 * day)...)
		s.WantSeats("acme", 0)
		before := s.SeatHistory("acme")

		for _, e := range append(old, paid...) {
			apptest.Want(t, e.Type+", byte for byte", s.Send(e), "duplicate")
			apptest.Want(t, e.Type+", rebuilt", s.Send(e.With(books.Fields{"meta.webhook_id": "resent"})), "processed")
		}
		apptest.Want(t, "changes", fmt.Sprint(s.SeatHistory("acme")), fmt.Sprint(before))
		s.WantAlerts()
	})
}

func TestASeatChangeThatMovesOnlyTheItemsTimeIsNewer(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		id, first := s.Sold("acme", books.Monthly, 50)
		s.Clock.Advance(time.Second)
		s.Must(s.Account.Do(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 20}))
		// It shares its name, its object and that object's updated_at with an earlier event.
		apptest.Want(t, "outcome", s.Send(s.Account.Take()...), "processed")
		s.Send(books.Named(first, "subscription_updated").With(books.Fields{"meta.webhook_id": "resent"}))
		s.WantSeats("acme", 20)
	})
}

func TestATieKeepsAccessUntilTheAPIDecides(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Must(s.Account.Do(books.Action{Verb: books.PauseNow, Purchase: id}))
		s.Flush()
		s.WantSeats("acme", 5)
		s.Settle()
		s.WantSeats("acme", 0)
		s.WantFinished()
	}, apptest.WithToken)
}

func TestATrialWithNoItemHasItsOrdersSeats(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		for subject, seatsAtFirst := range map[string]int64{"order first": 5, "order last": 1} {
			sale := books.One(subject, books.Monthly, 5)
			sale.Trial = 7 * day
			_, events := s.Sell(sale)
			apptest.WantText(t, string(events[1].Body), `"first_subscription_item":null`)
			if subject == "order last" {
				slices.Reverse(events)
			}
			s.Send(events[:3]...)
			s.WantSeats(subject, seatsAtFirst)
			s.Send(events[3])
			s.WantSeats(subject, 5)
		}
	})
}

func TestAnItemThatGoesMissingKeepsItsSeats(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Clock.Advance(time.Second)
		s.Must(s.Account.Do(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 8}))
		s.Flush()
		s.Send(s.Act(books.Cancel, id)[0].With(books.Fields{"data.attributes.first_subscription_item": nil}))
		s.WantSeats("acme", 8)
	})
}

func TestOffersNameVariantsAndNeverProducts(t *testing.T) {
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		monthly := s.Account.Setup().Products[apptest.Monthly]
		_, events := s.Sold("acme", books.AddOn, 5)
		apptest.WantText(t, string(events[1].Body), `"product_id":`+monthly)
		s.WantSeats("acme", 0)
		apptest.WantText(t, s.WantAlerts("unmapped_product")[0].Message, s.Account.Setup().Products[apptest.Unmapped])
	})
}

func TestGraceCountsFromTheFailureAndNotFromARetry(t *testing.T) {
	onBoth(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Act(books.Decline, id)
		failed := books.Named(s.Tick(30*day), "subscription_updated")
		s.Send(failed)
		s.Pass(3 * day)
		s.Send(failed.With(books.Fields{"data.attributes.updated_at": s.Clock.Now(), "data.attributes.renews_at": s.Clock.Now().Add(4 * day)}))
		s.Pass(2*day - time.Second)
		s.WantSeats("acme", 5)
		s.Pass(time.Second)
		s.WantSeats("acme", 0)

		// The recovery is late, and the next renewal fails too.
		recovery := s.Act(books.Recover, id)
		s.Act(books.Decline, id)
		s.Send(s.Tick(26 * day)...)
		s.WantSeats("acme", 0)
		s.WantAlerts("payment_unchecked")
		s.Send(recovery[0])
		s.Pass(4 * day)
		s.WantSeats("acme", 5)
		s.Pass(day)
		s.WantSeats("acme", 0)
	}, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(5 * day) }))
}
