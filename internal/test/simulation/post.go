package simulation

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// retries are the pauses before a provider tries a delivery again. It gives up within
// the hour, as Polar does, though after fewer tries.
var retries = []time.Duration{10 * time.Second, 2 * time.Minute, 12 * time.Minute, 45 * time.Minute}

// post carries the providers' events to Paidup, badly.
type post struct {
	// luck decides which deliveries share a commit.
	luck *rand.Rand
	// sent counts the events, and latest is the highest number delivered.
	sent, latest int
	// acknowledged holds the events that got a 200, by id.
	acknowledged map[string]*letter
	// unapplied holds those that Paidup stored but could not apply, oldest first.
	unapplied []*letter
}

// A letter is an event in the post.
type letter struct {
	books.Event
	from   *account
	number int
	// received is when it first got a 200, and finished whether an answer said so.
	received time.Time
	finished bool
	applied  bool
}

// bodyKey starts the id of an event that has none, and is known by its body.
const bodyKey = "sha256:"

// collect takes the events that the providers have queued.
func (r *run) collect() {
	for _, a := range r.accounts {
		if a.IsStore() {
			r.noteChanges(a)
		}
		var last []*letter
		for _, e := range a.Take() {
			if slices.ContainsFunc(a.muted, func(muted string) bool { return strings.HasPrefix(e.Type, muted) }) {
				continue
			}
			l := r.dispatch(a, e)
			if strings.Contains(e.Type, "subscription") && !strings.Contains(e.Type, "payment") {
				last = []*letter{l}
			}
		}
		a.told = append(a.told, last...)
	}
}

// dispatch decides the fate of an event.
func (r *run) dispatch(a *account, e books.Event) *letter {
	r.post.sent++
	e.ID = cmp.Or(e.ID, fmt.Sprintf("%s%x", bodyKey, sha256.Sum256(e.Body)))
	l := &letter{Event: e, from: a, number: r.post.sent}
	if a.IsStore() {
		a.letters[l.ID] = l
	}
	if r.chance(r.Drop) {
		r.Counts["drops"]++
		r.tracef("  #%d %s is dropped", l.number, l.Type)
		return l
	}
	var delay time.Duration
	if r.chance(r.Delay) {
		r.Counts["delays"]++
		delay = r.within(pick(r, 3*time.Second, time.Minute, 10*time.Minute, time.Hour, 3*day))
	}
	r.deliverAfter(delay, l, 0)
	for r.chance(r.Repeat) {
		r.deliverAfter(delay+r.within(pick(r, time.Second, 3*time.Minute, time.Hour, 40*day)), l, 0)
	}
	return l
}

// A delivery is one try to hand Paidup a letter.
type delivery struct {
	*letter
	// tries counts those before it.
	tries int
	// wasFinished is whether the inbox had finished the event beforehand.
	wasFinished bool
}

func (r *run) deliverAfter(d time.Duration, l *letter, tries int) {
	r.book(appointment{at: r.clock.Now().Add(d), delivery: &delivery{letter: l, tries: tries}})
}

func (r *run) deliver(d *delivery) {
	req := r.prepare(d)
	if r.answered(d, req, r.serve(req)) {
		r.observeShown()
		r.tick()
	}
}

func (r *run) prepare(d *delivery) *http.Request {
	r.tick()
	d.wasFinished = d.finished || !d.received.IsZero() && r.up() && r.stored(d.letter).finished()
	r.countIf(r.up(), "deliveries")
	return d.from.Request(r.t.Context(), "http://127.0.0.1/webhooks/"+d.from.Provider, d.Event)
}

// answered checks the answer to a delivery, tells the witness, and reports whether it was taken.
func (r *run) answered(d *delivery, req *http.Request, response *httptest.ResponseRecorder) bool {
	l := d.letter
	repeat, finished := !l.received.IsZero(), l.finished || d.wasFinished
	var answer struct {
		Outcome string `json:"outcome"`
	}
	if !r.decode(req, response, &answer) {
		r.retry(l, d.tries)
		return false
	}
	r.tracef("  #%d %s: %s", l.number, l.Type, answer.Outcome)
	if (answer.Outcome == "duplicate") != finished {
		r.failf(Once, "event #%d was answered %q; it was finished before: %t", l.number, answer.Outcome, finished)
	}
	r.countIf(repeat, "repeats")
	r.countIf(repeat && !finished, "repeats of an unfinished event")
	r.countIf(repeat && r.clock.Now().Sub(l.received) > 7*day, "repeats over a week later")
	r.countIf(!repeat && l.number < r.post.latest, "deliveries out of order")
	if !repeat {
		l.received, r.post.acknowledged[l.ID], r.post.latest = r.clock.Now(), l, max(r.post.latest, l.number)
	}
	l.finished = answer.Outcome != "pending"

	r.post.unapplied = slices.DeleteFunc(r.post.unapplied, func(other *letter) bool { return other == l })
	switch {
	case finished:
	case !l.finished && r.broken() && !r.stored(l).applied():
		r.Counts["failed commits"]++
		r.tracef("  #%d is stored, but not applied", l.number)
		r.post.unapplied = append(r.post.unapplied, l)
		slices.SortFunc(r.post.unapplied, func(a, b *letter) int { return a.received.Compare(b.received) })
	default:
		r.witnessEvent(l)
	}
	return true
}

// retry never gives up where there is no token, since nothing would make up for it.
func (r *run) retry(l *letter, tries int) {
	if tries >= len(retries) && r.Token {
		r.Counts["deliveries given up"]++
		r.tracef("  #%d %s is not taken, and is given up", l.number, l.Type)
		return
	}
	r.Counts["deliveries retried"]++
	r.tracef("  #%d %s is not taken", l.number, l.Type)
	r.deliverAfter(retries[min(tries, len(retries)-1)], l, tries+1)
}

// catchUp tells the witness of the last read, and of the events that repair has applied
// since, and checks what Paidup has made of all that it was shown.
func (r *run) catchUp() {
	r.showRead()
	for _, a := range r.accounts {
		r.showRecovered(a)
	}
	r.post.unapplied = slices.DeleteFunc(r.post.unapplied, func(l *letter) bool {
		if !r.stored(l).applied() {
			return false
		}
		r.Counts["events repaired"]++
		r.tracef("  #%d %s is repaired", l.number, l.Type)
		r.witnessEvent(l)
		return true
	})
	r.observeShown()
}

// witnessEvent shows an event once: a repeat must change nothing.
func (r *run) witnessEvent(l *letter) {
	if !l.applied {
		r.show(l.from, l.from.wire.event(l.Body), occasion{at: r.clock.Now(), arrived: l.received, sure: true})
		l.applied = true
	}
}

// event is a row of Paidup's inbox.
type event struct {
	ProviderID string `json:"provider_id"`
	State      string `json:"state"`
	Awaits     string `json:"awaits"`
	Error      string `json:"error"`
}

func (e event) finished() bool { return e.State == "processed" || e.State == "ignored" }

// applied is true as well of an event that only waits for its read.
func (e event) applied() bool { return e.finished() || e.Awaits != "" }

func (r *run) stored(l *letter) (e event) {
	r.call(http.MethodGet, "/v1/events/"+l.ID, &e)
	return e
}

func (r *run) events(state string) (all []event) {
	for cursor := ""; ; {
		var p page[event]
		r.call(http.MethodGet, "/v1/events?limit=500&state="+state+"&cursor="+cursor, &p)
		all, cursor = append(all, p.Items...), p.NextCursor
		if cursor == "" {
			return all
		}
	}
}
