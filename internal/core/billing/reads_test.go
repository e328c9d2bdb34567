package billing_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

const settleAfter = 2 * time.Minute

func second(n int) time.Time { return day(1).Add(time.Duration(n) * time.Second) }

// watched is an object together with its read schedule.
type watched struct {
	*testing.T
	object *billing.Object
	reads  billing.Reads
	rules  billing.Rules
	token  bool
}

func watch(t *testing.T, kind billing.Kind) *watched {
	return &watched{T: t, object: merged(kind), token: true}
}

func (w *watched) deliver(at time.Time, a arrival) {
	w.reads.Delivered(w.object.Kind == billing.Subscription, w.object.Merge(a.copy, billing.Signed), at, w.token)
}

// answer merges the answer to a read that began at began and took a second.
func (w *watched) answer(began time.Time, a arrival) {
	trust := w.reads.Trust(began, settleAfter)
	w.reads.Succeeded(trust, w.object.Merge(a.copy, trust), began, began.Add(time.Second))
}

func (w *watched) next() time.Time { return w.reads.Next(w.object, w.rules, settleAfter) }

func (w *watched) wantNext(at time.Time, eventsWait bool) {
	w.Helper()
	if !w.next().Equal(at) || w.reads.Outstanding() != eventsWait {
		w.Fatalf("next read at %s, events wait: %t; want %s, %t", w.next(), w.reads.Outstanding(), at, eventsWait)
	}
}

func (w *watched) wantDone(status billing.Status) {
	w.Helper()
	w.wantNext(time.Time{}, false)
	if got := w.object.State.Status; got != status {
		w.Errorf("status = %s, want %s", got, status)
	}
}

func TestBurstOfEventsCostsOneRead(t *testing.T) {
	w := watch(t, subscription)
	w.deliver(second(0), signed(1, pastDue))
	w.deliver(second(1), signed(2, active))
	w.wantNext(second(2), true)
	w.answer(second(2), read(2, active))
	w.wantDone(billing.Active)
}

func TestOrderThatClimbsCostsNoRead(t *testing.T) {
	w := watch(t, order)
	w.deliver(second(0), signed(1, paid))
	w.deliver(second(1), signed(2, refunded))
	w.wantDone(billing.Refunded)
}

func TestWithoutATokenNoEventWaits(t *testing.T) {
	w := watch(t, subscription)
	w.token = false
	w.deliver(second(0), signed(2, paused))
	w.deliver(second(1), signed(1, active))
	w.wantDone(billing.Paused)
}

func TestOvertakenReadIsDiscardedAndRepeated(t *testing.T) {
	for _, kind := range []billing.Kind{subscription, order} {
		w := watch(t, kind)
		w.deliver(second(3), signed(1, pending))
		w.answer(second(2), read(2, void))
		if w.object.State.Status != billing.Pending {
			t.Errorf("%s: the overtaken read was believed", kind)
		}
		w.wantNext(second(5), true)
	}
}

func TestOvertakenReadThatAgreesFinishesNoEvent(t *testing.T) {
	w := watch(t, subscription)
	w.deliver(second(0), signed(1, active))
	w.deliver(second(3), signed(1, active))
	w.answer(second(2), read(1, active))
	w.wantNext(second(5), true)
}

func TestStaleReadLeadsToASettledOne(t *testing.T) {
	w := watch(t, subscription)
	w.deliver(second(0), signed(2, paused))
	w.answer(second(2), read(1, active))
	w.wantNext(second(120), true)
	w.answer(second(120), read(2, paused))
	w.wantDone(billing.Paused)
}

func TestOnlyASettledReadEndsADisagreement(t *testing.T) {
	w := watch(t, subscription)
	w.deliver(second(0), signed(2, paused))
	w.deliver(second(1), signed(1, active))
	w.answer(second(2), read(2, paused))
	w.wantNext(second(121), true)
	w.answer(second(121), read(1, active))
	w.wantDone(billing.Active)
}

func TestDeliveryOrChangePostponesTheSettledRead(t *testing.T) {
	w := watch(t, order)
	w.deliver(second(0), signed(1, partly))
	w.deliver(second(1), signed(2, paid))
	w.wantNext(second(121), true)
	w.deliver(second(30), signed(1, partly))
	w.wantNext(second(150), true)
	w.answer(second(59), read(3, refunded))
	w.wantNext(second(180), true)
	w.answer(second(180), read(4, paid))
	w.wantDone(billing.Paid)
}

func TestTrustDependsOnWhenTheReadBegan(t *testing.T) {
	w := watch(t, subscription)
	if got := w.reads.Trust(second(500), settleAfter); got != billing.Read {
		t.Errorf("the first read of an object is %s", got)
	}
	w.deliver(second(10), signed(1, active))
	w.deliver(second(5), signed(1, active)) // It commits late, and must not turn the time back.
	for began, want := range map[int]billing.Trust{9: billing.Overtaken, 10: billing.Overtaken, 11: billing.Read, 129: billing.Read, 130: billing.Settled} {
		if got := w.reads.Trust(second(began), settleAfter); got != want {
			t.Errorf("a read begun at second %d is %s, want %s", began, got, want)
		}
	}
}

