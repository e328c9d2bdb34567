//go:build unix

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ids"
	"github.com/paidup-dev/paidup/internal/inbox"
	"github.com/paidup-dev/paidup/internal/provider/polar/polarfake"
	"github.com/paidup-dev/paidup/internal/reconcile"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/store/storetest"
)

// tap stands before the fake's API and notes each call, as "subscriptions/2" for
// a page or "subscriptions/ID" for a read.
type tap struct {
	polar http.Handler

	mu    sync.Mutex
	calls []string
	// hang holds the calls that, the first time, get no answer.
	hang []string
}

func (a *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := strings.TrimPrefix(r.URL.Path, "/v1/") + r.URL.Query().Get("page")
	a.mu.Lock()
	hangs := slices.Contains(a.hang, call) && !slices.Contains(a.calls, call)
	a.calls = append(a.calls, call)
	a.mu.Unlock()
	if hangs {
		<-r.Context().Done()
		return
	}
	a.polar.ServeHTTP(w, r)
}

func (a *tap) seen() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls)
}

func (a *tap) awaitHanging(p *process) {
	p.t.Helper()
	p.until("the calls that hang", func() bool {
		calls := a.seen()
		return !slices.ContainsFunc(a.hang, func(call string) bool { return !slices.Contains(calls, call) })
	})
}

// wantCalls checks that each page of a run over 250 subscribers was asked for
// once, and that there were these calls besides.
func (a *tap) wantCalls(t *testing.T, besides ...string) {
	t.Helper()
	want := append([]string{
		"disputes/1", "subscriptions/1", "subscriptions/2", "subscriptions/3",
		"orders/1", "orders/2", "orders/3", "webhooks/endpoints1",
	}, besides...)
	calls := a.seen()
	if !slices.Equal(slices.Sorted(slices.Values(calls)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the calls were %q, want %q", calls, want)
	}
}

// awaitOneRun waits for a reconciliation, which must be complete and the only one.
func awaitOneRun(s *server) reconcile.Run {
	s.t.Helper()
	var runs []reconcile.Run
	s.until("the reconciliation to end", func() bool {
		runs = get[ids.Page[reconcile.Run]](s, "/v1/reconciliations").Items
		return len(runs) > 0 && runs[0].State != store.Running
	})
	if len(runs) != 1 || runs[0].State != store.Complete {
		s.t.Errorf("want one complete reconciliation, have %+v", runs)
	}
	return runs[0]
}

func TestReplicasThatStartTogetherReconcileOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		site, api := newSite(t, newDatabase(t)), &tap{polar: newAccount(t, 250)}
		site.connect(api, noRateLimit)
		var replicas []*server
		for _, p := range []*process{site.start("serve"), site.start("serve"), site.start("serve"), site.start("serve")} {
			replicas = append(replicas, site.listening(p))
		}
		for _, s := range replicas {
			awaitOneRun(s)
			if seats := s.seats("org_249"); seats != 5 {
				t.Errorf("the last subscriber has %d seats, want 5", seats)
			}
		}
		api.wantCalls(t)
	})
}

// The victim is the first to start, so the survivor must also take over as the
// job queue's leader before it can free the victim's work.
func TestAKilledReplicasWorkResumesWithinTwoMinutes(t *testing.T) {
	if testing.Short() {
		t.Skip("this test waits for about a minute")
	}
	site, polar := newSite(t, storetest.Postgres(t)), newAccount(t, 250)
	event := subscriptionEvent(t, polar, "newcomer")
	subscription := polar.Subscriptions()[250].ID
	if err := polar.ChangeSeats(subscription, 9, polarfake.Prorate); err != nil {
		t.Fatal(err)
	}
	api := &tap{polar: polar, hang: []string{"subscriptions/2", "subscriptions/" + subscription}}
	site.connect(api, noRateLimit)
	victim := site.serve()
	victim.deliver(polar, []polarfake.Event{event})
	api.awaitHanging(victim.process)
	survivor := site.serve()
	victim.kill()
	killed := time.Now()

	// Only now, so that the wait runs alongside all the other tests.
	t.Parallel()
	run := awaitOneRun(survivor)
	survivor.awaitFinished()
	if newcomer, last := survivor.seats("newcomer"), survivor.seats("org_249"); newcomer != 9 || last != 5 {
		t.Errorf("the seats are %d and %d, want 9 and 5", newcomer, last)
	}
	calls := api.seen()
	if i := slices.Index(calls, "subscriptions/1"); slices.Contains(calls[i+1:], calls[i]) {
		t.Errorf("the survivor began again: %q", calls)
	}
	reconciled, read := run.FinishedAt.Sub(killed), get[inbox.Event](survivor, "/v1/events/"+event.ID).ProcessedAt.Sub(killed)
	t.Logf("the survivor finished the reconciliation %.1f s after the kill, and the event %.1f s", reconciled.Seconds(), read.Seconds())
	if max(reconciled, read) > 2*time.Minute {
		t.Error("that is over two minutes")
	}
}

func TestAKilledReconcileResumesFromItsPage(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		site, api := newSite(t, newDatabase(t)), &tap{polar: newAccount(t, 250), hang: []string{"subscriptions/3"}}
		site.connect(api, noRateLimit)
		first := site.start("reconcile")
		api.awaitHanging(first)
		first.kill()
		wantText(t, site.run("entitlements", "org_199"), "team")
		wantText(t, site.run("entitlements", "org_200"), "free")

		second := site.start("reconcile", "--json")
		run := decode[ids.Page[reconcile.Run]](t, second.wantExit(0)).Items[0]
		wantText(t, second.stderr.String(), "resuming "+run.ID)
		if subscriptions := run.Listings[1]; subscriptions.Seen != 250 || subscriptions.New != 250 || run.Changes != 250 {
			t.Errorf("the report does not cover both halves once: %+v", run)
		}
		wantText(t, site.run("entitlements", "org_249"), "team")
		api.wantCalls(t, "subscriptions/3")
	})
}
