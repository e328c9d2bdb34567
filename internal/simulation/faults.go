package simulation

import (
	"net/http"
	"time"

	"github.com/paidup-dev/paidup/internal/store/storetest"
)

// faults are what goes wrong beyond single deliveries, and the operator's moves.
var faults = []move{
	{name: "break the database", weight: 3, do: (*run).breakDatabase},
	{name: "restart", weight: 1, do: (*run).restart},
	{name: "disable the endpoint", weight: 1, needsToken: true, do: (*run).disableEndpoint},
	{name: "lag the API", weight: 3, needsToken: true, do: (*run).lagAPI},
	{name: "fail some API calls", weight: 2, needsToken: true, do: (*run).failSomeCalls},
	{name: "take the API down", weight: 2, needsToken: true, do: (*run).takeAPIDown},
	{name: "skew versions", weight: 4, needsToken: true, do: (*run).skewVersions},
	{name: "tie versions", weight: 3, needsToken: true, do: (*run).tieVersions},
	{name: "reconcile", weight: 2, needsToken: true, do: func(r *run) bool { return r.startReconciliation() != "" }},
	{name: "calm down", weight: 2, needsToken: true, do: func(r *run) bool { r.calm(); return true }},
}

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

func (r *run) disableEndpoint() bool {
	r.tracef("FAULT Polar disables the endpoint")
	r.polar.DisableEndpoint()
	r.after(r.within(pick(r, time.Hour, 5*day)), func() {
		r.tracef("the endpoint is enabled")
		r.polar.EnableEndpoint()
	})
	return true
}

func (r *run) lagAPI() bool {
	lag := r.within(settleAfter)
	r.tracef("FAULT the API lags by %v", lag)
	r.polar.SetLag(lag)
	return true
}

func (r *run) apiFailure() int {
	return pick(r, http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusTooManyRequests,
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound)
}

func (r *run) failSomeCalls() bool {
	calls, status := 1+r.random.IntN(5), r.apiFailure()
	r.tracef("FAULT the next %d API calls get %d", calls, status)
	r.polar.FailNext(calls, status)
	return true
}

// takeAPIDown can outlast the week after which waiting events are abandoned.
func (r *run) takeAPIDown() bool {
	status := r.apiFailure()
	r.tracef("FAULT all API calls get %d", status)
	r.polar.FailAll(status)
	r.after(r.within(pick(r, 10*time.Minute, 3*time.Hour, 40*day)), func() {
		r.tracef("the API is back")
		r.polar.Heal()
	})
	return true
}

// skewVersions has the next action dated by a wrong clock. One that runs behind
// loses to what came before it, and one that runs ahead beats what comes after.
func (r *run) skewVersions() bool {
	skew := pick[time.Duration](r, -1, 1) * r.within(pick(r, time.Minute, 2*time.Hour, 5*day))
	r.tracef("FAULT Polar's versions are off by %v", skew)
	r.polar.SetSkew(skew)
	r.play(actions)
	r.polar.SetSkew(0)
	return true
}

func (r *run) tieVersions() bool {
	r.tracef("FAULT Polar's next write keeps its version")
	r.polar.KeepNextVersion()
	r.play(actions)
	return true
}

// heal ends the faults that keep Paidup from reading. Lag is not one of them.
func (r *run) heal() {
	r.polar.Heal()
	r.mendDatabase()
	r.start()
}

// calm gives a healthy Paidup the time to settle what is in doubt, and checks
// that it has.
func (r *run) calm() {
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
	r.checkSettled(quietSince)
}
