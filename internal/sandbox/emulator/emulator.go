// Package emulator serves the fake Polar for a seller's own catalog: its API, a
// checkout page, a portal, and controls that make things happen to purchases.
//
// Its controls ask for no credentials, so it talks to this machine only. Its
// state is in memory.
package emulator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider/polar"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/webhook"
)

// Options say what to emulate.
type Options struct {
	// Config has been checked. The emulator takes its catalog, and the token and
	// first webhook secret of Connection.
	Config     config.Config
	Connection string
	// URL is the emulator's own scheme and host, which its links start with.
	URL string
	// WebhookURL is where webhooks go, on loopback.
	WebhookURL string
	// Client sends the webhooks. The default follows no redirect.
	Client *http.Client
	// Log gets a line per delivery. The default discards them.
	Log *slog.Logger
}

// An Emulator is one Polar organization. It is safe for concurrent use.
type Emulator struct {
	polar    *polarfake.Fake
	products map[string]polarfake.Product
	outbox   *outbox
}

// Imitates reports whether there is an emulator of a provider.
func Imitates(provider string) bool { return provider == polar.Name }

// Check reports why a connection cannot be emulated.
func Check(cfg config.Config, connection string) error {
	problem := func(key, message string) error { return config.Problem(cfg, message, "connections", connection, key) }
	switch c := cfg.Connections[connection]; {
	case !Imitates(c.Provider):
		return problem("provider", `the emulator imitates only "polar"; choose such a connection`)
	case c.Mode != "sandbox":
		return problem("mode", `the emulator's purchases must never give real access; use a configuration whose mode is "sandbox"`)
	case !isLoopbackURL(c.APIURL, "http"):
		return problem("api_url", `must point at the emulator, by http on loopback; write it like "http://127.0.0.1:9000"`)
	case c.APIToken == "":
		return problem("api_token", "is missing; set it to any text, which the emulator will then accept")
	case len(c.WebhookSecrets) == 0:
		return problem("webhook_secrets", "is missing or empty; set it to any text, which the emulator will then sign with")
	}
	return nil
}

// New returns an organization with the catalog on sale, and no customers.
func New(opts Options) (*Emulator, error) {
	if err := Check(opts.Config, opts.Connection); err != nil {
		return nil, err
	}
	if !isLoopbackURL(opts.WebhookURL, "http", "https") {
		return nil, fault.New(fault.Invalid, "invalid_webhook_url",
			"the emulator sends webhooks to loopback only, with no password; write --webhook-url like http://127.0.0.1:8080/webhooks/%s", opts.Connection)
	}
	c := opts.Config.Connections[opts.Connection]
	polar := polarfake.New(polarfake.Options{
		// With a fixed seed, a second run's events would be taken for repeats of the first's.
		Seed:  rand.Uint64(),
		Token: c.APIToken, Secret: c.WebhookSecrets[0], Key: keyFor(c.WebhookSecrets[0]),
		BaseURL: opts.URL, EndpointURL: opts.WebhookURL, Events: polarfake.AllEvents(), Client: opts.Client,
	})
	polar.SetSettings(polarfake.Settings{GraceDays: 14, Proration: polarfake.Prorate})
	e := &Emulator{
		polar: polar, products: map[string]polarfake.Product{},
		outbox: newOutbox(polar, opts.WebhookURL, cmp.Or(opts.Log, slog.New(slog.DiscardHandler))),
	}
	for _, p := range productsOf(opts.Config, opts.Connection) {
		added, err := polar.AddProduct(p)
		if err != nil {
			return nil, err
		}
		e.products[added.ID] = added
	}
	return e, nil
}

// keyFor signs as Polar would: by Standard Webhooks where the secret has the
// shape of those that it makes today.
func keyFor(secret string) polarfake.Key {
	if _, err := webhook.NewVerifier(webhook.Standard(), secret); err == nil {
		return polarfake.DecodedKey
	}
	return polarfake.WholeKey
}

// Serve answers requests and retries webhooks until ctx ends.
func (e *Emulator) Serve(ctx context.Context, listener net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{Handler: e.handler(), ReadHeaderTimeout: 5 * time.Second}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		e.outbox.run(ctx)
		return server.Close()
	})
	return group.Wait()
}

func (e *Emulator) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		e.polar.ServeHTTP(w, r)
		// As at Polar, the caller does not wait for the webhooks: it may be their receiver.
		if r.Method != http.MethodGet {
			e.outbox.post()
		}
	})
	e.addControls(mux)
	e.addPages(mux)
	return localOnly(mux)
}
