package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/releasetest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var tiny = options{Rounds: 1, Duration: 20 * time.Millisecond, Soak: 20 * time.Millisecond, Purchases: 10, Subjects: 10, Large: 20, Events: 2, PeerPool: 2}

func needPeer(t *testing.T) {
	t.Helper()
	if storetest.PostgresURL(t); !peerIsInstalled() {
		t.Skip("install Node 20, and run npm ci in internal/test/bench/peer")
	}
}

// One build serves all of these. None of them asserts a time.
func TestSmoke(t *testing.T) {
	opts := tiny
	opts.Profiles = t.TempDir()
	built := newRun(t, opts, t.Output())
	// This release stands in for the first, which would take a build of its own.
	built.must(os.Symlink("paidup", filepath.Join(built.binaries, releasetest.First)))
	sub := func(name string, test func(*testing.T, *run)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, built.within(t)) })
	}

	for _, row := range rows {
		for _, e := range engines {
			// The other rows do the same on both.
			if e.isPostgres() && row.name != "deliveries" && row.name != "large" && row.name != "growth" && row.name != "upgrade" {
				continue
			}
			sub(row.name+" on "+e.name, func(t *testing.T, r *run) {
				if row.name == "deliveries" && e.isPostgres() {
					needPeer(t)
				}
				if row.name == "inspect" {
					// A second round meets what the first has left.
					r.Rounds = 2
				}
				row.measure(r, e)
			})
		}
	}
	sub("a profile is written", func(t *testing.T, r *run) {
		r.profile(r.startPaidup("Paidup", storetest.SQLite(t), ""), "Idle, 1")()
		if file, err := os.Stat(filepath.Join(r.Profiles, "idle-1.pprof")); err != nil || file.Size() == 0 {
			t.Errorf("no profile: %v", err)
		}
	})
	sub("a clone without the first release says so", func(t *testing.T, r *run) {
		var said strings.Builder
		r.out = &said
		if r.buildCommit("0000000") != "" || !strings.Contains(said.String(), "git fetch --unshallow") {
			t.Errorf("it said %q", &said)
		}
	})
	sub("a kept database is built again only when stale", testKeeping)
	sub("the checks of Paidup can fail", testPaidupChecks)
	sub("the check of the floor can fail", func(t *testing.T, r *run) {
		wantLossNoticed(t, r, r.startFloor("floor", storetest.SQLite(t)), `DELETE FROM bodies WHERE id = 1`, "2 bodies are stored, want 3")
	})
	sub("the checks of the peer can fail", func(t *testing.T, r *run) {
		needPeer(t)
		peer := r.startPeer()
		wantForgeryRefused(t, peer, "answered 400: No signatures found")
		wantLossNoticed(t, r, peer, `DELETE FROM stripe.invoices`, "0 of 1 rows in stripe.invoices")
		wantLossNoticed(t, r, peer, `UPDATE stripe.subscription_items SET quantity = quantity - 1`, "0 of 1 rows in stripe.subscription_items")
	})
}

func testPaidupChecks(t *testing.T, r *run) {
	paidup := r.startPaidup("Paidup", storetest.SQLite(t), "")
	wantForgeryRefused(t, paidup, "answered 401")
	wantLossNoticed(t, r, paidup, `DELETE FROM objects WHERE kind = 'order'`, "0 of 1 rows in objects")
	wantLossNoticed(t, r, paidup, `DELETE FROM events WHERE type = 'invoice.paid'`, "2 of 3 rows in events")

	_, err := reads(1, patience, func() string { return "nobody" }).run(paidup.address)
	wantError(t, err, "is unknown")

	// The update is withheld, and nothing is read or pushed.
	deliveries, o := newDeliveries(3), r.startOutside()
	r.apply(sending(deliveries[:2], 1, patience), paidup)
	wantError(t, paidup.wantSeats(effectsOf(deliveries).seats), "seats, want")
	wantError(t, o.check(deliveries), "never read")
	o.reads[deliveries[0].purchase.path()]++
	wantError(t, o.check(deliveries), "the target has 0 seats")
}

// wantLossNoticed has a server acknowledge one purchase's events, and then lose something.
func wantLossNoticed(t *testing.T, r *run, s *server, loss, want string) {
	t.Helper()
	_, check := r.deliver(newDeliveries(3), 1, patience)(s)
	_, err := s.db.Exec(loss)
	r.must(err)
	wantError(t, check(), want)
}

func wantForgeryRefused(t *testing.T, s *server, want string) {
	t.Helper()
	forged := newPurchase().next(created)
	forged.request = bytes.Replace(forged.request, []byte(`"active"`), []byte(`"paused"`), 1)
	_, err := sending([]delivery{forged}, 1, patience).run(s.address)
	wantError(t, err, want)
}

func testKeeping(t *testing.T, r *run) {
	var said strings.Builder
	r.Keep, r.out = t.TempDir(), &said
	wantBuilds := func(want int) {
		t.Helper()
		r.kept(engines[0], newStock(2))
		if got := strings.Count(said.String(), "Stored"); got != want {
			t.Fatalf("built %d times, want %d", got, want)
		}
	}
	wantBuilds(1)
	wantBuilds(1)
	r.must(os.WriteFile(filepath.Join(r.Keep, "sqlite_2_2.stamp"), []byte("other migrations"), 0o600))
	wantBuilds(2)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
