package scenario

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// unheardOf gives Polar n subscribers, team-0 and on, of whom Paidup knows nothing.
func unheardOf(w *world, n int) {
	w.Polar.DisableEndpoint()
	for i := range n {
		w.Buy("team-"+strconv.Itoa(i), apptest.Monthly, 10)
	}
	w.Polar.EnableEndpoint()
	w.Clock.Advance(time.Hour)
}

func tallies(run reconcile.Run) string { return fmt.Sprint(run.Listings) }

func runs(w *world) []reconcile.Run {
	return apptest.Get[ids.Page[reconcile.Run]](w, "/v1/reconciliations").Items
}

func TestOneReconciliationFindsAllThatADisabledEndpointMissed(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		leaver, refunded := subscribed(w, "leaver"), w.Buy("refunded", apptest.Lifetime, 5)
		w.Flush()
		want(t, "first run", w.Reconcile("").State, "complete")
		w.WantAlerts()

		w.Polar.DisableEndpoint()
		w.Buy("newcomer", apptest.Monthly, 20)
		w.Must(w.Polar.Act(books.Revoke, leaver))
		w.Must(w.Polar.Act(books.Refund, refunded))
		w.Pass(day)
		run := w.Reconcile("")
		want(t, "state", run.State, "complete")
		want(t, "tallies", tallies(run), "[{dispute 0 0 0 0} {subscription 2 2 1 1} {order 3 3 1 1}]")
		want(t, "changes", run.Changes, 3)
		want(t, "first loss", run.Findings[2], reconcile.Finding{
			Kind: "subscription", ProviderID: leaver, Subject: "leaver", Was: "active", Status: "ended", Changed: "end was not set, is 2026-11-02 10:02 UTC",
		})
		w.WantSeats("newcomer", 20)
		w.WantSeats("leaver", 0)
		w.WantSeats("refunded", 0)
		open := w.WantAlerts("endpoint_disabled", "missing_webhooks")

		w.Polar.EnableEndpoint()
		w.Dismiss(open[1])
		want(t, "changes of the next run", w.Reconcile("").Changes, 0)
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestAnImportUsesListsAndRaisesNoAlertsAboutThePast(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 2000)
		w.Must(w.Polar.Act(books.Refund, w.Polar.State().Payments[0].ID))
		w.Pass(time.Hour)
		run := w.Reconcile("")
		want(t, "state", run.State, "complete")
		want(t, "import", run.Import, true)
		want(t, "changes", run.Changes, 2000)
		w.WantSeats("team-0", 10)
		w.WantSeats("team-1999", 10)
		w.Pass(day)
		want(t, "calls", w.API.Count("/"), 1+20+20+1)
		w.WantAlerts()
	}, apptest.WithToken)
}

// chargeBack opens a dispute, and closes it unless the outcome is empty.
func chargeBack(w *world, order string, outcome books.Verb) {
	w.Must(w.Polar.Act(books.OpenDispute, order))
	if outcome != "" {
		w.Must(w.Polar.Act(outcome, order))
	}
}

func TestALostChargebackEndsAccessForGood(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		chargeBack(w, w.Buy("lost", apptest.Lifetime, 5), books.LoseDispute)
		chargeBack(w, w.Buy("won", apptest.Lifetime, 5), books.WinDispute)
		chargeBack(w, w.Buy("open", apptest.Lifetime, 5), "")
		paid := w.Polar.Take()
		w.Deliver(paid...)
		chargeBack(w, w.Buy("imported", apptest.Lifetime, 5), books.LoseDispute)
		for range 2 {
			w.Pass(time.Hour)
			w.Reconcile("")
		}
		for _, e := range paid {
			w.Deliver(raw(e.Type, string(e.Body)))
		}
		w.Settle()
		wantSeatHistory(w, "lost", 5, 0)
		wantSeatHistory(w, "won", 5)
		wantSeatHistory(w, "open", 5)
		wantSeatHistory(w, "imported", 0)
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestADryRunReportsAndChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 150)
		dry := w.Reconcile(`{"dry_run":true}`)
		want(t, "version after the dry run", w.Entitlements("team-0").Version, 0)
		want(t, "subject of the first finding", dry.Findings[0].Subject, "team-0")
		w.WantAlerts()

		wet := w.Reconcile("")
		want(t, "the real run is still the import", wet.Import, true)
		want(t, "tallies", tallies(dry), tallies(wet))
		want(t, "changes", dry.Changes, wet.Changes)
	}, apptest.WithToken)
}

func TestOneSubjectCanBeReconciledAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 3)
		_, err := w.Polar.Sell(books.Sale{Items: books.Yearly.Times(25), Metadata: books.Metadata{"account": "team-1"}})
		w.Must(err)
		chargeBack(w, w.Buy("team-1", apptest.Lifetime, 99), books.LoseDispute)

		run := w.Reconcile(`{"subject":"team-1"}`)
		want(t, "state and tallies", string(run.State)+tallies(run), "complete[{dispute 1 1 1 0} {subscription 2 2 2 0} {order 3 3 3 0}]")
		wantSeatHistory(w, "team-1", 10, 25)
		w.WantSeats("team-1", 25)
		want(t, "purchases", len(w.Subject("team-1").Purchases), 3)
		w.WantSeats("team-0", 0)
		want(t, "an empty subject", w.Admin("POST", "/v1/reconciliations", `{"subject":""}`).Field("code"), "invalid_subject")
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.SubjectMetadataKey = "account" }))
}

