package scenario

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// runWork does a world's background work as a server would, until stop or the test's end.
func runWork(w *world) (stop func()) {
	ctx, cancel := context.WithCancel(w.T.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := w.App.Run(ctx); err != nil {
			w.T.Error(err)
		}
	}()
	stop = func() { cancel(); <-stopped }
	w.T.Cleanup(stop)
	return stop
}

func awaitThat(w *world, what string, holds func() bool) {
	w.T.Helper()
	poll, patience := time.Tick(20*time.Millisecond), time.After(time.Minute)
	for !holds() {
		select {
		case <-poll:
		case <-patience:
			w.T.Fatalf("waited in vain for %s:\n%s", what, w.Log())
		}
	}
}

func TestStalledWorkShowsInHealthMetricsAndAlerts(t *testing.T) {
	withTarget(t, func(t *testing.T, w *world, tg *target) {
		ready := func() apptest.Answer { return w.Do(w.Request("", "GET", "/readyz", "")) }
		metrics := func() string { return w.Admin("GET", "/metrics", "").Body }
		well := func() bool { return apptest.Get[overview.Overview](w, "/v1/overview").Well }
		// failWith starts the work, on a database that takes no job for a subject's push.
		failWith := func(subject string) (mend, stop func()) {
			mend = storetest.Break(t, w.Config.Database, "river_job", "CAST(NEW.args AS TEXT) LIKE '%push licensing%'")
			w.Buy(subject, apptest.Monthly, 5)
			w.Flush()
			before := len(w.Log())
			stop = runWork(w)
			awaitThat(w, "a failure", func() bool { return strings.Contains(w.Log()[before:], "background work failed") })
			return mend, stop
		}
		awaitAlert := func() {
			w.Clock.Advance(2 * time.Minute)
			awaitThat(w, "an alert about that worker alone", func() bool {
				open, err := w.App.Alerts.List(t.Context(), "", 10)
				return err == nil && len(open.Items) == 1 && strings.HasSuffix(open.Items[0].Message, ": push licensing.")
			})
		}

		w.Pass(0)
		mend, stop := failWith("acme")
		want(t, "health after one failure", ready().Field("status"), "ok")
		awaitAlert()
		w.WantAlerts(alert.WorkStalled)
		want(t, "well", well(), false)
		want(t, "health", ready().Field("status"), "work_stalled")
		want(t, "the probe, since checks are still answered", ready().Status, 200)
		wantText(t, "metrics", metrics(), `paidup_work_stalled{worker="push licensing"} 1`, `paidup_work_stalled{worker="expiry"} 0`)

		mend()
		awaitThat(w, "the alert to clear", well)
		want(t, "pushed", tg.seats("acme"), "[5]")
		want(t, "health afterwards", ready().Field("status"), "ok")
		wantText(t, "metrics afterwards", metrics(), `paidup_work_stalled{worker="push licensing"} 0`)

		// No other process could know that this one's alert is over.
		stop()
		_, stop = failWith("other")
		awaitAlert()
		stop()
		w.Clock.Advance(time.Minute)
		w.WantAlerts()
	})
}

func TestASharedLookupThatFailsIsLoggedAndCounted(t *testing.T) {
	t.Parallel()
	relay := storetest.NewRelay(t, storetest.Postgres(t))
	w := apptest.New(t, relay.URL)
	w.Buy("acme", apptest.Monthly, 5)
	w.Flush()
	relay.SilenceAt("AS asked")
	w.WantSeats("acme", 5)
	wantText(t, "log", w.Log(), "a query that entitlement checks shared failed")
	wantText(t, "metrics", w.Admin("GET", "/metrics", "").Body, "paidup_shared_lookup_failures_total 1")
}

func TestAJobLeftByAClockThatWasAheadHoldsNoWorker(t *testing.T) {
	withTarget(t, func(_ *testing.T, w *world, tg *target) {
		w.Pass(0)
		for _, state := range []string{"running", "available", ""} {
			w.Buy("after "+state, apptest.Monthly, 5)
			w.Flush()
			stop := runWork(w)
			awaitThat(w, "a push", func() bool { return tg.seats("after "+state) == "[5]" })
			stop()
			if state != "" {
				storetest.Exec(w.T, w.Config.Database, `UPDATE river_job SET state = '`+state+`', finalized_at = NULL, metadata = '{}',
					scheduled_at = '2999-01-01 00:00:00', attempted_at = '2999-01-01 00:00:00' WHERE id = (SELECT max(id) FROM river_job)`)
			}
		}
	})
}
