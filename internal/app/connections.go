package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/appstore"
	"github.com/paidup-dev/paidup/internal/provider/googleplay"
	"github.com/paidup-dev/paidup/internal/provider/lemonsqueezy"
	"github.com/paidup-dev/paidup/internal/provider/paddle"
	"github.com/paidup-dev/paidup/internal/provider/polar"
	"github.com/paidup-dev/paidup/internal/provider/stripe"
)

// factories is the one place that names the providers.
var factories = map[string]provider.Factory{
	polar.Name:        polar.Factory(),
	stripe.Name:       stripe.Factory(),
	paddle.Name:       paddle.Factory(),
	lemonsqueezy.Name: lemonsqueezy.Factory(),
	appstore.Name:     appstore.Factory(),
	googleplay.Name:   googleplay.Factory(),
}

// Initiable returns, by name, the providers that init can set up.
func Initiable() map[string]provider.Factory {
	some := maps.Clone(factories)
	maps.DeleteFunc(some, func(_ string, f provider.Factory) bool { return f.SampleProduct == "" })
	return some
}

// Masker masks for every provider at once, since a stored payload can outlive its
// connection, and an export knows of none.
var Masker = sync.OnceValue(func() provider.Masker {
	var fields []string
	var first []func([]byte) []byte
	for _, f := range factories {
		fields = append(fields, f.LinkFields...)
		first = append(first, f.HideKeys, f.Unwrap)
	}
	masker := provider.NewMasker(fields...)
	masker.First = slices.DeleteFunc(first, func(f func([]byte) []byte) bool { return f == nil })
	return masker
})

// connection is a configured connection with its provider. It is that
// provider's Gate and Records.
type connection struct {
	config.Connection
	name     string
	provider provider.Provider

	// These are set once the database is open, before any call.
	budget *budget.Budget
	app    *App
}

// connect takes what each provider is given besides its configuration.
func connect(cfg config.Config, given func(*connection) provider.Settings) ([]*connection, error) {
	var connections []*connection
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		c := &connection{Connection: cfg.Connections[name], name: name}
		s := given(c)
		s.Connection, s.Name, s.WithoutSecrets = c.Connection, name, !config.HasSecrets(cfg)
		err := c.connect(s)
		if setting, ok := errors.AsType[*provider.SettingError](err); ok {
			err = config.Problem(cfg, setting.Message, "connections", name, setting.Key)
		}
		connections, errs = append(connections, c), append(errs, err)
	}
	return connections, errors.Join(errs...)
}

func (c *connection) connect(s provider.Settings) (err error) {
	factory, ok := factories[c.Provider]
	if !ok {
		return &provider.SettingError{Key: "provider", Message: fmt.Sprintf("%q is not a provider that this release knows; use %s",
			c.Provider, strings.Join(slices.Sorted(maps.Keys(factories)), ", "))}
	}
	c.provider, err = factory.Connect(s)
	return err
}

func (a *App) hasToken(name string) bool {
	return slices.ContainsFunc(a.connections, func(c *connection) bool { return c.name == name && c.provider.Authorized })
}

func (c *connection) Admit(ctx context.Context, r provider.Request) error {
	if r.Continues {
		return c.budget.Overdraw(ctx)
	}
	return c.budget.Admit(ctx)
}

func (c *connection) Observe(ctx context.Context, call provider.Call) {
	c.app.metrics.Call(c.name, call)
	err := c.app.Alerts.Observe(ctx, c.name, call)
	if call.Err != nil && call.Err.RetryAfter > 0 {
		err = errors.Join(err, c.budget.Block(ctx, call.Err.RetryAfter))
	}
	if err != nil {
		c.app.Log.ErrorContext(ctx, "could not store what the provider's answer showed", "connection", c.name, "error", err)
	}
}

func (c *connection) Handle(ctx context.Context, ref billing.Ref) (string, error) {
	return c.app.DB.Handle(ctx, c.name, ref)
}

func (c *connection) Now() time.Time { return c.app.DB.Now() }

// Provider returns a connection's provider for a command that opens no database,
// and so has no shared budget.
func Provider(cfg config.Config, name string) (provider.Provider, error) {
	connections, err := connect(cfg, func(*connection) provider.Settings { return provider.Settings{Gate: provider.Unrationed{}} })
	if err != nil {
		return provider.Provider{}, err
	}
	for _, c := range connections {
		if c.name == name {
			return c.provider, nil
		}
	}
	return provider.Provider{}, fmt.Errorf("there is no connection %q", name)
}

// Signer returns what signs made-up orders for a connection.
func Signer(cfg config.Config, name string) (provider.Signer, error) {
	p, err := Provider(cfg, name)
	if err == nil && p.Signer == nil {
		err = fmt.Errorf(`connection %q cannot sign test webhooks, since only %s has the key; try a purchase with "paidup emulator", or check the connection with "paidup doctor"`, name, p.Name)
	}
	return p.Signer, err
}