// readTimes follows the schedule to its end, with a provider that has no news.
func readTimes(w *watched, state billing.State) (times []time.Time) {
	w.answer(day(1), read(1, state))
	for at := w.next(); !at.IsZero(); at = w.next() {
		times = append(times, at)
		if len(times) > 5 {
			w.Fatalf("the reads do not stop: %s", times)
		}
		w.answer(at, read(1, state))
	}
	return times
}

func TestEveryEndByTheClockIsReadBeforeAndAfter(t *testing.T) {
	end := day(20)
	for name, state := range map[string]billing.State{
		"cancellation": {Status: billing.Active, EndsAt: end},
		"pause":        {Status: billing.Trialing, PausesAt: end},
		"grace":        {Status: billing.PastDue, PastDueAt: day(6)},
		"lapse":        {Status: billing.Active, PeriodEnd: day(13)},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, subscription)
			w.rules = billing.Rules{PastDueGrace: new(14 * oneDay), LapseAfter: new(7 * oneDay)}
			times := readTimes(w, state)
			before := slices.ContainsFunc(times, func(at time.Time) bool { return at.Before(end) && end.Sub(at) <= time.Hour })
			// Only a read that no replica can lag behind is sure to show an undo.
			if !before || !slices.Contains(times, end) || !slices.Contains(times, end.Add(settleAfter)) {
				t.Errorf("reads at %s; want one shortly before %s, one at it, and a settled one", times, end)
			}
		})
	}
}

func TestPeriodEndWithoutNewsCausesOneRead(t *testing.T) {
	times := readTimes(watch(t, subscription), billing.State{Status: billing.Trialing, PeriodEnd: day(20)})
	if len(times) != 1 || times[0].Before(day(20)) || times[0].Sub(day(20)) > time.Hour {
		t.Errorf("reads at %s, want one soon after day 20", times)
	}
	if times := readTimes(watch(t, subscription), billing.State{Status: billing.Ended, PeriodEnd: day(20), EndsAt: day(20)}); times != nil {
		t.Errorf("an ended subscription is read at %s", times)
	}
}

func TestLostUndoIsFoundOnceTheAPIIsBack(t *testing.T) {
	w := watch(t, subscription)
	w.answer(day(1), read(1, billing.State{Status: billing.Active, EndsAt: day(20)}))
	for w.next().Before(day(21)) {
		failedAt := w.next()
		w.reads.Failed(failedAt)
		if pause := w.next().Sub(failedAt); pause <= 0 || pause > time.Hour {
			t.Fatalf("after the failure at %s, the next read is at %s", failedAt, w.next())
		}
	}
	w.answer(w.next(), read(2, active))
	w.wantDone(billing.Active)
	if !w.object.Access(w.rules, day(22)).Granted {
		t.Error("access did not return")
	}

	// The outage is forgotten.
	w.deliver(day(23), signed(3, active))
	w.reads.Failed(w.next())
	w.wantNext(day(23).Add(billing.ReadDelay+billing.Backoff(1)), true)
}

func TestBackoffDoublesUpToACeiling(t *testing.T) {
	for failures, want := range map[int]time.Duration{
		0: 5 * time.Second, 1: 5 * time.Second, 2: 10 * time.Second, 8: 640 * time.Second,
		9: 15 * time.Minute, 64: 15 * time.Minute, math.MaxInt: 15 * time.Minute,
	} {
		if got := billing.Backoff(failures); got != want {
			t.Errorf("after %d failures: %s, want %s", failures, got, want)
		}
	}
}

func TestHurriedReadSkipsThePauseAfterFailures(t *testing.T) {
	w := watch(t, order)
	w.deliver(second(0), signed(1, paid))
	w.reads.Failed(second(10))
	w.reads.Hurry(second(11))
	w.wantNext(second(13), true)
}

func TestAbandonedReadsHoldNoEventBack(t *testing.T) {
	w := watch(t, subscription)
	w.deliver(second(0), signed(2, paused))
	w.deliver(second(1), signed(1, active))
	w.reads.Abandon()
	w.wantDone(billing.Paused)
}

func TestMissingObjectIsAskedForSoonAtFirstThenRarely(t *testing.T) {
	w := watch(t, subscription)
	w.deliver(second(0), signed(1, active))
	w.reads.Missing(second(2))
	w.wantNext(second(7), true)
	for range 30 {
		w.reads.Missing(day(2))
	}
	if pause := w.next().Sub(day(2)); pause <= billing.Backoff(30) || pause > oneDay {
		t.Errorf("pause = %s; want longer than after other failures, and a day at most", pause)
	}
}
