package simulation

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// uses are what the application does with seats and credits, between the turns.
var uses = []move{
	usedBy("take seats", 4, (*run).takeSeats),
	usedBy("free a seat", 8, (*run).freeSeat),
	usedBy("spend", 8, func(r *run, subject string) bool { return r.spendAnew(subject, false) }),
	usedBy("spend by force", 2, func(r *run, subject string) bool { return r.spendAnew(subject, true) }),
	usedBy("repeat a key", 4, (*run).repeatKey),
	usedBy("repeat a key with another amount", 1, (*run).misuseKey),
	usedBy("release", 5, (*run).release),
	usedBy("grant a pack", 1, (*run).grantPack),
}

// usage is all that the application has taken and spent.
type usage struct {
	// luck is apart from the run's own, so that usage does not alter the lives that a seed gives.
	luck *rand.Rand
	// holders holds each subject's and feature's, oldest first.
	holders map[limitOf][]holder
	// spendings holds every one ever asked for, oldest first, and granted each subject's granted packs.
	spendings []*spending
	granted   map[string][]pack
}

// usedBy favours the first subject, so that one has a long history.
func usedBy(name string, weight int, do func(r *run, subject string) bool) move {
	return move{name: name, weight: weight, do: func(r *run) bool { return do(r, pick(r, r.subjects[0], pick(r, r.subjects...))) }}
}

// byLuck does something with the chances of usage.
func (r *run) byLuck(do func()) { r.with(r.usage.luck, do) }

// chooseUsage gives a meter to the seeds with the full catalog, and to those that sell packs.
func (r *run) chooseUsage(seed uint64) {
	r.usage = usage{luck: rand.New(rand.NewPCG(seed, 2)), holders: map[limitOf][]holder{}, granted: map[string][]pack{}}
	r.Packs = seed%6 == 1
	if !r.Full && !r.Packs {
		return
	}
	r.byLuck(func() {
		r.Resets, r.Unmetered = pick(r, "day", "week", "month", "month", "month", "year", "year", "never"), r.chance(0.1)
		if r.Packs {
			r.PackLasts = pick(r, 0, 0, 30*day)
		}
	})
}

// use makes a few moves, if the run has any.
func (r *run) use() {
	if r.Resets == "" || !r.up() {
		return
	}
	r.byLuck(func() {
		for range pick(r, 0, 1, 2, 2) {
			r.play(uses)
		}
	})
}

// checkUsage looks at everything once more, since a move looks only at what it touches.
func (r *run) checkUsage() {
	for i := 0; i < len(r.subjects) && r.Resets != ""; i++ {
		r.checkBalance(r.subjects[i])
		for _, feature := range heldFeatures {
			r.checkHolders(limitOf{r.subjects[i], feature})
		}
	}
}

// A request is one of the application's. key is its Idempotency-Key, if it has one.
type request struct{ method, path, key, body string }

// untraced matches licence keys, which no seed decides, and tokens, which are long.
var untraced = regexp.MustCompile(`"(key|token)":"[^"]*"`)

// answer returns the status of a request, and decodes the body of a success.
func (r *run) answer(q request, into any) int {
	req, answer := adminRequest(q.method, q.path, q.body), httptest.NewRecorder()
	if q.key != "" {
		req.Header.Set("Idempotency-Key", q.key)
	}
	if strings.HasPrefix(q.path, "/licenses/") {
		req.Header.Del("Authorization")
	}
	r.paidup.handler.ServeHTTP(answer, req)
	r.tracef("APP %s %s %s %s: %d %s", q.method, q.path, q.key, untraced.ReplaceAllString(q.body, "$1"), answer.Code, untraced.ReplaceAllString(answer.Body.String(), "$1"))
	if answer.Code == http.StatusOK || answer.Code == http.StatusCreated {
		r.must(json.Unmarshal(answer.Body.Bytes(), into))
	}
	return answer.Code
}

// answerAtLast now and then has the database refuse one of the tables that a request writes.
// It sends a request that got 503 again, as an application should.
func (r *run) answerAtLast(q request, into any, what string, tables ...string) int {
	if !r.chance(0.04) {
		return r.answer(q, into)
	}
	table := pick(r, tables...)
	r.tracef("FAULT the database refuses new %s, for one request", table)
	mend := storetest.Break(r.t, r.paidup.config.Database, table, "1 = 1")
	status := r.answer(q, into)
	mend()
	if status != http.StatusServiceUnavailable {
		return status
	}
	r.Counts[what]++
	return r.answer(q, into)
}
