package apptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Answer is an HTTP answer.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Field returns a text field of the body, such as "outcome" or "code".
func (a Answer) Field(name string) string {
	var fields map[string]json.RawMessage
	var text string
	if json.Unmarshal([]byte(a.Body), &fields) != nil || json.Unmarshal(fields[name], &text) != nil {
		return fmt.Sprintf("no %s in %d %s", name, a.Status, a.Body)
	}
	return text
}

var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Do sends a request. It may be called from any goroutine.
func (w *World) Do(req *http.Request) Answer {
	w.T.Helper()
	resp, err := client.Do(req)
	if err != nil {
		w.T.Errorf("%s %s: %v", req.Method, req.URL.Path, err)
		return Answer{}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		w.T.Errorf("%s %s: %v", req.Method, req.URL.Path, err)
	}
	return Answer{Status: resp.StatusCode, Header: resp.Header, Body: string(body)}
}

// Request returns a request to Paidup with a key, and a JSON body unless it is empty.
func (w *World) Request(key, method, path, body string) *http.Request {
	w.T.Helper()
	req, err := http.NewRequestWithContext(w.T.Context(), method, w.URL+path, bytes.NewBufferString(body))
	w.Must(err)
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	return req
}

// Admin sends a request with the admin key.
func (w *World) Admin(method, path, body string) Answer {
	w.T.Helper()
	return w.Do(w.Request(AdminKey, method, path, body))
}

// Call sends a request with the admin key that must succeed, and decodes its answer.
func Call[T any](w *World, method, path, body string) (out T) {
	w.T.Helper()
	a := w.Admin(method, path, body)
	if a.Status/100 != 2 {
		w.T.Fatalf("%s %s: %d %s", method, path, a.Status, a.Body)
	}
	w.Must(json.Unmarshal([]byte(a.Body), &out))
	return out
}

// Get is Call for a GET.
func Get[T any](w *World, path string) T {
	w.T.Helper()
	return Call[T](w, http.MethodGet, path, "")
}

// Post delivers one event, freshly signed.
func (w *World) Post(e books.Event) Answer {
	w.T.Helper()
	return w.Do(w.Polar.Request(w.T.Context(), w.URL+"/webhooks/polar", e))
}

// Deliver delivers events in order, and returns the outcome of the last. All must get 200.
func (w *World) Deliver(events ...books.Event) (outcome string) {
	w.T.Helper()
	for _, e := range events {
		a := w.Post(e)
		if a.Status != http.StatusOK {
			w.T.Errorf("%s got %d %s", e.Type, a.Status, a.Body)
		}
		outcome = a.Field("outcome")
	}
	return outcome
}

// DeliverAtOnce delivers events concurrently, and counts their outcomes.
func (w *World) DeliverAtOnce(events ...books.Event) map[string]int {
	w.T.Helper()
	outcomes := map[string]int{}
	var mu sync.Mutex
	var all sync.WaitGroup
	for _, e := range events {
		all.Go(func() {
			outcome := w.Deliver(e)
			mu.Lock()
			defer mu.Unlock()
			outcomes[outcome]++
		})
	}
	all.Wait()
	return outcomes
}

// Flush delivers all that the providers have queued.
func (w *World) Flush() {
	w.T.Helper()
	if w.Polar != nil {
		w.Deliver(w.Polar.Take()...)
	}
	for _, a := range w.Accounts {
		w.Send(a, a.Take()...)
	}
}

// Buy has a subject pay for a product at Polar, and returns the id of the subscription or
// the order. The webhooks stay queued.
func (w *World) Buy(subject, product string, seats int) string {
	w.T.Helper()
	id, err := w.Polar.Sell(books.Sale{ExternalID: subject, Items: books.Product{Key: product}.Times(int64(seats))})
	w.Must(err)
	return id
}

// Entitlements reads a subject's entitlements.
func (w *World) Entitlements(subject string) entitlement.Entitlements {
	w.T.Helper()
	return Get[entitlement.Entitlements](w, "/v1/subjects/"+url.PathEscape(subject)+"/entitlements")
}

// Subject reads a subject's purchases.
func (w *World) Subject(subject string) ledger.Subject {
	w.T.Helper()
	return Get[ledger.Subject](w, "/v1/subjects/"+url.PathEscape(subject))
}

// Events lists the events in a state, or all for "".
func (w *World) Events(state string) []inbox.Event {
	w.T.Helper()
	return Get[ids.Page[inbox.Event]](w, "/v1/events?limit=500&state="+state).Items
}

// WantSeats checks a subject's seats; 0 means no access to the team plan.
func (w *World) WantSeats(subject string, want int64) {
	w.T.Helper()
	e := w.Entitlements(subject)
	if got := *e.Features["seats"].Limit; got != want || e.Has("pro") != (want > 0) {
		w.T.Errorf("%s has %d seats and plans %v, want %d seats", subject, got, e.Plans, want)
	}
}

// WantFinished checks that no event is unfinished.
func (w *World) WantFinished() {
	w.T.Helper()
	if left := w.Events("unfinished"); len(left) > 0 {
		w.T.Errorf("%d events are unfinished, the first: %+v", len(left), left[0])
	}
}

// SeatHistory returns the seats in each of a subject's recorded changes, and
// checks that their versions rise.
func (w *World) SeatHistory(subject string) []int64 {
	w.T.Helper()
	changes, err := w.App.DB.Changes(w.T.Context(), subject)
	w.Must(err)
	var seats []int64
	for i, c := range changes {
		var e entitlement.Entitlements
		w.Must(json.Unmarshal([]byte(c.Entitlements), &e))
		seats = append(seats, *e.Features["seats"].Limit)
		if i > 0 && c.Version <= changes[i-1].Version {
			w.T.Errorf("%s: version %d follows %d", subject, c.Version, changes[i-1].Version)
		}
	}
	return seats
}
