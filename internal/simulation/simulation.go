// Package simulation drives the real Paidup and the fake Polar through random
// lives of customers, while deliveries, the API, the database and the process
// all misbehave. A seed decides everything, so a failure can be replayed.
//
// Two judges watch, and neither shares code with the ledger. The oracle knows the
// fake's true state, and says how a run must end. The witness knows only what
// Paidup was shown, and says what it may answer along the way.
//
// A new kind of action or fault is a row in [actions] or [faults]; a new promise
// is a [Check].
package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/apptest"
	"github.com/paidup-dev/paidup/internal/provider/polar/polarfake"
)

const (
	// turns is the length of a run, in actions and faults.
	turns = 20
	// settleAfter is the connection's settle_after, which no lag reaches.
	settleAfter = 2 * time.Minute
	day         = apptest.Day
)

// Result is what a run did.
type Result struct {
	// Failure is the first broken promise, or nil.
	Failure *Failure
	// Counts says how often each kind of thing happened.
	Counts map[string]int
	// Trace is a line for each thing that happened.
	Trace []string
}

// Failure is a broken promise.
type Failure struct {
	Check  Check
	Detail string
}

// climate is what holds for a whole run. Seeds differ in it, since a fault that
// is always present would hide the bugs that need its absence.
type climate struct {
	// Token is whether Paidup can read. Without one nothing repairs a lost or
	// misdated event, so none is lost or misdated.
	Token bool
	// Grace is past_due_grace, and Schedule is reconcile_every; zero means none.
	Grace, Schedule time.Duration
	// These are the chances that an event is dropped, delayed and repeated.
	Drop, Delay, Repeat float64
}

// run is one seed's world. Only one goroutine is in it at a time.
type run struct {
	Result
	climate

	t      testing.TB
	random *rand.Rand
	clock  apptest.Clock
	agenda []appointment

	polar   *polarfake.Fake
	buyers  []*buyer
	paidup  process
	post    post
	witness witness
	outside outside
	// answers holds each subject's distinct answers, oldest first.
	answers map[string][]entitlements
	// calming spares calls to the API their mishaps.
	calming bool
	// ending stops Polar's clock, so that there is one truth to converge on.
	ending bool
}

// Run plays one seed on an empty database, which may be migrated already.
func Run(t testing.TB, seed uint64, database string) Result {
	r := &run{
		Result: Result{Counts: map[string]int{}}, t: t, random: rand.New(rand.NewPCG(seed, 0)),
		post: newPost(), witness: newWitness(), answers: map[string][]entitlements{},
	}
	r.chooseClimate()
	r.polar = apptest.NewPolar(polarfake.Options{Seed: seed, Now: r.clock.Now, TaxPercent: 20, Events: r.chooseEvents()})
	r.configure(database, seed)
	r.start()
	defer r.stop()

	r.addBuyers()
	for turn := 0; turn < turns && r.Failure == nil; turn++ {
		if r.chance(0.3) {
			r.play(faults)
		} else {
			r.play(actions)
		}
		r.pass(pick(r, 0, 0, time.Second, 3*time.Second, 20*time.Second, 3*time.Minute, time.Hour, 2*day))
	}
	r.end()
	return r.Result
}

func (r *run) chooseClimate() {
	r.climate = climate{
		Token: r.chance(0.8), Grace: pick(r, 0, 0, time.Hour, 3*day),
		Delay: pick(r, 0.1, 0.3, 0.6), Repeat: pick(r, 0.1, 0.3),
	}
	if r.Token {
		r.Drop, r.Schedule = pick(r, 0, 0.1, 0.4), pick(r, 0, 0, 0, 6*time.Hour)
	}
	r.tracef("%+v", r.climate)
	r.countIf(!r.Token, "run without a token")
	r.countIf(r.Grace != 0, "run with past_due_grace")
	r.countIf(r.Schedule != 0, "run with a schedule")
}

// end heals everything, and holds Paidup to the oracle.
func (r *run) end() {
	r.tracef("everything heals")
	r.ending = true
	r.polar.SetLag(0)
	r.heal()
	for len(r.agenda) > 0 && r.Failure == nil {
		r.pass(r.agenda[len(r.agenda)-1].at.Sub(r.clock.Now()))
	}
	r.calm()
	r.checkFinished(Settled)
	if r.Token {
		r.reconcileToTheEnd()
	}
	r.checkConverged()
	r.checkFinished(Converged)
	r.checkInbox()
	r.checkChanges()
	r.pass(16 * time.Minute)
	r.checkTold()
	r.checkReceipts()
}

// A move is an action or a fault. It reports false, having done nothing, where
// it is not possible just now.
type move struct {
	name   string
	weight int
	// needsToken marks a move that only the provider's API can make up for.
	needsToken bool
	do         func(*run) bool
}

// play makes one possible move, chosen by weight.
func (r *run) play(moves []move) {
	var urn []move
	for _, m := range moves {
		if r.Token || !m.needsToken {
			urn = append(urn, slices.Repeat([]move{m}, m.weight)...)
		}
	}
	for len(urn) > 0 {
		m := pick(r, urn...)
		if m.do(r) {
			r.Counts[m.name]++
			r.collect()
			return
		}
		urn = slices.DeleteFunc(urn, func(other move) bool { return other.name == m.name })
	}
}

func pick[T any](r *run, from ...T) T { return from[r.random.IntN(len(from))] }

func (r *run) chance(p float64) bool { return r.random.Float64() < p }

// within returns a time up to the limit, in whole milliseconds.
func (r *run) within(limit time.Duration) time.Duration {
	return time.Duration(r.random.Int64N(int64(limit))).Truncate(time.Millisecond)
}

func (r *run) countIf(happened bool, what string) {
	if happened {
		r.Counts[what]++
	}
}

func (r *run) tracef(format string, args ...any) {
	if r.Failure == nil {
		r.Trace = append(r.Trace, stamp(r.clock.Now())+"  "+fmt.Sprintf(format, args...))
	}
}

// failf keeps the first failure; what follows it proves nothing.
func (r *run) failf(check Check, format string, args ...any) {
	if r.Failure == nil {
		r.Failure = &Failure{Check: check, Detail: fmt.Sprintf(format, args...)}
	}
}

func stamp(t time.Time) string { return t.Format("2006-01-02 15:04:05.000") }

// short is enough of a provider's id to follow it through a trace.
func short(id string) string { return id[:min(len(id), 6)] }
