package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/clock"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/store"
)

type emulatorCommand struct {
	Connection string `placeholder:"NAME" help:"The one connection to emulate; the default is each that it can."`
	Listen     string `placeholder:"HOST:PORT" help:"A loopback address; the default is that of the connection's api_url."`
	WebhookURL string `placeholder:"URL" help:"The whole URL to send webhooks to, on loopback; the default is the server at \"listen\"."`
}

func (*emulatorCommand) Help() string {
	return `It imitates Polar, Stripe, Paddle, the App Store and Google Play for your own catalog, with a checkout page, a portal, and controls to buy in an app, renew, cancel, refund and move time on.
A connection's api_url must point at loopback, and its mode be sandbox. The emulator keeps its customers in Paidup's database.

Example:

	paidup emulator
	paidup emulator --connection polar --webhook-url http://127.0.0.1:3000/paidup/webhooks/polar`
}

func (c *emulatorCommand) Run(ctx context.Context, e *env) error {
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	t := &table{}
	names, left, err := c.choose(cfg)
	if err != nil {
		return err
	}
	opts := emulator.Options{Config: cfg, Log: e.logger("text", slog.LevelInfo)}
	listeners := map[string]net.Listener{}
	defer func() {
		for _, listener := range listeners {
			listener.Close()
		}
	}()
	for _, name := range names {
		served, err := c.place(cfg, name, listeners)
		if err != nil {
			return err
		}
		opts.Connections = append(opts.Connections, served)
		t.row("Emulating " + fakes.Setup(fakes.Of(cfg.Connections[name].Provider)).Name + " at " + served.URL() + ", which is also the page of controls.")
		t.row("Webhooks go to " + served.WebhookURL + ".")
	}
	for _, reason := range left {
		t.row("Not emulated: " + reason.Error())
	}
	db, err := store.Open(ctx, cfg.Database, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	revisions, err := db.Revisions(ctx)
	if err := cmp.Or(err, clock.NeverLive(revisions)); err != nil {
		return err
	}
	opts.Keeper = db
	// It is nil on PostgreSQL.
	file, _ := os.Stat(cfg.Database)
	accounts, err := emulator.New(ctx, opts)
	if err != nil {
		return err
	}
	if err := t.write(e.stdout); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return accounts.Serve(ctx) })
	if file != nil {
		group.Go(func() error { return watchDatabase(ctx, cfg.Database, file) })
	}
	return group.Wait()
}

// watchDatabase fails once a SQLite file is deleted. The emulator would go on saving to the
// deleted one, and its next run would not know the subscribers of Paidup's new database.
func watchDatabase(ctx context.Context, path string, opened os.FileInfo) error {
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		now, err := os.Stat(path)
		if errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(opened, now) {
			return errors.New("the database was deleted or replaced, and the emulator's customers with it; run paidup emulator again")
		}
	}
}

// choose returns the connections to emulate, and why each of the others cannot be.
func (c *emulatorCommand) choose(cfg config.Config) (names []string, left []error, err error) {
	candidates := slices.Sorted(maps.Keys(cfg.Connections))
	if c.Connection != "" || len(candidates) == 0 {
		name, err := chooseConnection(cfg, c.Connection)
		if err != nil {
			return nil, nil, err
		}
		candidates = []string{name}
	}
	for _, name := range candidates {
		if err := emulator.Check(cfg, name); err != nil {
			left = append(left, err)
		} else {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0:
		err = errors.Join(left...)
	case len(names) > 1 && c.Listen+c.WebhookURL != "":
		_, err = choose("--connection", "", "connections that --listen or --webhook-url could be for", names)
	}
	return names, left, err
}

// place opens a connection's port, unless another connection has.
func (c *emulatorCommand) place(cfg config.Config, name string, listeners map[string]net.Listener) (emulator.Connection, error) {
	served := emulator.Connection{Name: name, WebhookURL: c.WebhookURL}
	if served.WebhookURL == "" {
		u, err := serverURL(cfg, webhookPath(name), "--webhook-url")
		if err != nil {
			return served, err
		}
		served.WebhookURL = u.String()
	}
	api, err := url.Parse(cfg.Connections[name].APIURL)
	if err != nil {
		return served, err
	}
	address := cmp.Or(c.Listen, net.JoinHostPort(api.Hostname(), cmp.Or(api.Port(), "80")))
	if listeners[address] == nil {
		listener, err := emulator.Listen(address)
		if err != nil {
			return served, err
		}
		listeners[address] = listener
	}
	served.Listener = listeners[address]
	return served, nil
}
