package simulation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// mixedRun is the market of any providers, in books's neutral words. Its
// two subjects buy at one or two of them.
type mixedRun struct {
	*run
	accounts  []*account
	purchases []*purchase
	payments  []*payment
}

// An account is one provider's, and the connection to it has the provider's name.
type account struct {
	books.Account
	setup books.Setup
	// The API answers its next failures calls, or all while it is down, with status.
	failures, status int
	down             bool
	// misdated holds events that wait to be taken.
	misdated []books.Event
}

// Mixed plays one seed at one or two of all the providers, on an empty database,
// which may be migrated already.
func Mixed(t testing.TB, seed uint64, database string) Result {
	r := &mixedRun{run: newRun(t, seed, 0, 7*day)}
	for _, newAccount := range shuffled(r.run, fakes.All)[:pick(r.run, 1, 2, 2)] {
		a := newAccount(r.clock.Now)
		r.accounts = append(r.accounts, &account{Account: a, setup: a.Setup()})
		r.Counts["run with "+a.Setup().Provider]++
	}
	return r.live(r, seed, database)
}

// config gives each account a port, by which its calls are known.
func (r *mixedRun) config(database string) config.Config {
	cfg := apptest.ConfigWithoutConnections(database)
	for i, a := range r.accounts {
		apptest.Connect(&cfg, a.setup, "http://127.0.0.1:"+strconv.Itoa(i+1))
		c := cfg.Connections[a.setup.Provider]
		c.APIToken = a.setup.Token
		cfg.Connections[a.setup.Provider] = c
	}
	return cfg
}

func (r *mixedRun) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	port, err := strconv.Atoi(req.URL.Port())
	r.must(err)
	if a := r.accounts[port-1]; a.down || a.failures > 0 {
		a.failures = max(0, a.failures-1)
		w.WriteHeader(a.status)
	} else {
		a.ServeHTTP(w, req)
	}
}

func (r *mixedRun) open()      { r.subjects = []string{"org-1", "org-2"} }
func (r *mixedRun) act()       { play(r.run, r, mixedActions) }
func (r *mixedRun) misbehave() { play(r.run, r, mixedFaults) }

func (r *mixedRun) doWhatIsDue() {
	for _, a := range r.accounts {
		a.Tick()
	}
}

func (r *mixedRun) healAPI() {
	for _, a := range r.accounts {
		a.failures, a.down = 0, false
	}
}

func (r *mixedRun) endLag() {
	for _, a := range r.accounts {
		a.SetLag(0)
	}
}

func (r *mixedRun) take() (all []*letter) {
	for _, a := range r.accounts {
		var letters []*letter
		for _, e := range a.Take() {
			letters = append(letters, a.letter(e))
		}
		r.noteTruth(a, letters)
		all = append(all, letters...)
		for _, e := range a.misdated {
			all = append(all, a.letter(e))
		}
		a.misdated = nil
	}
	return all
}

// bodyKey starts the id of an event that has none, and is known by its body.
const bodyKey = "sha256:"

func (a *account) letter(e books.Event) *letter {
	e.ID = cmp.Or(e.ID, fmt.Sprintf("%s%x", bodyKey, sha256.Sum256(e.Body)))
	return &letter{Event: e, from: a.setup.Provider}
}

func (r *mixedRun) request(url string, l *letter) *http.Request {
	from := slices.IndexFunc(r.accounts, func(a *account) bool { return a.setup.Provider == l.from })
	return r.accounts[from].Request(context.Background(), url, l.Event)
}

// followUp waits for the settled read by which a failed refund's charge steps down,
// and for a grace that began only when a listing found it. It then assigns the
// purchases whose owner was lost with their events.
func (r *mixedRun) followUp() {
	r.pass(settleAfter + time.Second)
	r.pass(r.Grace)
	for _, p := range r.purchases {
		heard := slices.ContainsFunc(p.states, func(s state) bool { return len(s.letters) > 0 && r.allFinished(s.letters) })
		if p.at.setup.OwnerOnlyInEvents && !heard {
			r.Counts["purchases assigned"]++
			r.callWith(http.MethodPost, "/v1/purchases/"+p.id+"/assign", fmt.Sprintf(`{"subject":%q,"reason":"its events were lost"}`, p.subject), new(json.RawMessage))
		}
	}
}
