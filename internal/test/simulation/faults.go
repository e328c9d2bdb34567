package simulation

import (
	"time"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// breakDatabase has the database refuse new rows in one table. With "events" a
// delivery cannot be stored; with the others it is stored and cannot be applied.
func (r *run) breakDatabase() bool {
	if r.broken() {
		return false
	}
	table := pick(r, "events", "events", "objects", "history", "changes")
	r.tracef("FAULT the database refuses new %s", table)
	r.paidup.mend = storetest.Break(r.t, r.paidup.config.Database, table, "1 = 1")
	r.after(r.within(pick(r, time.Minute, 10*time.Minute, 3*time.Hour)), r.mendDatabase)
	return true
}

func (r *run) broken() bool { return r.paidup.mend != nil }

func (r *run) mendDatabase() {
	if r.broken() {
		r.paidup.mend()
		r.paidup.mend = nil
		r.tracef("the database is mended")
	}
}

func (r *run) restart() bool {
	if !r.up() {
		return false
	}
	r.tracef("FAULT Paidup stops")
	r.goDown()
	return true
}

func (r *run) goDown() {
	r.stop()
	r.Counts["restarts"]++
	r.after(r.within(pick(r, time.Second, time.Minute, 3*time.Hour)), r.start)
}

func (r *run) reconcile() bool { return len(r.startReconciliations()) > 0 }

// heal ends the faults that keep Paidup from reading. Lag is not one of them.
func (r *run) heal() {
	r.market.healAPI()
	r.mendDatabase()
	r.start()
}

// calm gives a healthy Paidup the time to settle what is in doubt, and checks
// that it has.
func (r *run) calm() bool {
	r.tracef("calm begins")
	r.heal()
	r.calming = true
	// The longest pause after a failed read or a failed event is 15 minutes.
	r.pass(16 * time.Minute)
	quietSince := r.clock.Now()
	// A read may find a change, and the settled read then comes that much later.
	r.pass(settleAfter + time.Second)
	r.pass(settleAfter + time.Second)
	r.calming = false
	r.market.checkSettled(quietSince)
	return true
}
