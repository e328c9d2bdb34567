package scenario

import (
	"errors"
	"fmt"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func withMonthlyIDs(ids ...string) apptest.Option {
	return func(w *world) { w.Config.Plans["team"].Products["polar"]["monthly"] = ids }
}

func withFreeProjects(n int64) apptest.Option {
	return func(w *world) { w.Config.Plans["free"].Features["projects"] = config.Limit(n) }
}

func projects(w *world, subject string) int64 {
	return *w.Entitlements(subject).Features["projects"].Limit
}

func TestACatalogEditReachesStoredPurchases(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		for _, b := range []buyer{"asked", "unasked"} {
			w.Deliver(b.subscription("subscription.active", "s", t1, fields{"product_id": apptest.Unmapped}))
		}
		w.Deliver(buyer("untouched").order("order.paid", t1, nil))
		w.WantSeats("asked", 0)

		edited := w.Replica(withMonthlyIDs(apptest.Monthly, apptest.Unmapped), withFreeProjects(5))
		w.WantSeats("asked", 10)
		want(t, "projects of a subject never seen", projects(w, "stranger"), 5)
		wantSeatHistory(w, "unasked", 0)
		edited.Pass(0)
		wantSeatHistory(w, "asked", 0, 10)
		wantSeatHistory(w, "unasked", 0, 10)
		wantSeatHistory(w, "untouched", 25)

		changes, err := w.App.DB.Changes(t.Context(), "unasked")
		w.Must(err)
		want(t, "revision of the change", changes[1].Revision, 2)
		want(t, "source of the change", changes[1].Source, "catalog")
	})
}

func TestOnlyAServerPublishesAndOnlyWhatIsNew(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		command, err := w.TryReplica(app.Options{}, withFreeProjects(99))
		w.Must(err)
		want(t, "projects", projects(command, "stranger"), 3)
		newest, err := w.Replica().App.DB.NewestRevision(t.Context())
		w.Must(err)
		want(t, "revision after a plain restart", newest, 1)
	})
}

func TestAReplicaWithTheOldCatalogGivesTheNewPlan(t *testing.T) {
	onBoth(t, func(_ *testing.T, old *world) {
		old.WantSeats("acme", 0)
		old.Replica(withMonthlyIDs("new-product", apptest.Monthly))
		old.Deliver(buyer("acme").subscription("subscription.active", "s", t1, fields{"product_id": "new-product"}))
		wantSeatHistory(old, "acme", 10)
	})
}

func TestAStartThatWouldTakeAccessAwayStops(t *testing.T) {
	live := apptest.Connection(func(c *config.Connection) { c.Mode = "live" })
	dropped := func(w *world) {
		delete(w.Config.Connections, "polar")
		for _, plan := range w.Config.Plans {
			delete(plan.Products, "polar")
		}
	}
	renamedAndLive := func(w *world) {
		live(w)
		w.Config.Connections["production"] = w.Config.Connections["polar"]
		dropped(w)
	}
	onBoth(t, func(t *testing.T, w *world) {
		w.Deliver(
			buyer("payer").subscription("subscription.active", "s", t1, nil),
			buyer("leaver").subscription("subscription.revoked", "s", t1, ended(t1)),
		)
		for _, tt := range []struct {
			edit       apptest.Option
			cause      string
			acceptable bool
		}{
			{withMonthlyIDs("team-monhtly"), `product "team-monthly"`, true},
			{dropped, "[connections.polar]", true},
			{live, "new database", false},
			{renamedAndLive, "new database", false},
		} {
			_, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: !tt.acceptable}, tt.edit)
			if err == nil {
				t.Fatalf("the start went through; want %q", tt.cause)
			}
			wantText(t, "the refusal", err.Error(), tt.cause, "1 purchase:", `subject "payer"`)
			want(t, "a flag would accept it", errors.Is(err, ledger.ErrAccessLoss), tt.acceptable)
		}
		wantSeatHistory(w, "payer", 10)

		accepted, err := w.TryReplica(app.Options{Publish: true, AcceptAccessLoss: true}, dropped)
		w.Must(err)
		accepted.WantSeats("payer", 0)
	})
}

func TestAFailedSandboxEventCannotBeRepairedIntoLiveAccess(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		storetest.Break(t, w.Config.Database, "objects", "true")
		w.Deliver(buyer("tester").order("order.paid", t1, nil))
		_, err := w.TryReplica(app.Options{Publish: true}, apptest.Connection(func(c *config.Connection) { c.Mode = "live" }))
		wantText(t, "the refusal", fmt.Sprint(err), "new database")
	})
}

func TestAnEditThatCostsNobodyAnythingStarts(t *testing.T) {
	onBoth(t, func(_ *testing.T, w *world) {
		w = w.Replica(apptest.Connection(func(c *config.Connection) { c.Mode = "live" }))
		w.Deliver(buyer("leaver").subscription("subscription.revoked", "s", t1, ended(t1)))
		w.Replica(withMonthlyIDs("another-product")).WantSeats("leaver", 0)
	})
}
