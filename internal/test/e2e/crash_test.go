//go:build unix

package e2e

import (
	"flag"
	"maps"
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
// of the kills follow an answer at once, which is when an early answer would show.
// The others come up to 5 ms later, in any part of the next commits. That answer is
// a delivery's 200, or else one that allows a spending or a holder.
//
// The sites have no API token, so no read can make up for a lost delivery.
func crash(moments *rand.Rand, shop *shop, servers ...*server) (l *load, stopSpending func() map[string][]call) {
	shop.t.Helper()
	after := 1 + moments.Int64N(60)
	delay := time.Duration(moments.Int64N(2) * moments.Int64N(int64(5*time.Millisecond)))
	victim := servers[0]
	// If this fails, the victim has ended in some other way, which wantExit reports.
	kill := func() { _ = victim.cmd.Process.Kill() }
	onDelivery, onAllowed := func(accepted int64) {
		switch {
		case accepted != after:
		case delay == 0:
			kill()
		default:
			time.AfterFunc(delay, kill)
		}
	}, func(int64) {}
	if moments.IntN(2) == 0 {
		// These come more slowly.
		onDelivery, onAllowed, after = onAllowed, onDelivery, 1+after/4
	}
	l, stopSpending = shop.load(onDelivery, servers...), shop.spend(onAllowed, servers...)
	victim.wantExit(-1)
	return l, stopSpending
}

func TestACrashLosesNoAcceptedDelivery(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		site, shop, moments := newSite(t, database).meter(), newShop(t), rand.New(rand.NewPCG(*crashSeed, 0))
		outside := site.sendOut()
		var all []life
		var calls callTotals
		allTeams := map[string][]call{}
		s := site.serve()
		for range *crashes {
			l, stopSpending := crash(moments, shop, s)
			lives, teams := l.stop(), stopSpending()
			wantAnswers(s, lives, http.StatusOK, noAnswer)
			// A receipt that was cut off is left alone for a minute, in case its sender lives.
			storetest.Exec(t, database, `UPDATE receipts SET next_at = created_at WHERE state = 'sending'`)
			s = site.serve()
			// Once the victim's work is taken up, the next kill finds some under way too.
			s.awaitPushes()
			shop.wantNothingLost(s, lives)
			calls.wantCountedOnce(s, teams)
			maps.Copy(allTeams, teams)
			all = append(all, lives...)
		}
		// A later crash must not have undone what survived an earlier one.
		for team, calls := range allTeams {
			wantCounted(s, team, calls)
		}
		t.Logf("%d kills with seed %d: %+v, %+v, receipts:%d", *crashes, *crashSeed, shop.wantNothingLost(s, all), calls, outside.wantAllTold(s, all))
	})
}

func TestACrashOfOneReplicaLosesNothingAndTheOtherKeepsServing(t *testing.T) {
	t.Parallel()
	site, shop, moments := newSite(t, storetest.Postgres(t)).meter(), newShop(t), rand.New(rand.NewPCG(*crashSeed, 1))
	var all []life
	var calls callTotals
	survivor := site.serve()
	for range *crashes {
		victim := survivor
		survivor = site.serve()
		l, stopSpending := crash(moments, shop, victim, survivor)
		l.awaitAccepted(survivor, 2*senders)
		teams := stopSpending()
		lives := l.stop()
		wantAnswers(victim, lives, http.StatusOK, noAnswer)
		wantAnswers(survivor, lives, http.StatusOK)
		shop.wantNothingLost(survivor, lives)
		calls.wantCountedOnce(survivor, teams)
		all = append(all, lives...)
	}
	t.Logf("%d kills with seed %d: %+v, %+v", *crashes, *crashSeed, shop.wantNothingLost(survivor, all), calls)
}
