// Package paidup turns a billing provider's webhooks into entitlements, inside a
// Go program. It answers one question: what has this customer paid for, right now?
//
// [Open] it with a [Config], mount [Paidup.Handler] where the provider can reach
// it, and keep [Paidup.Run] going. Then ask with [Paidup.Entitlements], or guard
// a route with [Paidup.Require].
//
// It is the same code as "paidup serve", so programs, servers and the command
// line can share a database. It handles no signals and reads no flags.
package paidup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/ledger"
)

// ErrAccessLoss is wrapped by [Open]'s error where the catalog no longer maps a
// purchase that gives access. The error names such purchases. See [AcceptAccessLoss].
var ErrAccessLoss = ledger.ErrAccessLoss

// Paidup is an open database with its catalog and connections. It is safe for
// concurrent use.
type Paidup struct {
	app     *app.App
	handler func() http.Handler

	// open ends with Close, which then waits for the runs that hold running.
	open    context.Context
	running sync.RWMutex
	close   func() error
}

// An Option changes how [Open] works.
type Option struct{ apply func(*app.Options) }

// WithLogger sets where Paidup logs. The default is [slog.Default].
func WithLogger(log *slog.Logger) Option {
	return Option{func(o *app.Options) { o.Log = log }}
}

// AcceptAccessLoss lets [Open] store a catalog under which subjects lose access.
// Pass it for the one start that means to: left in, it lets a mistyped product
// id cut off paying customers.
func AcceptAccessLoss() Option {
	return Option{func(o *app.Options) { o.AcceptAccessLoss = true }}
}

// Open checks the configuration, opens and migrates the database, and stores the
// catalog as its newest revision, which every process on that database then
// uses. A catalog that was in force before waits until no process with a newer one
// lives, so that a restart undoes no deploy.
//
// Until [Paidup.Close], the program tells the database every few seconds that it
// lives. Open starts no other work and calls no provider. The context bounds the
// opening only.
func Open(ctx context.Context, cfg Config, options ...Option) (*Paidup, error) {
	opts := app.Options{Publish: true}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&opts)
		}
	}
	a, err := app.Open(ctx, cfg, opts)
	if errors.Is(err, ErrAccessLoss) {
		return nil, fmt.Errorf("%w (in Go, the option paidup.AcceptAccessLoss)", err)
	}
	if err != nil {
		return nil, err
	}
	open, stop := context.WithCancel(context.Background())
	p := &Paidup{app: a, handler: sync.OnceValue(a.Handler), open: open}
	p.close = sync.OnceValue(func() error {
		stop()
		p.running.Lock()
		defer p.running.Unlock()
		return a.Close()
	})
	return p, nil
}

// Handler serves POST /webhooks/{connection}, the rest of the HTTP API, /licenses/ for
// buyers, and the console at /console. To mount it below a path, use [http.StripPrefix].
//
// Signatures cover the raw body, so nothing in front may read or change it. Routes
// under /v1/ need one of Config.Keys; with none, they refuse everyone.
func (p *Paidup) Handler() http.Handler { return rooted(p.handler()) }

// rooted restores the slash that a prefix such as "/paidup/" strips. Without it
// the answer would be a redirect, which no provider follows.
func rooted(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/") {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = "/"+r.URL.Path, "/"+r.URL.EscapedPath()
		}
		next.ServeHTTP(w, r)
	})
}

// Run does the background work: it asks providers, retries failed events and
// records access that ends by the clock. At least one process on the database
// must run it, and any number may.
//
// It returns nil once ctx has ended or [Paidup.Close] was called, and the steps
// in progress have finished.
func (p *Paidup) Run(ctx context.Context) error {
	p.running.RLock()
	defer p.running.RUnlock()
	select {
	case <-p.open.Done():
		return nil
	default:
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(p.open, stop)()
	return p.app.Run(ctx)
}

// Close stops [Paidup.Run], waits for it, and closes the database. Shut the HTTP
// server down first: later requests are answered 503. A second call does nothing.
// A program that exits without it counts as living for about 30 seconds more.
func (p *Paidup) Close() error { return p.close() }
