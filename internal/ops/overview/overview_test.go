package overview_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func look(w *apptest.World) overview.Overview {
	return apptest.Get[overview.Overview](w, "/v1/overview")
}

func paidOrder(w *apptest.World, subject string) books.Event {
	w.Buy(subject, apptest.Lifetime, 1)
	events := w.Polar.Take()
	return events[slices.IndexFunc(events, func(e books.Event) bool { return e.Type == "order.paid" })]
}

func postUnsigned(w *apptest.World) { w.Do(w.Request("", http.MethodPost, "/webhooks/polar", "{}")) }

func TestDeliveriesOfAllReplicasAreCountedByOutcome(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		w := apptest.New(t, database)
		other := w.Replica()
		order := paidOrder(w, "acme")
		w.Deliver(order, order)
		other.Deliver(order)
		postUnsigned(other)
		other.Pass(apptest.Day)

		// What could not be stored is counted once the database takes writes again.
		mendEvents, mendCounts := storetest.Break(t, database, "events", "true"), storetest.Break(t, database, "deliveries", "true")
		apptest.Want(t, "status", w.Post(paidOrder(w, "late")).Status, http.StatusServiceUnavailable)
		w.Pass(0)
		mendEvents()
		mendCounts()

		o := look(w)
		first := overview.Period{Start: apptest.Start, Processed: 1, Duplicate: 2, Unverified: 1}
		apptest.Want(t, "the first hour", o.Hours[23], first)
		apptest.Want(t, "this hour", o.Hours[47], overview.Period{Start: apptest.Start.Add(apptest.Day), Unavailable: 1})
		first.Start = apptest.Start.Truncate(apptest.Day)
		apptest.Want(t, "yesterday", o.Days[28], first)

		w.Pass(40 * apptest.Day)
		o = look(w)
		apptest.Want(t, "recent deliveries", slices.ContainsFunc(o.Days, func(p overview.Period) bool { return p.Total() > 0 }), false)
		apptest.Want(t, "last delivery", o.Connections[0].LastDeliveryAt, apptest.Start)
	})
}

func TestAllIsWellWithNoAlert(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t), apptest.WithToken)
		apptest.Want(t, "well at first", look(w).Well, true)
		postUnsigned(w)
		o := look(w)
		apptest.Want(t, "well after a probe", o.Well, true)
		apptest.Want(t, "turning away", o.Connections[0].TurningAway, "unverified")

		w.Pass(time.Second)
		w.Deliver(paidOrder(w, "acme"))
		run := w.Reconcile("")
		o = look(w)
		apptest.Want(t, "turning away after a good delivery", o.Connections[0].TurningAway, "")
		apptest.Want(t, "last reconciliation", o.Connections[0].LastReconciliation.ID, run.ID)

		w.Deliver(paidOrder(w, ""))
		o = look(w)
		apptest.Want(t, "well with an alert", o.Well, false)
		apptest.Want(t, "alerts", o.OpenAlerts, 1)
		apptest.Want(t, "an app key", w.Do(w.Request(apptest.AppKey, http.MethodGet, "/v1/overview", "")).Status, http.StatusForbidden)
	})
}

func TestADeliveryThatWasNotStoredRaisesAnAlertUntilOneIs(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		w := apptest.New(t, database)
		order := paidOrder(w, "acme")
		mendEvents, mendAlerts := storetest.Break(t, database, "events", "true"), storetest.Break(t, database, "alerts", "true")
		apptest.Want(t, "status", w.Post(order).Status, http.StatusServiceUnavailable)
		w.Pass(time.Minute)
		mendEvents()
		mendAlerts()
		w.Pass(time.Minute)
		w.WantAlerts("not_stored")

		w.Deliver(order)
		apptest.Want(t, "well", look(w).Well, true)
	})
}

func TestSubjectsAreCountedForEachPlanThatTheyHold(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t))
		w.Buy("one", apptest.Monthly, 2)
		w.Buy("both", apptest.Monthly, 5)
		w.Buy("both", apptest.Solo, 0)
		w.Flush()
		o := look(w)
		if len(o.Recent) != 2 || o.Recent[0].Subject != "both" || len(o.Recent[0].Plans) != 2 {
			t.Errorf("the recent changes are %+v, want each subject's last", o.Recent)
		}
		want := []overview.PlanCount{{Plan: "team", Subjects: 2}, {Plan: "solo", Subjects: 1}, {Plan: "free", Default: true}}
		if o.Subjects != 2 || !slices.Equal(o.Plans, want) {
			t.Errorf("%d subjects hold %+v, want 2 and %+v", o.Subjects, o.Plans, want)
		}
	})
}

func TestALargeDatabaseIsCountedInTheBackground(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.New(t, newDatabase(t))
		counts := overview.PlanCounts{DB: w.App.DB, LiveUpTo: 1}
		check := func(when string, wantDue bool, wantSubjects int64) {
			t.Helper()
			due, err := counts.Due(t.Context())
			w.Must(err)
			if apptest.Want(t, "due "+when, due, wantDue); due {
				w.Must(counts.Step(t.Context()))
			}
			var read store.PlanCounts
			read, err = counts.Read(t.Context())
			w.Must(err)
			apptest.Want(t, "subjects "+when, read.Plans["team"], wantSubjects)
		}
		w.Deliver(paidOrder(w, "a"))
		check("while small", true, 1)
		w.Deliver(paidOrder(w, "b"))
		w.Clock.Advance(time.Minute)
		check("once large", true, 2)
		w.Deliver(paidOrder(w, "c"))
		check("soon after", false, 2)
		w.Clock.Advance(5 * time.Minute)
		check("later", true, 3)
		w.Pass(time.Hour)
		check("with no change", false, 3)
	})
}