func TestAPageOvertakenByAWebhookDoesNotUndoIt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		id := subscribed(w, "acme")
		spoilPage(w, "1", func(rw http.ResponseWriter, body string) {
			if err := w.Polar.ChangeSeats(id, 60, books.BillLater); err != nil {
				t.Error(err)
			}
			w.Flush()
			fmt.Fprint(rw, body)
		})
		w.Reconcile("")
		w.Settle()
		wantSeatHistory(w, "acme", 10, 60)
		w.WantFinished()
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestAWebhookThatIsStillOnItsWayIsNotMissing(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w.Reconcile("")
		w.Buy("acme", apptest.Monthly, 10)
		w.Reconcile("")
		w.WantSeats("acme", 10)
		w.WantAlerts()
	}, apptest.WithToken)
}

func TestARunLeavesRoomForFreshReadsAndSurvivesARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 250)
		w.Admin("POST", "/v1/reconciliations", "")
		w.Pass(0)
		want(t, "calls of the run before it waits", w.API.Count("/"), 2)

		w = w.Replica()
		w.Buy("fresh", apptest.Monthly, 10)
		w.Flush()
		w.Pass(2 * time.Second)
		w.WantFinished()

		run := w.Reconcile("")
		want(t, "the run", run.ID+" "+string(run.State), "rec_1 complete")
		want(t, "calls", w.API.Count("/"), 1+3+3+1+1)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.APIRequestsPerMinute = 20 }))
}

func TestARunThatPausedForLongBeginsAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		unheardOf(w, 1)
		w.Admin("POST", "/v1/reconciliations", "")
		w.Pass(0)
		w.WantSeats("team-0", 10)
		want(t, "state before the outage", runs(w)[0].State, "running")

		w.Must(w.Polar.Act(books.Revoke, w.Polar.State().Subscriptions[0].ID))
		w.Clock.Advance(2 * day)
		run := w.Replica().Reconcile("")
		want(t, "the run", run.ID+" "+string(run.State), "rec_1 complete")
		w.WantSeats("team-0", 0)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.APIRequestsPerMinute = 20 }))
}

func TestALossFromBeforeALongPauseHoldsNoNewerOneBack(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		order := bought(w)
		w.Pass(time.Hour)
		w.Polar.DisableEndpoint()
		w.Must(w.Polar.Act(books.OpenDispute, order))
		w.Admin("POST", "/v1/reconciliations", "")
		w.Pass(0)
		want(t, "state before the outage", runs(w)[0].State, "running")

		w.Must(w.Polar.Act(books.LoseDispute, order))
		w.Clock.Advance(2 * day)
		want(t, "changes by the run itself", w.Replica().Reconcile("").Changes, 1)
		w.WantSeats("acme", 0)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.APIRequestsPerMinute = 20 }))
}

func TestOnlyWhatPrecedesTheFirstRunIsHistory(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		refundedSubscriber := func() {
			unheardOf(w, 1)
			w.Must(w.Polar.Act(books.Refund, w.Polar.State().Payments[len(w.Polar.State().Payments)-1].ID))
			w.Pass(time.Hour)
		}
		refundedSubscriber()
		w.API.FailAll(401)
		w.Reconcile("")
		w.API.Heal()
		w.Polar.Deny(polarfake.ReadDisputes)
		w.Reconcile("")
		w.WantAlerts("token_refused", "reconciliation_incomplete")

		refundedSubscriber()
		w.Reconcile("")
		w.WantAlerts("token_refused", "reconciliation_incomplete", "missing_webhooks", "refunded_payment", "paying_twice")
	}, apptest.WithToken)
}

func TestScheduledRunsHappenOnceAndFailedOnesSooner(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		other := w.Replica()
		pass := func(d time.Duration, wantRuns int) {
			t.Helper()
			w.Pass(d)
			other.Pass(0)
			want(t, "runs", len(runs(w)), wantRuns)
		}
		pass(0, 1)
		pass(6*time.Hour-time.Second, 1)
		w.API.FailAll(401)
		pass(time.Second, 2)
		pass(5*time.Minute, 3)
		pass(5*time.Minute, 3)
		w.API.Heal()
		pass(5*time.Minute, 4)
		pass(time.Hour, 4)
		w.Replica()
		pass(0, 5)
	}, apptest.WithToken, apptest.Connection(func(c *config.Connection) { c.ReconcileEvery = nil }))
}

func TestReconcilingNeedsAToken(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		want(t, "code", w.Admin("POST", "/v1/reconciliations", "").Field("code"), "no_api_token")
		want(t, "code", w.Admin("POST", "/v1/reconciliations", `{"connection":"x"}`).Field("code"), "unknown_connection")
		want(t, "code", w.Admin("POST", "/v1/reconciliations", `{"dryrun":true}`).Field("code"), "invalid_request")
		want(t, "code", w.Admin("GET", "/v1/reconciliations/rec_9", "").Field("code"), "unknown_reconciliation")
	})
}
