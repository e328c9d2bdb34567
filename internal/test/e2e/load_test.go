//go:build unix

package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/store"
)

// senders is how many deliveries are in flight at once.
const senders = 8

// noAnswer is the status of a delivery whose connection broke or was refused.
const noAnswer = 0

// delivery is one that changes its subject's seats, so its loss would show.
type delivery struct {
	event   string
	seats   int
	to      *server
	status  int
	outcome inbox.Outcome
}

// life is a subject's deliveries. It ends at the first that gets no 200, and
// nothing is ever sent again.
type life struct {
	subject    string
	deliveries []delivery
}

// shop is a fake Polar at which ever new subjects buy.
type shop struct {
	t     testing.TB
	polar *polarfake.Fake
	// acting keeps an action and its events together.
	acting   sync.Mutex
	subjects atomic.Int64
	// read says that Paidup has a token, and so can learn of a change without its event.
	read bool
}

func newShop(t testing.TB) *shop { return &shop{t: t, polar: newPolar(t)} }

// act returns an action's event of one type, and drops its others.
func (s *shop) act(eventType string, action func() error) books.Event {
	s.acting.Lock()
	defer s.acting.Unlock()
	if err := action(); err != nil {
		panic(err)
	}
	events := s.polar.Take()
	return events[slices.IndexFunc(events, func(e books.Event) bool { return e.Type == eventType })]
}

// live has a new subject buy and be refunded, or subscribe and add seats twice.
func (s *shop) live(send func(books.Event) delivery) life {
	n := s.subjects.Add(1)
	l := life{subject: "buyer_" + strconv.FormatInt(n, 10)}
	step := func(eventType string, seats int, action func() error) bool {
		d := send(s.act(eventType, action))
		d.seats = seats
		l.deliveries = append(l.deliveries, d)
		return d.status == http.StatusOK
	}
	checkout := books.Sale{Items: books.Product{Key: teamProduct}.Times(1), ExternalID: l.subject}
	if n%2 == 0 {
		var order string
		checkout.Items[0].Key = teamForLife
		if step("order.paid", 1, func() (err error) { order, err = s.polar.Sell(checkout); return err }) {
			step("order.refunded", 0, func() error { return s.polar.Act(books.Refund, order) })
		}
		return l
	}
	var sub string
	ok := step("subscription.created", 1, func() (err error) { sub, err = s.polar.Sell(checkout); return err })
	for seats := 2; ok && seats <= 3; seats++ {
		ok = step("subscription.updated", seats, func() error { return s.polar.ChangeSeats(sub, int64(seats), books.BillLater) })
	}
	return l
}

// load is signed deliveries, sent as fast as they are answered.
type load struct {
	// accepted counts the answers 200, and unavailable the answers 503.
	accepted, unavailable atomic.Int64
	// stop waits for the lives in progress, and returns all.
	stop func() []life
}

// load sends to the servers in turn. onAccepted, unless nil, gets the count of 200s.
func (s *shop) load(onAccepted func(int64), servers ...*server) *load {
	l := &load{}
	var turn atomic.Int64
	send := func(event books.Event) delivery {
		d := s.post(servers[turn.Add(1)%int64(len(servers))], event)
		switch d.status {
		case http.StatusOK:
			if n := l.accepted.Add(1); onAccepted != nil {
				onAccepted(n)
			}
		case http.StatusServiceUnavailable:
			l.unavailable.Add(1)
		}
		return d
	}
	var stopped atomic.Bool
	var all sync.WaitGroup
	lives := make([][]life, senders)
	for i := range lives {
		all.Go(func() {
			for !stopped.Load() {
				lives[i] = append(lives[i], s.live(send))
			}
		})
	}
	l.stop = func() []life {
		stopped.Store(true)
		all.Wait()
		return slices.Concat(lives...)
	}
	s.t.Cleanup(func() { l.stop() })
	return l
}

func (s *shop) post(to *server, event books.Event) delivery {
	d := delivery{event: event.ID, to: to}
	response, err := to.client.Do(s.polar.Request(s.t.Context(), to.webhookURL(), event))
	if err != nil {
		return d
	}
	defer response.Body.Close()
	// The status is the promise, even if a kill cuts the body short.
	var answer struct{ Outcome inbox.Outcome }
	_ = json.NewDecoder(response.Body).Decode(&answer)
	d.status, d.outcome = response.StatusCode, answer.Outcome
	return d
}

// awaitAccepted waits until a server has accepted n more deliveries.
func (l *load) awaitAccepted(s *server, n int64) {
	s.t.Helper()
	goal := l.accepted.Load() + n
	s.until("deliveries to be accepted", func() bool { return l.accepted.Load() >= goal })
}

// wantAnswers checks that a server gave no other statuses than these.
func wantAnswers(s *server, lives []life, statuses ...int) {
	s.t.Helper()
	for _, l := range lives {
		for _, d := range l.deliveries {
			if d.to == s && !slices.Contains(statuses, d.status) {
				s.t.Fatalf("event %s was answered %d, want one of %v: %s", d.event, d.status, statuses, s)
			}
		}
	}
}

// totals count deliveries by their fate.
type totals struct {
	// pending are those of the accepted that were not applied at once.
	accepted, pending int
	// unaccepted got no 200. storedAnyway are those of them that had been committed.
	unaccepted, storedAnyway int
}

// wantNothingLost checks that every delivery that got a 200 has taken effect, and
// that any other has done so wholly or not at all.
func (s *shop) wantNothingLost(at *server, lives []life) (sum totals) {
	s.t.Helper()
	at.awaitFinished()
	for _, l := range lives {
		var seats int
		for _, d := range l.deliveries {
			if d.status != http.StatusOK {
				break
			}
			if state := at.eventState(d.event); state != store.Processed {
				s.t.Fatalf("LOST: event %s of %s got a 200, and its state is %q", d.event, l.subject, state)
			}
			sum.accepted, seats = sum.accepted+1, d.seats
			if d.outcome == inbox.Pending {
				sum.pending++
			}
		}
		got, last := at.seats(l.subject), l.deliveries[len(l.deliveries)-1]
		if last.status != http.StatusOK {
			sum.unaccepted++
			if at.eventState(last.event) != "" {
				// PostgreSQL may have been finishing a dead client's commit just now.
				sum.storedAnyway, seats, got = sum.storedAnyway+1, last.seats, at.seats(l.subject)
			} else if s.read && got == last.seats {
				continue
			}
		}
		if got != seats {
			s.t.Fatalf("LOST: %s has %d seats, want %d, after %+v", l.subject, got, seats, l.deliveries)
		}
	}
	return sum
}

// eventState is empty for an event that is not stored.
func (s *server) eventState(id string) store.EventState {
	s.t.Helper()
	response, err := s.client.Do(s.asAdmin("/v1/events/" + id))
	if err != nil {
		s.t.Fatalf("%v: %s", err, s)
	}
	defer response.Body.Close()
	var event inbox.Event
	if err := json.NewDecoder(response.Body).Decode(&event); err != nil || event.ID == "" && response.StatusCode != http.StatusNotFound {
		s.t.Fatalf("event %s: %s %v: %s", id, response.Status, err, s)
	}
	return event.State
}
