// Package simulation drives the real Paidup and fake providers through random
// lives of customers, while deliveries, the API, the database and the process
// all misbehave. A seed decides everything, so a failure can be replayed.
//
// Two judges watch, and neither shares code with the ledger. The oracle knows the
// fakes' true state, and says how a run must end. The witness knows what Paidup
// was told, and says what it may answer along the way.
//
// A new kind of action or fault is a row in a table, a new provider needs a reader of its
// wire, and a new promise is a [Check].
package simulation

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/test/apptest"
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
	// Token is whether Paidup can read. Without one nothing repairs a lost
	// event or a false version, so there are none.
	Token bool
	// Grace is past_due_grace, and Schedule is reconcile_every; zero means none.
	Grace, Schedule time.Duration
	// These are the chances that an event is dropped, delayed and repeated.
	Drop, Delay, Repeat float64
	// Full is whether the catalog has a group, trials and an add-on. Only then may it have
	// terms: the team plan's lasts, and the features_last of its seats.
	Full             bool
	Lasts, SeatsLast time.Duration
	// Resets is the meter's period, in the runs that take seats and spend credits. Unmetered
	// gives the team plan credits without limit.
	Resets    string
	Unmetered bool
	// Packs is whether the one-time product is a pack of credits, and PackLasts is its term.
	Packs     bool
	PackLasts time.Duration
	// TokenLifetime is set in the runs with licence keys. Licensed is whether their plans have license = true.
	TokenLifetime time.Duration
	Licensed      bool
	// Stores is whether there is an app store.
	Stores bool
}

// run is one seed's world. Only one goroutine is in it at a time.
type run struct {
	Result
	climate

	t      testing.TB
	random *rand.Rand
	clock  apptest.Clock
	agenda []appointment

	accounts []*account
	read     read
	paidup   process
	post     post
	outside  outside
	usage    usage
	keys     []*licenseKey
	// unchecked holds the subjects if Paidup was shown anything since their last check.
	subjects, unchecked []string
	// answers holds each subject's distinct answers, oldest first.
	answers map[string][]entitlements
	// asked holds every answer with its time.
	asked map[string][]asking
	// trials holds each subject's trial without a card, running or not.
	trials map[string]trial
	// handedOut holds each subject's store token, and storeTokens whether Paidup knows whose each is.
	handedOut   map[string]string
	storeTokens map[string]odds
	// submitting is set while an app waits for its answer.
	submitting bool
	// calming spares calls to the API their mishaps.
	calming bool
	// ending stops the providers' clocks, so that there is one truth to converge on.
	ending bool
}

// Live plays one seed on an empty database, which may be migrated already.
func Live(t testing.TB, seed uint64, database string) Result {
	r := &run{
		Result: Result{Counts: map[string]int{}}, t: t, random: rand.New(rand.NewPCG(seed, 0)),
		post: post{acknowledged: map[string]*letter{}}, answers: map[string][]entitlements{}, asked: map[string][]asking{},
		trials: map[string]trial{}, handedOut: map[string]string{}, storeTokens: map[string]odds{},
	}
	r.chooseClimate(seed)
	r.openAccounts(seed)
	r.configure(database, seed)
	r.start()
	defer r.stop()

	for turn := 0; turn < turns && r.Failure == nil; turn++ {
		r.avoidTie()
		if r.chance(0.3) {
			r.play(faults)
		} else {
			r.act()
		}
		r.pass(pick(r, 0, 0, time.Second, 3*time.Second, 20*time.Second, 3*time.Minute, time.Hour, 2*day))
		r.use()
		r.useKeys()
	}
	r.end()
	return r.Result
}

func (r *run) chooseClimate(seed uint64) {
	r.climate = climate{
		Token: r.chance(0.8), Grace: pick(r, 0, 0, time.Hour, 3*day, 7*day),
		Delay: pick(r, 0.1, 0.3, 0.6), Repeat: pick(r, 0.1, 0.3),
	}
	// A store cannot do without its API.
	r.Stores = seed >= FirstStoreSeed
	if r.Token = r.Token || r.Stores; r.Token {
		r.Drop, r.Schedule = pick(r, 0, 0.1, 0.4), pick(r, 0, 0, 0, 6*time.Hour)
	}
	if seed%3 == 0 {
		r.Full, r.Lasts, r.SeatsLast = true, pick(r, 0, 4*day, 20*day), pick(r, 0, 3*day)
	}
	r.chooseUsage(seed)
	r.chooseKeys(seed)
	r.tracef("%+v", r.climate)
	r.countIf(!r.Token, "run without a token")
	r.countIf(r.Grace != 0, "run with past_due_grace")
	r.countIf(r.Schedule != 0, "run with a schedule")
}

// end heals everything, and holds Paidup to the oracle.
func (r *run) end() {
	r.tracef("everything heals")
	r.ending = true
	for _, a := range r.accounts {
		a.SetLag(0)
	}
	r.heal()
	for len(r.agenda) > 0 && r.Failure == nil {
		r.pass(r.agenda[len(r.agenda)-1].at.Sub(r.clock.Now()))
	}
	r.calm()
	r.checkFinished(Settled)
	if r.Token {
		r.reconcileToTheEnd()
		r.followUp()
	}
	r.use()
	r.checkUsage()
	r.checkKeys()
	r.checkConverged()
	r.checkFinished(Converged)
	r.checkInbox()
	r.checkChanges()
	r.checkExplained()
	r.pass(16 * time.Minute)
	r.checkTold()
	r.checkReceipts()
	r.checkSecrets()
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
func short(id string) string { return id[:min(len(id), 4)] + id[max(min(len(id), 4), len(id)-4):] }
