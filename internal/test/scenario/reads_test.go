package scenario

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// subscribed is a subject whose ten seats have been delivered and read, an hour ago.
func subscribed(w *world, subject string) string {
	id := w.Buy(subject, apptest.Monthly, 10)
	w.Flush()
	w.Settle()
	w.Pass(time.Hour)
	w.WantFinished()
	return id
}

func TestABurstCostsOneReadAfterTheAnswers(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		var version string
		w.API.Set(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			version = r.Header.Get("Polar-Version")
			w.Polar.ServeHTTP(rw, r)
		}))
		w.Buy("acme", apptest.Monthly, 10)
		w.Flush()
		w.WantSeats("acme", 10)
		want(t, "events that wait for the read", len(w.Events("pending")), 3)

		w.Pass(2*time.Second - time.Millisecond)
		want(t, "calls in the first two seconds", w.API.Count("/"), 0)
		w.Pass(time.Millisecond)
		w.WantFinished()
		w.Pass(time.Hour)
		want(t, "calls", w.API.Count("/"), 1)
		want(t, "Polar-Version", version, "2027-01")
	}, apptest.WithToken)
}

func TestOrdersThatClimbCostNoRead(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := w.Buy("acme", apptest.Lifetime, 5)
		w.Flush()
		w.Must(w.Polar.Act(books.Refund, id))
		w.Flush()
		w.WantFinished()
		w.Settle()
		wantSeatHistory(w, "acme", 5, 0)
		want(t, "calls", w.API.Count("/"), 0)
	}, apptest.WithToken)
}

func TestARepeatOfAnUnfinishedEventIsNoDuplicate(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Buy("acme", apptest.Monthly, 10)
		active := only(w, "subscription.active")[0]
		want(t, "first outcome", w.Deliver(active), "pending")
		want(t, "second outcome", w.Deliver(active), "pending")
		w.Settle()
		want(t, "outcome after the read", w.Deliver(active), "duplicate")
		want(t, "attempts", w.Events("")[0].Attempts, 2)
	}, apptest.WithToken)
}

func TestADeliveryEndsTheBackOffOfItsObject(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Polar.SetLag(100 * day)
		id := w.Buy("acme", apptest.Monthly, 10)
		w.Flush()
		for range 30 {
			w.Pass(time.Hour)
		}
		w.Polar.SetLag(0)
		w.Must(w.Polar.ChangeSeats(id, 20, books.BillLater))
		w.Flush()
		w.Pass(2 * time.Second)
		w.WantFinished()
	}, apptest.WithToken)
}

func TestAClockThatWasFarAheadLeavesNoHarm(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		id := subscribed(w, "acme")
		w.Must(w.Polar.Act(books.Cancel, id))
		w.Flush()
		w.Settle()
		w.API.Set(http.NotFoundHandler())
		w.Pass(365 * day)
		w.WantSeats("acme", 0)

		w.Clock.Advance(-365 * day)
		w.API.Set(w.Polar)
		w.WantSeats("acme", 10)
		w.Must(w.Polar.Act(books.Uncancel, id))
		w.Flush()
		w.Settle()
		w.WantFinished()
	}, apptest.WithToken)
}

func TestALostUndoIsFound(t *testing.T) {
	undone := func(w *world) {
		id := subscribed(w, "acme")
		w.Must(w.Polar.Act(books.Cancel, id))
		w.Flush()
		w.Settle()
		w.Must(w.Polar.Act(books.Uncancel, id))
		w.Polar.Take()
		w.Clock.Advance(w.Subject("acme").Next.At.Sub(w.Clock.Now()) - time.Hour)
	}
	t.Run("before the end, at no cost to the payer", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w *world) {
			undone(w)
			for range 24 {
				w.Pass(5 * time.Minute)
			}
			wantSeatHistory(w, "acme", 10)
		}, apptest.WithToken)
	})
	t.Run("or with the first read that succeeds after it", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w *world) {
			undone(w)
			w.API.FailAll(http.StatusInternalServerError)
			for range 24 {
				w.Pass(5 * time.Minute)
			}
			w.WantSeats("acme", 0)
			w.API.Heal()
			w.Pass(15 * time.Minute)
			wantSeatHistory(w, "acme", 10, 0, 10)
		}, apptest.WithToken)
	})
}

