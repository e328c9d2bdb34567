package scenario

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAFailedEventIsAppliedOnce(t *testing.T) {
	for name, repair := range map[string]func(*world, event){
		"by our retry":    func(w *world, _ event) { w.Pass(5 * time.Second) },
		"by a redelivery": func(w *world, e event) { want(w.T, "outcome", w.Deliver(e), "processed") },
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w *world) {
				e := buyer("acme").order("order.paid", t1, nil)
				mend := storetest.Break(t, w.Config.Database, "changes", "true")
				want(t, "outcome", w.Deliver(e), "pending")
				want(t, "state", stored(w, e).State, "failed")
				wantText(t, "error", stored(w, e).Error, "injected fault")
				want(t, "purchases after the rollback", len(w.Subject("acme").Purchases), 0)

				mend()
				repair(w, e)
				w.Pass(time.Hour)
				got := stored(w, e)
				want(t, "attempts", got.Attempts, 2)
				want(t, "error", got.Error, "")
				want(t, "state", got.State, "processed")
				wantSeatHistory(w, "acme", 25)
			})
		})
	}
}

func TestOneBadEventFailsNoNeighbour(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		storetest.Break(t, w.Config.Database, "changes", "NEW.subject LIKE 'bad%'")
		var all events
		for i := range 20 {
			all = append(all, buyer("good"+strconv.Itoa(i)).order("order.paid", t1, nil), buyer("bad"+strconv.Itoa(i)).order("order.paid", t1, nil))
		}
		outcomes := w.DeliverAtOnce(all...)
		want(t, "processed", outcomes["processed"], 20)
		want(t, "pending", outcomes["pending"], 20)
		for i := range 20 {
			wantSeatHistory(w, "good"+strconv.Itoa(i), 25)
		}
	})
}

func TestWhatCannotBeStoredGets503(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		e := buyer("acme").order("order.paid", t1, nil)
		mend := storetest.Break(t, w.Config.Database, "events", "true")
		a := w.Post(e)
		want(t, "status", a.Status, 503)
		want(t, "Retry-After", a.Header.Get("Retry-After"), "5")
		wantText(t, "the log", w.Log(), "injected fault")
		w.WantSeats("acme", 0)

		mend()
		want(t, "outcome of the provider's retry", w.Deliver(e), "processed")
	})
}

func TestTwoReplicasNeverMissEachOthersPurchase(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		other := w.Replica()
		for i := range 30 {
			b := buyer("team-" + strconv.Itoa(i))
			w.Deliver(b.subscription("subscription.active", "m", t1, nil))
			// The yearly one has a customer of its own, so only the subject's lock helps.
			yearly := b.subscription("subscription.active", "y", t2, fields{
				"product_id": apptest.Yearly, "seats": 25, "customer_id": "second-" + b, "customer": b.customer(fields{"id": "second-" + b}),
			})
			var both sync.WaitGroup
			both.Go(func() { w.Deliver(b.subscription("subscription.revoked", "m", t2, ended(t2))) })
			both.Go(func() { other.Deliver(yearly) })
			both.Wait()
			seats := w.SeatHistory(string(b))
			want(w.T, "seats in the last change", seats[len(seats)-1], 25)
		}
		w.WantFinished()
	})
}
