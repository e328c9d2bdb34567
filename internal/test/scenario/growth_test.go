package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestADeliveryReadsNoneOfItsSubjectsOtherPurchases(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		b := buyer("acme")
		w.Deliver(b.subscription("subscription.active", "old", t1, nil), b.order("order.paid", t1, fields{"id": "old"}))
		storetest.Exec(w.T, w.Config.Database, `UPDATE objects SET data = 'unreadable'`)

		w.Deliver(
			b.order("order.paid", t1, fields{"seats": 30}),
			b.subscription("subscription.active", "new", t1, fields{"seats": 40}),
			b.subscription("subscription.updated", "new", t2, fields{"seats": 50}),
			b.subscription("subscription.revoked", "new", t3, ended(t3)),
			b.order("order.refunded", t2, merged(fields{"seats": 30}, refundedInFull)),
		)
		w.WantFinished()
		wantSeatHistory(w, "acme", 10, 25, 30, 40, 50, 30, 25)
	})
}

func TestAnEndThatWasUndoneHidesNoLaterOne(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		b := buyer("acme")
		endsIn := func(days time.Duration, seats int) fields {
			return fields{"seats": seats, "cancel_at_period_end": true, "ends_at": apptest.Start.Add(days * day)}
		}
		w.Deliver(
			b.subscription("subscription.canceled", "small", t1, endsIn(2, 10)),
			b.subscription("subscription.canceled", "large", t1, endsIn(4, 20)),
			b.subscription("subscription.uncanceled", "small", t2, nil),
		)
		w.Clock.Advance(3 * day)
		w.WantSeats("acme", 20)
		w.Clock.Advance(day)
		w.WantSeats("acme", 10)
		wantSeatHistory(w, "acme", 10, 20, 10)
	})
}

func TestPayingTwiceNamesAFewPurchasesAndCountsMany(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		b := buyer("acme")
		for i := range 7 {
			w.Deliver(b.subscription("subscription.active", fmt.Sprint(i), t1, nil))
		}
		wantText(t, "the alert", w.WantAlerts("paying_twice")[0].Message, "7 purchases give it")
		for i := 2; i < 7; i++ {
			w.Deliver(b.subscription("subscription.revoked", fmt.Sprint(i), t2, ended(t2)))
		}
		wantText(t, "the alert", w.WantAlerts("paying_twice")[0].Message, "more than once: subscription acme-0, subscription acme-1.")
		w.Deliver(b.subscription("subscription.revoked", "0", t2, ended(t2)))
		w.WantAlerts()
	})
}

func TestAReadThatOnlyRepeatsLeavesNoHistory(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := w.Buy("acme", apptest.Monthly, 10)
		w.Flush()
		w.Settle()
		w.WantFinished()
		reads := func() (n int) {
			db := storetest.Connect(t, w.Config.Database)
			defer db.Close()
			w.Must(db.QueryRow(`SELECT count(*) FROM history WHERE data LIKE '%"trust":"read"%'`).Scan(&n))
			return n
		}
		before := reads()
		w.Must(w.Polar.Act(books.Cancel, id))
		w.Flush()
		w.Settle()
		w.WantFinished()
		want(t, "reads in history", reads(), before)
	}, apptest.WithToken)
}
