package scenario

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAFailedRefundRestoresAccessAfterTheSettledRead(t *testing.T) {
	for _, order := range permutations(3) {
		t.Run(strconv.Itoa(order[0]*100+order[1]*10+order[2]), func(t *testing.T) {
			onBoth(t, func(_ *testing.T, w *world) {
				id := w.Buy("acme", apptest.Lifetime, 5)
				w.Flush()
				w.Clock.Advance(time.Hour)
				w.Must(w.Polar.Act(books.Refund, id))
				refund := slices.DeleteFunc(w.Polar.Take(), func(e event) bool { return e.Type != "refund.created" && e.Type != "order.refunded" })
				w.Clock.Advance(time.Hour)
				w.Must(w.Polar.Act(books.FailRefund, id))
				all := slices.Concat(refund, only(w, "order.updated"))
				for _, i := range order {
					w.Deliver(all[i])
				}
				w.WantSeats("acme", 0)
				w.Settle()
				w.WantSeats("acme", 5)
				w.WantFinished()

				// The refund's own event, sent once more, must not cut the payer off again.
				w.Deliver(raw("order.refunded", string(refund[1].Body)))
				w.WantSeats("acme", 5)
			}, apptest.WithToken)
		})
	}
}

func TestARefundThatItsOrderNeverConfirmsIsAskedAbout(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := w.Buy("acme", apptest.Lifetime, 5)
		w.Flush()
		w.Clock.Advance(time.Hour)
		w.Must(w.Polar.Act(books.Refund, id))
		w.Deliver(only(w, "refund.created")...)
		w.Must(w.Polar.Act(books.FailRefund, id))
		w.Settle()
		w.Pass(day)
		wantSeatHistory(w, "acme", 5, 0, 5)
		want(t, "calls", w.API.Count("/"), 1)
	}, apptest.WithToken)
}

func TestAnyHalfOfARefundsStoryIsEnough(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		buy := func(subject string) string {
			id := w.Buy(subject, apptest.Lifetime, 5)
			w.Flush()
			w.Clock.Advance(time.Hour)
			w.Must(w.Polar.Act(books.Refund, id))
			return id
		}

		// Only the refund is heard of, and then a paid copy with a later time.
		id := buy("refunded")
		w.Deliver(only(w, "refund.created")...)
		w.Deliver(buyer("refunded").order("order.updated", w.Clock.Now().Add(time.Second), fields{"id": id, "seats": 5}))

		// Only the refund tells of its failure.
		id = buy("failed")
		w.Flush()
		w.Clock.Advance(time.Hour)
		w.Must(w.Polar.Act(books.FailRefund, id))
		w.Deliver(only(w, "refund.updated")...)

		// Only the order tells of the failure, and a small refund follows.
		id = buy("small")
		w.Flush()
		w.Clock.Advance(time.Hour)
		w.Must(w.Polar.Act(books.FailRefund, id))
		w.Deliver(only(w, "order.updated")...)
		w.WantAlerts()
		w.Settle()
		w.Must(w.Polar.Do(books.Action{Verb: books.Refund, Purchase: id, Amount: 1}))
		w.Flush()
		w.Settle()

		wantSeatHistory(w, "refunded", 5, 0)
		wantSeatHistory(w, "failed", 5, 0, 5)
		wantSeatHistory(w, "small", 5, 0, 5)
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestATokenThatIsAddedEndsOldDisagreements(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		id := w.Buy("acme", apptest.Lifetime, 5)
		w.Must(w.Polar.Act(books.Refund, id))
		w.Must(w.Polar.Act(books.FailRefund, id))
		w.Flush()
		w.WantAlerts("contested_order")
		w = w.Replica(apptest.WithToken)
		w.Settle()
		w.WantSeats("acme", 5)
		w.WantAlerts()
	})
}

func TestAStaleReadNeverUndoesAWebhook(t *testing.T) {
	for name, tie := range map[string]bool{"older": false, "of the same version": true} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				id := subscribed(w, "acme")
				w.Polar.SetLag(time.Minute)
				if tie {
					w.Polar.KeepNextVersion()
				}
				w.Must(w.Polar.ChangeSeats(id, 60, books.BillLater))
				w.Flush()
				w.Pass(2 * time.Second)
				want(t, "events waiting after the stale read", len(w.Events("pending")), 1)
				w.Pass(2 * time.Minute)
				w.WantFinished()
				wantSeatHistory(w, "acme", 10, 60)
				want(t, "calls", w.API.Count("/"), 3)
			}, apptest.WithToken)
		})
	}
}

func TestANotFoundFromALaggingReplicaRemovesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Polar.SetLag(30 * time.Second)
		w.Buy("acme", apptest.Monthly, 10)
		w.Flush()
		w.Pass(2 * time.Second)
		wantText(t, "the event's error", w.Events("unfinished")[0].Error, "404")
		w.Pass(30 * time.Second)
		w.WantFinished()
		wantSeatHistory(w, "acme", 10)
	}, apptest.WithToken)
}

func TestASettledReadBeatsAVersionThatRanBackwards(t *testing.T) {
	for _, order := range permutations(2) {
		t.Run(strconv.Itoa(order[0]), func(t *testing.T) {
			onBoth(t, func(_ *testing.T, w *world) {
				id := subscribed(w, "acme")
				w.Must(w.Polar.Act(books.PauseLater, id))
				w.Flush()
				w.Clock.Advance(30 * day)
				w.Polar.Tick()
				paused := only(w, "subscription.paused")
				w.Polar.SetSkew(-time.Hour)
				w.Must(w.Polar.Act(books.Resume, id))
				all := slices.Concat(paused, only(w, "subscription.resumed"))

				w.Deliver(all[order[0]], all[order[1]])
				w.Pass(2 * time.Second)
				w.WantSeats("acme", 0)
				w.Pass(2 * time.Minute)
				w.WantSeats("acme", 10)
				w.WantFinished()

				w.Deliver(raw("subscription.paused", string(paused[0].Body)))
				w.WantSeats("acme", 10)
			}, apptest.WithToken)
		})
	}
}

func TestAReadOvertakenByADeliveryIsRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := subscribed(w, "acme")
		w.Deliver(buyer("acme").subscription("subscription.updated", "x", t0, fields{"id": id, "seats": 1}))
		w.Pass(2 * time.Second)

		// The settled read has its answer, and is slow to bring it home.
		var once sync.Once
		w.API.Set(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			w.Polar.ServeHTTP(rw, r)
			once.Do(func() {
				if err := w.Polar.ChangeSeats(id, 60, books.BillLater); err != nil {
					t.Error(err)
				}
				w.Flush()
			})
		}))
		w.Pass(2 * time.Minute)
		wantSeatHistory(w, "acme", 10, 60)
		want(t, "events still waiting", len(w.Events("pending")), 2)
		w.Settle()
		wantSeatHistory(w, "acme", 10, 60)
		w.WantFinished()
	}, apptest.WithToken)
}
