package e2e

import (
	"net/http"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// limitFiles makes the kernel refuse a process's writes beyond a size, as on a
// full disk, until lift is called.
func limitFiles(p *process, bytes int64) (lift func()) {
	p.t.Helper()
	prlimit := func(set, get *unix.Rlimit) {
		if err := unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, set, get); err != nil {
			p.t.Fatal(err)
		}
	}
	var usual unix.Rlimit
	prlimit(nil, &usual)
	prlimit(&unix.Rlimit{Cur: uint64(bytes), Max: usual.Max}, nil)
	return func() { prlimit(&usual, nil) }
}

func TestAFullDiskGives503AndNeedsNoRestart(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	site, shop := newSite(t, database), newShop(t)
	s := site.serve()
	s.deliver(shop.polar, []books.Event{subscriptionEvent(t, shop.polar, "org_42")})
	log, err := os.Stat(database + "-wal")
	if err != nil {
		t.Fatal(err)
	}

	// The room runs out in the middle of some commit.
	lift := limitFiles(s.process, log.Size()+500_000)
	l := shop.load(nil, s)
	s.until("the disk to be full", func() bool { return l.unavailable.Load() > 5*senders })
	if seats := s.seats("org_42"); seats != 5 {
		t.Errorf("on a full disk org_42 has %d seats, want 5", seats)
	}
	lift()
	l.awaitAccepted(s, 5*senders)
	lives := l.stop()
	wantAnswers(s, lives, http.StatusOK, http.StatusServiceUnavailable)
	t.Logf("%+v", shop.wantNothingLost(s, lives))

	// What the failed commits left in the files must not hide the later ones.
	s.kill()
	shop.wantNothingLost(site.serve(), lives)
}
