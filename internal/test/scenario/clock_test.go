package scenario

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAScheduledEndNeedsNoEvent(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		end := apptest.Start.Add(20 * day)
		w.Deliver(
			buyer("asked").subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true, "ends_at": end}),
			buyer("unasked").subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true}),
			buyer("pausing").subscription("subscription.updated", "s", t1, fields{"pause_at_period_end": true}),
		)
		s := w.Subject("asked")
		want(t, "next", *s.Next, ledger.Next{What: "access_ends", At: end, Reason: "scheduled_cancellation", Purchase: s.Purchases[0].ID})

		w.Pass(20*day - time.Microsecond)
		for _, subject := range []string{"asked", "unasked", "pausing"} {
			w.WantSeats(subject, 10)
		}

		// No worker has run: the request itself finds the deadline, and records it.
		w.Clock.Advance(time.Microsecond)
		w.WantSeats("asked", 0)
		want(t, "version", w.Entitlements("asked").Version, end.UnixMilli())
		wantSeatHistory(w, "asked", 10, 0)
		wantSeatHistory(w, "unasked", 10)

		w.Pass(0)
		wantSeatHistory(w, "unasked", 10, 0)
		wantSeatHistory(w, "pausing", 10, 0)

		w.Deliver(buyer("asked").subscription("subscription.revoked", "s", end, ended(end)))
		wantSeatHistory(w, "asked", 10, 0)
	})
}

func TestAFailedRenewalKeepsAccess(t *testing.T) {
	failRenewal := func(w *world) {
		id := w.Buy("acme", apptest.Monthly, 10)
		w.Flush()
		w.Pass(30 * day)
		w.Must(w.Polar.Act(books.FailRenewal, id))
		w.Flush()
		w.Pass(14*day - time.Second)
		w.WantSeats("acme", 10)
	}
	t.Run("until the provider ends it", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w *world) {
			failRenewal(w)
			w.Pass(400 * day)
			w.WantSeats("acme", 10)
		})
	})
	t.Run("or for the grace that is set", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w *world) {
			failRenewal(w)
			w.Pass(2 * time.Second)
			wantSeatHistory(w, "acme", 10, 0)
			w.Must(w.Polar.Act(books.Recover, w.Polar.State().Subscriptions[0].ID))
			w.Flush()
			w.WantSeats("acme", 10)
		}, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(14 * day) }))
	})
}

func TestSilenceEndsAccessOnlyWithLapseAfter(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Deliver(buyer("acme").subscription("subscription.active", "s", t1, nil))
		w.Pass(26 * day)
		lapsing := w.Replica(apptest.Connection(func(c *config.Connection) { c.LapseAfter = new(7 * day) }))
		lapsing.WantSeats("acme", 10)
		lapsing.Pass(day)
		lapsing.WantSeats("acme", 0)

		lapsing.Stop()
		w.Replica().Pass(1000 * day)
		wantSeatHistory(w, "acme", 10, 0, 10)
	})
}
