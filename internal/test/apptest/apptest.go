// Package apptest runs the whole of Paidup for a test: real HTTP, a real
// database, a fake clock and fake providers.
package apptest

import (
	"bytes"
	"context"
	"log/slog"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/app/rollout"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// The keys of the configuration.
const (
	ReadKey  = "read-key-0123456789-0123456789"
	AppKey   = "app-key-0123456789-0123456789"
	AdminKey = "admin-key-0123456789-0123456789"
)

// The products on sale. Plan "team" has the first three, by the seat; plan "solo"
// has the next two; and no plan names the last.
const (
	Monthly  = "team-monthly"
	Yearly   = "team-yearly"
	Lifetime = "team-lifetime"
	Solo     = "solo-monthly"
	Free     = "solo-giveaway"
	Unmapped = "add-on"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Start is where every clock starts.
var Start = time.Date(2026, 11, 2, 9, 0, 0, 0, time.UTC)

// Clock is a clock that moves only when told to.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the time.
func (c *Clock) Now() time.Time { return Start.Add(time.Duration(c.elapsed.Load())) }

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// Config returns a configuration for those products, with one connection,
// "polar", that has no API token and no scheduled reconciliation.
func Config(database, webhookSecret, apiURL string) config.Config {
	return config.Config{
		Database: database,
		Keys: map[string]config.Key{
			"read": {Secret: ReadKey, Scope: "read"}, "app": {Secret: AppKey, Scope: "app"}, "admin": {Secret: AdminKey, Scope: "admin"},
		},
		Connections: map[string]config.Connection{"polar": {
			Provider: "polar", Mode: "sandbox", WebhookSecrets: []string{webhookSecret},
			APIURL: apiURL, APIRequestsPerMinute: 60_000, ReconcileEvery: new(time.Duration(0)),
		}},
		Features: map[string]config.Feature{"pro": {Type: "switch"}, "projects": {Type: "limit"}, "seats": {Type: "limit"}},
		Plans: map[string]config.Plan{
			"free": {Default: true, Features: map[string]config.Value{"projects": config.Limit(3)}},
			"solo": {
				Features: map[string]config.Value{"pro": config.On(), "projects": config.Limit(10)},
				Products: map[string]config.Offers{"polar": {"monthly": {Solo}, "giveaway": {Free}}},
			},
			"team": {
				Features: map[string]config.Value{"pro": config.On(), "projects": config.Unlimited(), "seats": config.Quantity()},
				Products: map[string]config.Offers{"polar": {"monthly": {Monthly}, "yearly": {Yearly}, "once": {Lifetime}}},
			},
		},
	}
}

// World is one Paidup process and all that surrounds it.
type World struct {
	T     testing.TB
	Clock *Clock
	Polar *polarfake.Fake
	// API answers Paidup's calls to Polar. A test may wrap it before the first.
	API *books.Faults
	// Accounts stand in place of Polar and API in a world made by NewWith.
	Accounts []Account
	// Mail is set by WithReceipts.
	Mail   *mailtest.Resend
	Config config.Config
	App    *app.App
	URL    string

	log    *syncBuffer
	prices bool
	// newest is the process that was started last, which an app asks for its store token.
	newest *atomic.Pointer[World]
}

// Option changes a world before Paidup starts in it.
type Option func(*World)

// Connection changes the settings of every connection.
func Connection(change func(*config.Connection)) Option {
	return func(w *World) {
		for name, c := range w.Config.Connections {
			change(&c)
			w.Config.Connections[name] = c
		}
	}
}

// WithToken gives every connection that takes one an API token.
func WithToken(w *World) {
	Connection(func(c *config.Connection) {
		if i := slices.IndexFunc(w.Accounts, func(a Account) bool { return a.Name == c.Provider }); i < 0 {
			c.APIToken = w.Polar.Setup().Token
		} else if setup := w.Accounts[i].Setup(); !setup.IsStore() {
			c.APIToken = setup.Token
		}
	})(w)
}

// WithPrices has Paidup store prices, as it does outside tests. That takes calls to the provider.
func WithPrices(w *World) { w.prices = true }

// New starts Paidup on a database.
func New(t testing.TB, database string, options ...Option) *World {
	t.Helper()
	w := &World{T: t, Clock: &Clock{}, newest: &atomic.Pointer[World]{}, log: &syncBuffer{}}
	w.Polar = polarfake.New(books.Options{Seed: 1, Now: w.Clock.Now, EndpointURL: "https://billing.example.com/webhooks/polar"})
	w.API = w.Polar.API
	api := httptest.NewServer(w.API)
	t.Cleanup(api.Close)
	w.Config = Config(storetest.Premigrate(t, database), w.Polar.Setup().Secret, api.URL)
	return w.Replica(options...)
}

// Replica starts another process on the same database. The earlier ones live on, so
// to go back to a catalog that was in force before, Stop those with a newer one first.
func (w *World) Replica(options ...Option) *World {
	w.T.Helper()
	replica, err := w.TryReplica(app.Options{Publish: true}, options...)
	if err != nil {
		w.T.Fatalf("start Paidup: %v", err)
	}
	return replica
}

// TryReplica is Replica for a start that may be refused.
func (w *World) TryReplica(opts app.Options, options ...Option) (*World, error) {
	r := *w
	var err error
	// Check returns a copy, which the options are then free to change.
	if r.Config, err = config.Check(w.Config); err != nil {
		return nil, err
	}
	for _, change := range options {
		change(&r)
	}
	opts.NoPrices = !r.prices
	opts.Now, opts.Log = w.Clock.Now, slog.New(slog.NewTextHandler(w.log, nil))
	if r.App, err = app.Open(w.T.Context(), r.Config, opts); err != nil {
		return nil, err
	}
	server := httptest.NewServer(r.App.Handler())
	r.URL = server.URL
	r.newest.Store(&r)
	w.T.Cleanup(func() {
		server.Close()
		if err := r.App.Close(); err != nil {
			w.T.Errorf("close Paidup: %v", err)
		}
	})
	return &r, nil
}

// Stop ends this process cleanly.
func (w *World) Stop() {
	w.T.Helper()
	w.Must(w.App.Close())
}

// Outlive has these processes beat until they have given up on all others, which is
// how a test makes those crash.
func Outlive(living ...*World) {
	for range rollout.Patience + 1 {
		for _, w := range living {
			w.Must(w.App.Process.Beat(w.T.Context()))
		}
	}
}

// In returns the same world for a subtest.
func (w *World) In(t testing.TB) *World {
	sub := *w
	sub.T = t
	return &sub
}

// Pass moves the clock on, and does the background work that has fallen due.
func (w *World) Pass(d time.Duration) {
	w.T.Helper()
	w.Clock.Advance(d)
	ctx, cancel := context.WithTimeout(w.T.Context(), time.Minute)
	defer cancel()
	w.Must(w.App.Drain(ctx))
}

// Settle lets enough time pass for a read and the settled read after it.
func (w *World) Settle() {
	w.T.Helper()
	w.Pass(2 * time.Second)
	w.Pass(2 * time.Minute)
}

// Must stops the test at an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Log returns all that has been logged.
func (w *World) Log() string {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	return w.log.text.String()
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
