// Package emulator serves the fake providers for a seller's own catalog: their APIs, a
// checkout page, a portal, an app that buys in the stores, and controls that make things
// happen to purchases.
//
// Its controls ask for no credentials, so it talks to this machine only.
package emulator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
)

// Options say what to emulate.
type Options struct {
	// Config has been checked. The emulator takes its catalog, the token and first webhook
	// secret of each of Connections or the names of its app, and a key to call Paidup with.
	Config      config.Config
	Connections []Connection
	// Keeper holds the emulator's state from one run to the next. Without one it is in memory.
	Keeper Keeper
	// Client sends the webhooks, and an app's calls to Paidup. The default follows no redirect.
	Client *http.Client
	// Log gets a line per delivery. The default discards them.
	Log *slog.Logger
}

// A Connection is one of the Config's, and where to serve it.
type Connection struct {
	Name string
	// Listener may be another's too, if their tokens or stores differ.
	Listener net.Listener
	// WebhookURL is on loopback.
	WebhookURL string
}

// URL is the emulator's scheme and host for the connection.
func (c Connection) URL() string { return "http://" + c.Listener.Addr().String() }

// An account is the provider's side of one connection.
type account struct {
	*books.Account
	Connection
	setup books.Setup
	// clockSecret signs a move of time.
	clockSecret string
	// saved is what the Keeper has.
	saved string
	// used is the Unix second, on the emulator's clock, of the last control or call to the API.
	used atomic.Int64
}

// An Emulator is a seller's accounts, on one clock. It is safe for concurrent use.
type Emulator struct {
	config   config.Config
	accounts []*account
	clock    *clock
	outbox   *outbox
}

// Imitates reports whether there is an emulator of a provider. That takes an app store,
// or an API that makes checkouts.
func Imitates(provider string) bool {
	newAccount := fakes.Of(provider)
	return newAccount != nil && (fakes.Setup(newAccount).BaseURL != "" || fakes.Setup(newAccount).IsStore())
}

// Check reports why a connection cannot be emulated.
func Check(cfg config.Config, connection string) error {
	problem := func(key, message string) error { return config.Problem(cfg, message, "connections", connection, key) }
	switch c := cfg.Connections[connection]; {
	case !Imitates(c.Provider):
		return problem("provider", `the emulator imitates "polar", "stripe", "paddle", "appstore" and "googleplay"; choose such a connection`)
	case c.Mode != "sandbox":
		return problem("mode", `the emulator's purchases must never give real access; use a configuration whose mode is "sandbox"`)
	case !isLoopbackURL(c.APIURL, "http"):
		return problem("api_url", `must point at the emulator, by http on loopback; write it like "http://127.0.0.1:9000"`)
	case fakes.Setup(fakes.Of(c.Provider)).IsStore():
		return checkStoreKeys(cfg, connection)
	case c.APIToken == "":
		return problem("api_token", "is missing; set it to any text, which the emulator will then accept")
	case len(c.WebhookSecrets) == 0:
		return problem("webhook_secrets", "is missing or empty; set it to any text, which the emulator will then sign with")
	}
	return nil
}

// New returns accounts with the catalog on sale, and the customers that the Keeper has.
func New(ctx context.Context, opts Options) (*Emulator, error) {
	e := &Emulator{config: opts.Config, clock: &clock{}}
	for _, c := range opts.Connections {
		if err := e.open(c); err != nil {
			return nil, err
		}
	}
	client := cmp.Or(opts.Client, &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	e.outbox = &outbox{
		accounts: e.accounts, clock: e.clock, keeper: opts.Keeper, client: client, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		wake: make(chan struct{}, 1), mode: On,
	}
	return e, e.outbox.restore(ctx)
}

func (e *Emulator) open(c Connection) error {
	if err := Check(e.config, c.Name); err != nil {
		return err
	}
	if !isLoopbackURL(c.WebhookURL, "http", "https") {
		return fault.New(fault.Invalid, "invalid_webhook_url",
			"the emulator sends webhooks to loopback only, with no password; write --webhook-url like http://127.0.0.1:8080/webhooks/%s", c.Name)
	}
	settings := e.config.Connections[c.Name]
	for _, other := range e.accounts {
		switch {
		case other.Listener != c.Listener:
		case other.setup.IsStore() && other.setup.Provider == settings.Provider:
			return config.Problem(e.config, "is that of another connection to "+other.setup.Name+"; give it another port", "connections", c.Name, "api_url")
		case settings.APIToken != "" && other.setup.Token == settings.APIToken:
			return config.Problem(e.config, "is that of another connection with the same api_url; give it another token or port", "connections", c.Name, "api_token")
		}
	}
	newAccount, opts := fakes.Of(settings.Provider), optionsOf(settings)
	// With a fixed seed, a second run's events would be taken for repeats of the first's.
	opts.Seed, opts.Now, opts.RealNow, opts.GivesUp = 1+uint64(rand.Uint32()), e.clock.now, time.Now, true
	opts.BaseURL, opts.EndpointURL, opts.Catalog = c.URL(), c.WebhookURL, productsOf(e.config, c.Name, fakes.Setup(newAccount))
	a := newAccount(opts)
	e.accounts = append(e.accounts, &account{Account: a, Connection: c, setup: a.Setup(), clockSecret: config.ClockSecrets(settings)[0]})
	return nil
}

// Serve answers requests and retries webhooks until ctx ends.
func (e *Emulator) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	servers := map[net.Listener]*http.Server{}
	for _, a := range e.accounts {
		if servers[a.Listener] != nil {
			continue
		}
		server := &http.Server{Handler: e.handler(a.Listener), ReadHeaderTimeout: 5 * time.Second}
		servers[a.Listener] = server
		group.Go(func() error {
			if err := server.Serve(a.Listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	group.Go(func() (err error) {
		e.outbox.run(ctx)
		for _, server := range servers {
			err = errors.Join(err, server.Close())
		}
		return err
	})
	return group.Wait()
}

func (e *Emulator) handler(listener net.Listener) http.Handler {
	here := slices.DeleteFunc(slices.Clone(e.accounts), func(a *account) bool { return a.Listener != listener })
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		a := addressee(here, r)
		a.ServeHTTP(w, r)
		a.used.Store(e.clock.now().Unix())
		// As at a provider, the caller does not wait for the webhooks: it may be their receiver.
		if r.Method != http.MethodGet {
			e.outbox.post(r.Context())
		}
	})
	e.addControls(mux)
	e.addPages(mux)
	return localOnly(mux)
}

// addressee knows a store by its paths, and any other account by its token. One that has tokens refuses a wrong one.
func addressee(here []*account, r *http.Request) *account {
	for _, meant := range []func(*account) bool{
		func(a *account) bool {
			return slices.ContainsFunc(a.setup.Paths, func(path string) bool { return strings.HasPrefix(r.URL.Path, path) })
		},
		func(a *account) bool { return strings.HasSuffix(r.Header.Get("Authorization"), " "+a.setup.Token) },
		func(a *account) bool { return !a.setup.IsStore() },
	} {
		if i := slices.IndexFunc(here, meant); i >= 0 {
			return here[i]
		}
	}
	return here[0]
}