func TestATrialExtendedInSilenceIsPickedUp(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		s, err := w.Polar.Sell(books.Sale{Items: books.Monthly.Times(10), ExternalID: "acme", Trial: 7 * day})
		w.Must(err)
		w.Flush()
		w.Settle()
		extended := w.Polar.Subscription(s).TrialEnd.Add(7 * day)
		w.Must(w.Polar.Do(books.Action{Verb: books.ExtendTrial, Purchase: s, Until: extended}))

		w.Pass(7*day + time.Hour)
		wantSeatHistory(w, "acme", 10)
		next := w.Subject("acme").Next
		want(t, "next", *next, ledger.Next{What: "trial_ends", At: extended, Purchase: next.Purchase})
	}, apptest.WithToken)
}

func TestAnOrderAloneFindsItsSubscription(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Buy("acme", apptest.Monthly, 10)
		w.Deliver(only(w, "order.paid")...)
		w.WantSeats("acme", 0)
		w.Pass(2 * time.Second)
		w.WantSeats("acme", 10)
	}, apptest.WithToken)
}

func TestARefusingAPILeavesAccessAndEventsRepairable(t *testing.T) {
	for status, cause := range map[int]string{429: "rate limit", 401: "refused the API token", 403: "scopes", 404: "API version", 500: "answered 500"} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				w.API.FailAll(status)
				w.Buy("acme", apptest.Monthly, 10)
				w.Flush()
				w.Settle()
				failed := w.Events("failed")
				want(t, "failed events", len(failed), 3)
				wantText(t, "the error", failed[0].Error, cause)
				want(t, "attempts", failed[0].Attempts, 3)

				w.API.Heal()
				w.Pass(time.Minute)
				w.WantFinished()
				wantSeatHistory(w, "acme", 10)
				wantNoSecrets(w, w.Log()+failed[0].Error)
			}, apptest.WithToken)
		})
	}
}

func TestReplicasShareOneBudgetAndObeyRetryAfter(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		replica := w.Replica()
		for i := range 25 {
			w.Buy("team-"+strconv.Itoa(i), apptest.Monthly, 10)
		}
		w.Deliver(only(w, "subscription.active")...)
		tick := func(seconds int) (calls int) {
			before := w.API.Count("/")
			for range seconds / 2 {
				w.Pass(time.Second)
				replica.Pass(time.Second)
			}
			return w.API.Count("/") - before
		}
		want(t, "calls in the first minute", tick(60), 11)

		w.API.SetRetryAfter(time.Minute)
		w.API.FailNext(1, http.StatusTooManyRequests)
		want(t, "calls up to the end of Retry-After", tick(60), 1)
		tick(120)
		w.WantFinished()
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.APIRequestsPerMinute = 11 }))
}

func TestNobodyIsAskedAboutAMadeUpPurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		b := buyer(billing.TestPrefix + "acme")
		w.Deliver(
			b.order("order.refunded", t1, refundedInFull), b.order("order.paid", t2, nil),
			b.subscription("subscription.canceled", "s", t1, fields{"cancel_at_period_end": true}),
		)
		w.WantFinished()
		w.Pass(30 * day)
		want(t, "calls", w.API.Count("/"), 0)
	}, apptest.WithToken)
}

func TestEventsStopWaitingWhenTheTokenIsRemoved(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Buy("acme", apptest.Monthly, 10)
		w.Flush()
		w = w.Replica(apptest.Connection(func(c *config.Connection) { c.APIToken = "" }))
		w.Pass(0)
		w.WantFinished()
		w.WantSeats("acme", 10)
	}, apptest.WithToken)
}
