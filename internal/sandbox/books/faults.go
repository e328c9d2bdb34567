package books

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Faults stands before an account's API, and makes calls fail. It also notes them.
type Faults struct {
	account *Account

	mu                    sync.Mutex
	handler               http.Handler
	nextCount, nextStatus int
	allStatus             int
	retryAfter            time.Duration
	calls                 []string
}

// NewFaults has none at first.
func NewFaults(a *Account) *Faults { return &Faults{account: a, handler: a, retryAfter: time.Second} }

func (f *Faults) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// Set has another handler answer in the account's place.
func (f *Faults) Set(h http.Handler) { f.locked(func() { f.handler = h }) }

// FailNext answers the next n calls with a status.
func (f *Faults) FailNext(n, status int) { f.locked(func() { f.nextCount, f.nextStatus = n, status }) }

// FailAll is FailNext until Heal.
func (f *Faults) FailAll(status int) { f.locked(func() { f.allStatus = status }) }

// Heal ends FailNext and FailAll.
func (f *Faults) Heal() { f.locked(func() { f.nextCount, f.allStatus = 0, 0 }) }

// SetRetryAfter sets the wait that a 429 asks for, which is at first a second.
func (f *Faults) SetRetryAfter(wait time.Duration) { f.locked(func() { f.retryAfter = wait }) }

// Calls removes and returns the requests so far, each as "GET /path?query".
func (f *Faults) Calls() (calls []string) {
	f.locked(func() { calls, f.calls = f.calls, nil })
	return calls
}

// Count returns how many of those have a path with a prefix.
func (f *Faults) Count(prefix string) (n int) {
	f.locked(func() {
		for _, call := range f.calls {
			if _, path, _ := strings.Cut(call, " "); strings.HasPrefix(path, prefix) {
				n++
			}
		}
	})
	return n
}

func (f *Faults) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var status int
	var handler http.Handler
	f.locked(func() {
		f.calls = append(f.calls, r.Method+" "+r.URL.RequestURI())
		if f.nextCount > 0 {
			f.nextCount--
			status = f.nextStatus
		}
		status, handler = cmp.Or(status, f.allStatus), f.handler
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", strconv.Itoa(int(f.retryAfter/time.Second)))
		}
	})
	if status != 0 {
		f.account.fail(w, status)
		return
	}
	handler.ServeHTTP(w, r)
}
