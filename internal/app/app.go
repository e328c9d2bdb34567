// Package app wires Paidup's parts from a configuration, for the library and
// the command line alike.
package app

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/app/rollout"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/jobs"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/ops/keys"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
	"github.com/paidup-dev/paidup/internal/web/api"
	"github.com/paidup-dev/paidup/internal/web/buyers"
	"github.com/paidup-dev/paidup/internal/web/console"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

// Options say how an App is opened. The zero value suits a command.
type Options struct {
	// Publish puts the configuration's catalog in force as a server does, unless a
	// newer one lives. Without it, the catalog is stored only in a new database.
	Publish bool
	// AcceptAccessLoss lets a published catalog unmap purchases that give access.
	AcceptAccessLoss bool

	// Log defaults to slog.Default.
	Log *slog.Logger
	// Now replaces the real clock, for tests and the demo. Work on such a clock is
	// done by Drain, not by Run, and only a test makes the Process beat.
	Now func() time.Time
	// Transport carries calls to providers, targets, channels and Resend; nil means the default.
	Transport http.RoundTripper
	// Roots are trusted in place of a provider's pinned root, so that tests can have a live connection.
	Roots *x509.CertPool
	// Serial makes one outside call at a time, so that a seed decides their order.
	Serial bool
	// NoPrices lists no products, for tests that count or fail the calls of other work.
	NoPrices bool
}

// App is an open Paidup.
type App struct {
	api.Operations
	Config   config.Config
	Log      *slog.Logger
	DB       *store.DB
	Sessions console.Sessions
	// Process is nil without Options.Publish.
	Process *rollout.Process

	// mail is nil where none is sent.
	mail    *receipt.Worker
	metrics *overview.Metrics
	// refusals is the log of all that a client can cause at will.
	refusals    *guard.Log
	rations     *guard.Keys
	buyers      *buyers.Pages
	connections []*connection
	jobs        *jobs.Runner
	// leave ends the Process.
	leave func()
}

// Open checks the configuration, opens and migrates the database, and wires the
// parts. It starts no work and calls no provider.
func Open(ctx context.Context, cfg config.Config, opts Options) (*App, error) {
	cfg, err := config.Check(cfg)
	if err != nil {
		return nil, err
	}
	a := &App{Config: cfg, Log: cmp.Or(opts.Log, slog.Default()), leave: func() {}}
	a.refusals = guard.NewLog(a.Log)
	// A mistake in a connection is found before a database is created.
	a.connections, err = connect(cfg, func(c *connection) provider.Settings {
		return provider.Settings{Gate: c, Records: c, Transport: opts.Transport, Now: opts.Now, Roots: opts.Roots}
	})
	if err != nil {
		return nil, err
	}
	a.mail, err = receiptWorker(cfg, opts.Transport)
	if err != nil {
		return nil, err
	}
	a.Licenses.Tokens, err = usage.NewTokens(config.SigningKeys(cfg), cfg.Licenses.TokenLifetime)
	if err != nil {
		return nil, err
	}
	a.DB, err = store.Open(ctx, cfg.Database, opts.Now)
	if err != nil {
		return nil, err
	}
	a.wire(opts)
	if err := a.adoptCatalog(ctx, opts); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Handler returns the handler of all HTTP routes.
func (a *App) Handler() http.Handler { return a.handler(nil) }

func (a *App) handler(stopping <-chan struct{}) http.Handler {
	var apiKeys []api.Key
	for name, k := range a.Config.Keys {
		apiKeys = append(apiKeys, api.Key{Name: name, Secret: k.Secret, Scope: api.ParseScope(k.Scope)})
	}
	return guard.Bodies(api.HeldBytes(a.Config.MaxBodyBytes), a.withConsole(a.buyers.Before(api.New(api.Options{
		Operations: a.Operations, DB: a.DB, Metrics: a.metrics, Rations: a.rations, Proxies: config.Proxies(a.Config),
		Stopping: stopping, Keys: apiKeys, MaxBodyBytes: a.Config.MaxBodyBytes, Log: a.refusals.Logger,
	}))))
}

// Run does the background work until ctx ends.
func (a *App) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(store.WithCallTimeout(ctx, jobs.CallTimeout))
	var beside sync.WaitGroup
	beside.Go(func() { Every(ctx, overview.FlushEvery, a.Overseer.Counter.Flush) })
	beside.Go(func() { a.Overseer.Watch.Run(ctx) })
	beside.Go(func() { Every(ctx, alert.ReviewEvery, a.alertLogger().Review) })
	beside.Go(func() { Every(ctx, keys.FlushEvery, a.KeyUses.Flush) })
	defer beside.Wait()
	defer stop()
	return a.jobs.Run(ctx)
}

// Every does work at intervals until ctx ends.
func Every(ctx context.Context, interval time.Duration, work func(context.Context)) {
	for tick := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			work(ctx)
		}
	}
}

// Drain does all the background work that is due, and returns.
func (a *App) Drain(ctx context.Context) error {
	a.buyers.Wait()
	a.Overseer.Counter.Flush(ctx)
	a.alertLogger().Review(ctx)
	return a.jobs.Drain(ctx)
}

// Close closes the database. Run must have returned.
func (a *App) Close() error {
	a.buyers.Wait()
	a.leave()
	a.refusals.Flush()
	a.Overseer.Counter.Flush(context.Background())
	a.KeyUses.Flush(context.Background())
	return a.DB.Close()
}
