package scenario

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// trialRunsOut gives acme a trial of ten seats, and lets it end without
// converting. The events of the end stay queued.
func trialRunsOut(w *world) string {
	s, err := w.Polar.Sell(books.Sale{Items: books.Monthly.Times(10), ExternalID: "acme", Trial: 7 * day})
	w.Must(err)
	w.Flush()
	w.Settle()
	w.WantSeats("acme", 10)
	w.Clock.Advance(7 * day)
	w.Must(w.Polar.Act(books.EndTrial, s))
	return s
}

func TestATrialThatEndsUnconvertedGivesNothingUntilItIsReactivated(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		id := trialRunsOut(w)
		end := w.Polar.Take()
		w.Deliver(end...)
		w.WantSeats("acme", 0)
		w.WantAlerts()

		// The buyer's return ties with the end, so it wins only if that is not final.
		w.Polar.KeepNextVersion()
		w.Must(w.Polar.Act(books.Reactivate, id))
		w.Flush()
		w.Deliver(raw(end[0].Type, string(end[0].Body)))
		wantSeatHistory(w, "acme", 10, 0, 10)
	})
}

func TestReconciliationFindsATrialsEndAndItsReactivation(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		id := trialRunsOut(w)
		w.Reconcile("")
		w.WantSeats("acme", 0)
		w.Clock.Advance(day)
		w.Must(w.Polar.Act(books.Reactivate, id))
		w.Reconcile("")
		wantSeatHistory(w, "acme", 10, 0, 10)
	}, apptest.WithToken)
}

// The first release stored "trial_ended" as a status that it did not know. Here a
// made-up status takes that path, and then gets the real name in the database.
func TestATrialsEndThatWasStoredAsUnknownHeals(t *testing.T) {
	disguise := func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("trial_ended"), []byte("never_heard")) }
	upgrade := func(w *world) {
		w.WantAlerts("unknown_status")
		storetest.Exec(w.T, w.Config.Database, `UPDATE objects SET data = replace(data, 'never_heard', 'trial_ended')`)
		storetest.Exec(w.T, w.Config.Database, `UPDATE history SET data = replace(data, 'never_heard', 'trial_ended')`)
		w.Clock.Advance(time.Hour)
	}
	t.Run("by a replay", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w *world) {
			trialRunsOut(w)
			for _, e := range w.Polar.Take() {
				w.Deliver(event{ID: e.ID, Type: e.Type, Body: disguise(e.Body)})
				rewritePayload(w, e, e.Body)
			}
			upgrade(w)
			w.Admin("POST", "/v1/events/replay", `{}`)
			w.WantSeats("acme", 0)
			w.WantAlerts()
		})
	})
	t.Run("by a reconciliation", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w *world) {
			trialRunsOut(w)
			w.API.Set(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				answer := httptest.NewRecorder()
				w.Polar.ServeHTTP(answer, r)
				_, _ = out.Write(disguise(answer.Body.Bytes()))
			}))
			w.Reconcile("")
			w.API.Set(w.Polar)
			upgrade(w)
			w.Reconcile("")
			w.WantSeats("acme", 0)
			w.WantAlerts()
		}, apptest.WithToken)
	})
}
