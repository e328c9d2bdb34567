// Package books is the one engine of the fake providers. An [Account] keeps a seller's
// catalog, customers, checkouts, subscriptions and payments in neutral words. A
// [Dialect] turns them into one provider's events and API answers, and its requests
// into actions. [Faults] and [Chaos] go around an account.
//
// Nothing is delivered until [Account.Take], and nothing falls due until [Account.Tick],
// so a seed, a clock and a series of calls always give the same bytes. It shares no
// code with the adapters or the ledger, so it can judge them.
package books

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// An action that fails wraps one of these, and changes nothing.
var (
	ErrNotFound = errors.New("not found")
	ErrRefused  = errors.New("refused")
)

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Options are how an account differs from the usual. The zero value is ready to use.
type Options struct {
	// Seed goes into every id, so that accounts with different ones share none.
	Seed uint64
	// Now is the account's clock, and by default the real one.
	Now func() time.Time
	// RealNow dates signatures and HTTP answers, and by default is Now.
	RealNow func() time.Time
	// Token, Secret, BaseURL and EndpointURL take the place of the dialect's own.
	Token, Secret, BaseURL, EndpointURL string
	// BundleID takes the place of the App Store's own, and the others that of Google Play's.
	BundleID, PackageName, PushAudience, PushServiceAccount string
	// StoreToken asks for a subject's store token, as an app asks its server before a purchase. Without
	// it, a sale in an app store carries none.
	StoreToken func(subject string) string
	// Catalog is by default Products.
	Catalog []Product
	// Events are the types that the endpoint gets. None means all.
	Events []string
	// GivesUp ends a subscription once it has been past due for the provider's Retries.
	// Otherwise it waits for Recover, FailAgain or GiveUp.
	GivesUp bool
}

// Maker makes an empty sandbox account.
type Maker func(Options) *Account

// Account is a seller's account at a fake provider, and the handler of that provider's
// API. It is safe for concurrent use.
type Account struct {
	mu   sync.Mutex
	desk Desk
}

// New returns an account with no customers.
func New(dialect Dialect, opts Options) *Account {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.RealNow == nil {
		opts.RealNow = opts.Now
	}
	if opts.Catalog == nil {
		opts.Catalog = Products
	}
	own := dialect.Setup()
	opts.Token, opts.Secret = cmp.Or(opts.Token, own.Token), cmp.Or(opts.Secret, own.Secret)
	opts.BaseURL = cmp.Or(opts.BaseURL, own.BaseURL)
	a := &Account{desk: Desk{State: State{Counts: map[Kind]int{}, Linked: map[string]int{}}, opts: opts, dialect: dialect}}
	a.Locked(func(d *Desk) {
		d.stock(opts.Catalog)
		d.AddEndpoint(Endpoint{URL: opts.EndpointURL, Secret: opts.Secret, Events: opts.Events})
	})
	return a
}

// Locked runs a function at one moment, under the lock that guards the dialect too. It
// must not call the account.
func (a *Account) Locked(do func(*Desk)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.desk.Now = a.desk.opts.Now().UTC().Truncate(time.Microsecond)
	do(&a.desk)
}

// Setup returns how to connect to the account, and what to expect of it.
func (a *Account) Setup() (s Setup) {
	a.Locked(func(d *Desk) {
		s = d.dialect.Setup()
		s.Token, s.Secret, s.Products = d.opts.Token, d.opts.Secret, map[string]string{}
		for _, p := range d.Catalog {
			s.Products[p.Key] = p.ID
		}
	})
	return s
}

// ServeHTTP serves the provider's API. A slow client holds up no other.
func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Body != nil {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil {
			a.fail(w, http.StatusRequestEntityTooLarge)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	a.answer(w, func(w http.ResponseWriter, d *Desk) { d.dialect.Serve(w, r, d.replica(), d) })
}

func (a *Account) fail(w http.ResponseWriter, status int) {
	a.answer(w, func(w http.ResponseWriter, d *Desk) { d.dialect.Fail(w, status) })
}

func (a *Account) answer(w http.ResponseWriter, write func(http.ResponseWriter, *Desk)) {
	answer := httptest.NewRecorder()
	// A dialect may have its own form of a header that Faults has set.
	maps.Copy(answer.Header(), w.Header())
	a.Locked(func(d *Desk) {
		answer.Header().Set("Date", d.opts.RealNow().UTC().Format(http.TimeFormat))
		write(answer, d)
	})
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	// A client that has gone needs no answer.
	_, _ = answer.Body.WriteTo(w)
}
