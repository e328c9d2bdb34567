//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/paidup-dev/paidup/internal/usage"
)

const (
	// spenders is how many calls are in flight at once.
	spenders = 4
	// A team makes more calls of each kind than it has credits or desks, so that its last ones race.
	teamCalls, teamCredits, teamDesks = 8, 6, 5
)

// meter gives every subject credits and desks. The credits never reset, so the date decides nothing.
func (s *site) meter() *site {
	s.edit("[features]", "[features]\ncredits = { type = 'meter', resets = 'never' }\ndesks = { type = 'limit' }",
		"default = true", fmt.Sprintf("default = true\nfeatures = { credits = %d, desks = %d }", teamCredits, teamDesks))
	return s
}

// A call spends one credit with its id as the key, or takes a desk with it as the holder.
type call struct {
	team, id string
	spends   bool
	status   int
	body     string
}

// send takes an answer that a kill cut short for none, since its body is the promise.
func (c call) send(to *server) call {
	header := http.Header{"Authorization": {"Bearer " + adminKey}, "Content-Type": {"application/json"}}
	request := to.request(http.MethodPut, "/v1/subjects/"+c.team+"/holders/desks/"+c.id, header, "{}")
	if c.spends {
		header.Set("Idempotency-Key", c.id)
		request = to.request(http.MethodPost, "/v1/subjects/"+c.team+"/usage", header, `{"feature":"credits","amount":1}`)
	}
	response, err := to.client.Do(request)
	if err != nil {
		return c
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil {
		c.status, c.body = response.StatusCode, string(body)
	}
	return c
}

func (c call) allowed() bool {
	if !c.spends {
		return c.status == http.StatusCreated || c.status == http.StatusOK
	}
	var answer usage.Spending
	return json.Unmarshal([]byte(c.body), &answer) == nil && answer.Allowed
}

func (c call) refused() bool {
	return c.spends && c.status == http.StatusOK && !c.allowed() || !c.spends && c.status == http.StatusConflict
}

// spend has ever new teams spend credits and take desks. onAllowed gets the count of what was allowed.
// A spender keeps to one server, and stops when that gives no answer. stop returns each team's calls.
func (s *shop) spend(onAllowed func(int64), servers ...*server) (stop func() map[string][]call) {
	return s.spendAtOnce(spenders, onAllowed, servers...)
}

// spendAtOnce is spend with any number of spenders.
func (s *shop) spendAtOnce(spenders int, onAllowed func(int64), servers ...*server) (stop func() map[string][]call) {
	var (
		stopped atomic.Bool
		allowed atomic.Int64
		all     sync.WaitGroup
		mu      sync.Mutex
	)
	teams, round := map[string][]call{}, s.subjects.Add(1)
	var turn atomic.Int64
	for i := range spenders {
		all.Go(func() {
			for !stopped.Load() {
				n := turn.Add(1) - 1
				c := call{team: fmt.Sprintf("team_%d_%d", round, n/(2*teamCalls)), id: strconv.FormatInt(n, 10), spends: n%2 == 0}
				c = c.send(servers[i%len(servers)])
				if c.allowed() {
					onAllowed(allowed.Add(1))
				}
				mu.Lock()
				teams[c.team] = append(teams[c.team], c)
				mu.Unlock()
				if c.status == noAnswer {
					return
				}
			}
		})
	}
	stop = func() map[string][]call {
		stopped.Store(true)
		all.Wait()
		return teams
	}
	s.t.Cleanup(func() { stop() })
	return stop
}

// callTotals count calls by their first answer.
type callTotals struct{ spent, seated, refused, unanswered int }

// wantCountedOnce checks that what was allowed has survived, repeats each call that was not
// refused, and checks that each then counts once.
func (sum *callTotals) wantCountedOnce(at *server, teams map[string][]call) {
	at.t.Helper()
	for team, calls := range teams {
		// This comes first, since a repeat would make up for a loss.
		wantCounted(at, team, calls)
		for i, c := range calls {
			switch {
			case c.refused():
				sum.refused++
				continue
			case c.status == noAnswer:
				sum.unanswered++
			case !c.allowed():
				at.t.Fatalf("%+v is neither allowed nor refused: %s", c, at)
			case c.spends:
				sum.spent++
			default:
				sum.seated++
			}
			again := call{team: team, id: c.id, spends: c.spends}.send(at)
			if !again.allowed() && !again.refused() || c.allowed() && (again.status != http.StatusOK || again.body != c.body) {
				at.t.Fatalf("%+v is repeated, and gets %d %s: %s", c, again.status, again.body, at)
			}
			calls[i] = again
		}
		wantCounted(at, team, calls)
	}
}

// wantCounted holds a team's balance and holders to its answers. A call with none may count or not.
func wantCounted(at *server, team string, calls []call) {
	at.t.Helper()
	used := get[usage.Balance](at, "/v1/subjects/"+team+"/usage/credits").Used
	holders := get[usage.Holders](at, "/v1/subjects/"+team+"/holders/desks")
	var least, most int64
	remainders := map[string]bool{}
	for _, c := range calls {
		holds := slices.ContainsFunc(holders.Items, func(h usage.Holder) bool { return h.ID == c.id })
		switch {
		case c.refused() && (c.spends && used != teamCredits || !c.spends && (holds || holders.Used != teamDesks)):
			at.t.Fatalf("%+v was refused, with %d credits used and the holders %+v", c, used, holders)
		case !c.spends && c.allowed() && !holds:
			at.t.Fatalf("LOST: %+v is not among the holders %+v", c, holders)
		case c.spends && c.allowed():
			least, most, remainders[c.body] = least+1, most+1, true
		case c.spends && c.status == noAnswer:
			most++
		}
	}
	if used < least || used > min(most, teamCredits) || len(remainders) != int(least) {
		at.t.Fatalf("%s has used %d of %d credits, after %+v", team, used, teamCredits, calls)
	}
	if holders.Used > teamDesks || holders.Used != int64(len(holders.Items)) {
		at.t.Fatalf("%s has %d desks, and the holders %+v", team, teamDesks, holders)
	}
}
