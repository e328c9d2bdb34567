//go:build unix

package e2e

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var (
	crashes   = flag.Int("crashes", 8, "how often each crash test kills Paidup")
	crashSeed = flag.Uint64("crash-seed", 1, "decides the moments of the kills")
)

// crash puts servers under load, and kills the first at a seeded moment. Half
// of the kills follow some delivery's 200 at once, which is when an early answer
// would show. The others come up to 5 ms later, in any part of the next commits.
//
// The sites have no API token, so no read can make up for a lost delivery.
func crash(moments *rand.Rand, shop *shop, servers ...*server) *load {
	shop.t.Helper()
	after := 1 + moments.Int64N(60)
	delay := time.Duration(moments.Int64N(2) * moments.Int64N(int64(5*time.Millisecond)))
	victim := servers[0]
	// If this fails, the victim has ended in some other way, which wantExit reports.
	kill := func() { _ = victim.cmd.Process.Kill() }
	l := shop.load(func(accepted int64) {
		switch {
		case accepted != after:
		case delay == 0:
			kill()
		default:
			time.AfterFunc(delay, kill)
		}
	}, servers...)
	victim.wantExit(-1)
	return l
}

func TestACrashLosesNoAcceptedDelivery(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		site, shop, moments := newSite(t, database), newShop(t), rand.New(rand.NewPCG(*crashSeed, 0))
		outside := site.sendOut()
		var all []life
		s := site.serve()
		for range *crashes {
			lives := crash(moments, shop, s).stop()
			wantAnswers(s, lives, http.StatusOK, noAnswer)
			// A receipt that was cut off is left alone for a minute, in case its sender lives.
			storetest.Exec(t, database, `UPDATE receipts SET next_at = created_at WHERE state = 'sending'`)
			s = site.serve()
			// Once the victim's work is taken up, the next kill finds some under way too.
			s.awaitPushes()
			shop.wantNothingLost(s, lives)
			all = append(all, lives...)
		}
		// A later crash must not have undone what survived an earlier one.
		t.Logf("%d kills with seed %d: %+v, receipts:%d", *crashes, *crashSeed, shop.wantNothingLost(s, all), outside.wantAllTold(s, all))
	})
}

func TestACrashOfOneReplicaLosesNothingAndTheOtherKeepsServing(t *testing.T) {
	t.Parallel()
	site, shop, moments := newSite(t, storetest.Postgres(t)), newShop(t), rand.New(rand.NewPCG(*crashSeed, 1))
	var all []life
	survivor := site.serve()
	for range *crashes {
		victim := survivor
		survivor = site.serve()
		l := crash(moments, shop, victim, survivor)
		l.awaitAccepted(survivor, 2*senders)
		lives := l.stop()
		wantAnswers(victim, lives, http.StatusOK, noAnswer)
		wantAnswers(survivor, lives, http.StatusOK)
		shop.wantNothingLost(survivor, lives)
		all = append(all, lives...)
	}
	t.Logf("%d kills with seed %d: %+v", *crashes, *crashSeed, shop.wantNothingLost(survivor, all))
}
