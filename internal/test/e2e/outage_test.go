//go:build unix

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// newCluster starts a PostgreSQL server that no other test uses.
func newCluster(t *testing.T) (url string, restart func()) {
	t.Helper()
	storetest.PostgresURL(t)
	if servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(servers) == 0 {
		t.Skip("install PostgreSQL's server in /usr/lib/postgresql to run this test")
	}
	// The server may run as another user, who cannot enter t.TempDir.
	folder, err := os.MkdirTemp("", "paidup-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	control := func(action string) string {
		var stderr strings.Builder
		script := exec.Command("../../../.ci/postgres", action, folder)
		script.Stderr = &stderr
		out, err := script.Output()
		if err != nil {
			t.Fatalf("%s PostgreSQL: %v\n%s", action, err, &stderr)
		}
		return strings.TrimSpace(string(out))
	}
	t.Cleanup(func() { control("stop") })
	return control("start"), func() { control("restart") }
}

func TestPostgreSQLRestartingUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	database, restart := newCluster(t)
	site, shop := newSite(t, database), newShop(t)
	shop.read = true
	site.connect(shop.polar.API, noRateLimit, "settle_after = '1s'", "reconcile_every = '0'")
	s := site.serve()

	l := shop.load(nil, s)
	s.until("background work to be under way", func() bool { return shop.polar.API.Count("/v1/subscriptions/") > 0 })
	restart()
	restarted := time.Now()
	l.awaitAccepted(s, 2*senders)
	intake := time.Since(restarted)
	lives := l.stop()
	wantAnswers(s, lives, http.StatusOK, http.StatusServiceUnavailable)
	if l.unavailable.Load() == 0 {
		t.Error("no delivery met the outage")
	}

	// This change's webhook is lost, so only background work can find it.
	subscription := subscribe(t, shop.polar, "org_42")
	events := shop.polar.Take()
	if err := shop.polar.ChangeSeats(subscription.ID, 9, books.BillLater); err != nil {
		t.Fatal(err)
	}
	s.deliver(shop.polar, events)
	s.until("a read", func() bool { return s.seats("org_42") == 9 })
	reads := time.Since(restarted)
	t.Logf("intake was back after %s, and a new event was read after %s: %+v",
		intake.Round(time.Millisecond), reads.Round(time.Millisecond), shop.wantNothingLost(s, lives))
}
