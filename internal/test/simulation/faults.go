package simulation

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// faults are what goes wrong beyond single deliveries, and the operator's moves.
var faults = []move{
	{name: "break the database", weight: 3, do: (*run).breakDatabase},
	{name: "restart", weight: 1, do: (*run).restart},
	atAccount("disable the endpoint", 1, (*run).disableEndpoint),
	atAccount("lag the API", 3, (*run).lagAPI),
	atAccount("fail some API calls", 2, (*run).failSomeCalls),
	atAccount("take the API down", 2, (*run).takeAPIDown),
	{name: "skew versions", weight: 4, needsToken: true, do: (*run).skewVersions},
	{name: "tie versions", weight: 3, needsToken: true, do: (*run).tieVersions},
	{name: "date a copy far ahead", weight: 2, do: (*run).misdate},
	{name: "reconcile", weight: 2, needsToken: true, do: (*run).reconcile},
	{name: "calm down", weight: 2, needsToken: true, do: (*run).calm},
}

func atAccount(name string, weight int, do func(*run, *account)) move {
	return move{name: name, weight: weight, needsToken: true, do: func(r *run) bool {
		do(r, pick(r, r.accounts...))
		return true
	}}
}

func (r *run) disableEndpoint(a *account) {
	r.tracef("FAULT %s disables the endpoint", a.Name)
	a.DisableEndpoint()
	r.after(r.within(pick(r, time.Hour, 5*day)), func() {
		r.tracef("%s enables the endpoint", a.Name)
		a.EnableEndpoint()
	})
}

func (r *run) lagAPI(a *account) {
	lag := r.within(settleAfter)
	r.tracef("FAULT the API of %s lags by %v", a.Name, lag)
	a.SetLag(lag)
}

// apiFailure never says that an object is missing, which Paidup may believe for a day.
func (r *run) apiFailure(a *account) int {
	statuses := []int{http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusUnauthorized, http.StatusForbidden}
	if !a.wire.plain404 {
		statuses = append(statuses, http.StatusNotFound)
	}
	return pick(r, statuses...)
}

func (r *run) failSomeCalls(a *account) {
	calls, status := 1+r.random.IntN(5), r.apiFailure(a)
	r.tracef("FAULT the next %d calls to %s get %d", calls, a.Name, status)
	a.api.FailNext(calls, status)
}

// takeAPIDown can outlast the week after which waiting events are abandoned.
func (r *run) takeAPIDown(a *account) {
	status, span := r.apiFailure(a), r.within(pick(r, 10*time.Minute, 3*time.Hour, 40*day))
	r.tracef("FAULT all calls to %s get %d", a.Name, status)
	a.api.FailAll(status)
	r.after(span, func() {
		r.tracef("the API of %s is back", a.Name)
		a.api.Heal()
	})
}

// skewVersions has the next action dated by a wrong clock. One that runs behind
// loses to what came before it, and one that runs ahead beats what comes after.
func (r *run) skewVersions() bool {
	skew := pick[time.Duration](r, -1, 1) * r.within(pick(r, time.Minute, 2*time.Hour, 5*day))
	r.tracef("FAULT versions are off by %v", skew)
	for _, a := range r.accounts {
		a.SetSkew(skew)
		defer a.SetSkew(0)
	}
	r.act()
	// The run does not end while a version lies ahead, since a read at that time is news.
	r.after(max(0, skew), func() {})
	return true
}

func (r *run) tieVersions() bool {
	r.tracef("FAULT each provider's next write keeps its version")
	for _, a := range r.accounts {
		a.KeepNextVersion()
	}
	r.act()
	return true
}

// misdate tells of a subscription's state, present or past, once more and in the year 2999.
func (r *run) misdate() bool {
	a := pick(r, r.accounts...)
	if len(a.told) == 0 {
		return false
	}
	l := pick(r, a.told...)
	a.told = slices.DeleteFunc(a.told, func(other *letter) bool { return other == l })
	r.tracef("FAULT #%d is sent again, dated 2999", l.number)
	e := l.Event
	if strings.HasPrefix(e.ID, bodyKey) {
		e.ID = ""
	}
	r.dispatch(a, fakes.Misdate(a.Provider, e, r.chance(0.5)))
	return true
}

// breakDatabase has the database refuse new rows in one table. With "events" a
// delivery cannot be stored; with the others it is stored and cannot be applied.
func (r *run) breakDatabase() bool {
	if r.broken() {
		return false
	}
	r.refuseNew(pick(r, "events", "events", "objects", "history", "changes"))
	r.after(r.within(pick(r, time.Minute, 10*time.Minute, 3*time.Hour)), r.mendDatabase)
	return true
}

func (r *run) refuseNew(table string) {
	r.tracef("FAULT the database refuses new %s", table)
	r.paidup.mend = storetest.Break(r.t, r.paidup.config.Database, table, "1 = 1")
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
	for _, a := range r.accounts {
		a.api.Heal()
	}
	r.mendDatabase()
	r.start()
}

// calm gives a healthy Paidup the time to settle what is in doubt, and checks
// that it has.
func (r *run) calm() bool {
	r.tracef("calm begins")
	r.heal()
	r.calming = true
	r.pass(longestPause)
	quietSince := r.clock.Now()
	// A read may find a change, and the settled read then comes that much later.
	r.pass(settleAfter + time.Second)
	r.pass(settleAfter + time.Second)
	r.calming = false
	r.checkSettled(quietSince)
	return true
}
