//go:build unix

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/storetest"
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
	// Prices are listed beside a run, at a moment of their own.
	if strings.HasPrefix(call, "products") {
		a.polar.ServeHTTP(w, r)
		return
	}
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
func awaitOneRun(s *server) {
	s.t.Helper()
	var runs []reconcile.Run
	s.until("the reconciliation to end", func() bool {
		runs = get[ids.Page[reconcile.Run]](s, "/v1/reconciliations").Items
		return len(runs) > 0 && runs[0].State != store.Running
	})
	if len(runs) != 1 || runs[0].State != store.Complete {
		s.t.Errorf("want one complete reconciliation, have %+v", runs)
	}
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

func TestAKilledServersWorkResumesAtItsRestart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		wantResumed(t, newDatabase(t), func(site *site, kill func()) *server {
			kill()
			return site.serve()
		})
	})
}

func TestAKilledReplicasWorkResumesAtAnother(t *testing.T) {
	t.Parallel()
	wantResumed(t, storetest.Postgres(t), func(site *site, kill func()) *server {
		defer kill()
		return site.serve()
	})
}

// wantResumed has a server replaced in the middle of a read and of a reconciliation.
func wantResumed(t *testing.T, database string, replace func(site *site, kill func()) *server) {
	site, polar := newSite(t, database), newAccount(t, 250)
	event := subscriptionEvent(t, polar, "newcomer")
	subscription := polar.State().Subscriptions[250].ID
	if err := polar.ChangeSeats(subscription, 9, books.BillLater); err != nil {
		t.Fatal(err)
	}
	api := &tap{polar: polar, hang: []string{"subscriptions/2", "subscriptions/" + subscription}}
	site.connect(api, noRateLimit)
	victim := site.serve()
	victim.deliver(polar, []books.Event{event})
	api.awaitHanging(victim.process)
	var killed time.Time
	survivor := replace(site, func() { victim.kill(); killed = time.Now() })

	survivor.until("the page to be asked for again", func() bool {
		calls := api.seen()
		return slices.Contains(calls[slices.Index(calls, api.hang[0])+1:], api.hang[0])
	})
	resumed := time.Since(killed)
	awaitOneRun(survivor)
	survivor.awaitFinished()
	if newcomer, last := survivor.seats("newcomer"), survivor.seats("org_249"); newcomer != 9 || last != 5 {
		t.Errorf("the seats are %d and %d, want 9 and 5", newcomer, last)
	}
	calls := api.seen()
	if i := slices.Index(calls, "subscriptions/1"); slices.Contains(calls[i+1:], calls[i]) {
		t.Errorf("the survivor began again: %q", calls)
	}
	t.Logf("the work went on %.1f s after the kill", resumed.Seconds())
	// This is no measure of speed, but tells the takeover from River's own, which needs a job 45 seconds old.
	if resumed > 30*time.Second {
		t.Error("the work waited for River to find it stuck")
	}
}

// A replica that is only slow keeps the job of sending receipts. When the frozen one thaws, two
// processes have that job, and one of them is in the middle of a send.
func TestAFrozenReplicaLosesItsWorkAndMailsNothingTwice(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	site, db := newSite(t, database), storetest.Connect(t, database)
	defer db.Close()
	outside := site.sendOut()
	answer := make(chan struct{})
	outside.holdFirstMail = answer
	buy := func(s *server, subject string) {
		site.run("test-webhook", "--url", s.url(), "--subject", subject, "--order", subject, "--email", subject+"@example.com")
	}
	frozen := site.serve()
	buy(frozen, "early")
	frozen.until("the first send", func() bool { return outside.mailRequests.Load() == 1 })
	other := site.serve()
	buy(other, "late")
	other.until("the send to outlast a job with no heartbeat", func() (long bool) {
		const query = `SELECT true FROM river_job WHERE args->>'lane' = 'receipts' AND state = 'running' AND attempted_at < now() - interval '4 seconds'`
		return db.QueryRow(query).Scan(&long) == nil || outside.mailRequests.Load() > 1
	})
	if outside.mailRequests.Load() > 1 {
		t.Fatal("a replica that lives lost its job")
	}

	frozen.signal(syscall.SIGSTOP)
	other.until("the second receipt", func() bool { return len(outside.resend.Sent()) == 1 })
	frozen.signal(syscall.SIGCONT)
	close(answer)
	outside.wantAllTold(other, []life{{subject: "early"}, {subject: "late"}})
	// Resend would drop a repeat, which an SMTP server could not.
	if n := outside.mailRequests.Load(); n != 2 {
		t.Errorf("two receipts took %d sends", n)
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
