package simulation

import (
	"net/http"
	"time"
)

// polarFaults are what goes wrong beyond single deliveries, and the operator's moves.
var polarFaults = []move[*polarRun]{
	{name: "break the database", weight: 3, do: (*polarRun).breakDatabase},
	{name: "restart", weight: 1, do: (*polarRun).restart},
	{name: "disable the endpoint", weight: 1, needsToken: true, do: (*polarRun).disableEndpoint},
	{name: "lag the API", weight: 3, needsToken: true, do: (*polarRun).lagAPI},
	{name: "fail some API calls", weight: 2, needsToken: true, do: (*polarRun).failSomeCalls},
	{name: "take the API down", weight: 2, needsToken: true, do: (*polarRun).takeAPIDown},
	{name: "skew versions", weight: 4, needsToken: true, do: (*polarRun).skewVersions},
	{name: "tie versions", weight: 3, needsToken: true, do: (*polarRun).tieVersions},
	{name: "reconcile", weight: 2, needsToken: true, do: (*polarRun).reconcile},
	{name: "calm down", weight: 2, needsToken: true, do: (*polarRun).calm},
}

func (r *polarRun) disableEndpoint() bool {
	r.tracef("FAULT Polar disables the endpoint")
	r.polar.DisableEndpoint()
	r.after(r.within(pick(r.run, time.Hour, 5*day)), func() {
		r.tracef("the endpoint is enabled")
		r.polar.EnableEndpoint()
	})
	return true
}

func (r *polarRun) lagAPI() bool {
	lag := r.within(settleAfter)
	r.tracef("FAULT the API lags by %v", lag)
	r.polar.SetLag(lag)
	return true
}

func (r *polarRun) apiFailure() int {
	return pick(r.run, http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusTooManyRequests,
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound)
}

func (r *polarRun) failSomeCalls() bool {
	calls, status := 1+r.random.IntN(5), r.apiFailure()
	r.tracef("FAULT the next %d API calls get %d", calls, status)
	r.polar.FailNext(calls, status)
	return true
}

// takeAPIDown can outlast the week after which waiting events are abandoned.
func (r *polarRun) takeAPIDown() bool {
	status := r.apiFailure()
	r.tracef("FAULT all API calls get %d", status)
	r.polar.FailAll(status)
	r.after(r.within(pick(r.run, 10*time.Minute, 3*time.Hour, 40*day)), func() {
		r.tracef("the API is back")
		r.polar.Heal()
	})
	return true
}

// skewVersions has the next action dated by a wrong clock. One that runs behind
// loses to what came before it, and one that runs ahead beats what comes after.
func (r *polarRun) skewVersions() bool {
	skew := pick[time.Duration](r.run, -1, 1) * r.within(pick(r.run, time.Minute, 2*time.Hour, 5*day))
	r.tracef("FAULT Polar's versions are off by %v", skew)
	r.polar.SetSkew(skew)
	play(r.run, r, polarActions)
	r.polar.SetSkew(0)
	return true
}

func (r *polarRun) tieVersions() bool {
	r.tracef("FAULT Polar's next write keeps its version")
	r.polar.KeepNextVersion()
	play(r.run, r, polarActions)
	return true
}
