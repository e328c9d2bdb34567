package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
)

type serveCommand struct {
	AcceptAccessLoss bool       `help:"Start even if the catalog no longer maps purchases that give access."`
	LogFormat        string     `enum:"text,json" default:"text" help:"text or json."`
	LogLevel         slog.Level `default:"info" help:"debug, info, warn or error."`
}

func (*serveCommand) Help() string {
	return `The catalog in the configuration takes effect at the start, for stored purchases too.
An earlier catalog waits until no process with a newer one runs.
SIGTERM or Ctrl-C finishes the requests in progress and stops; a second signal stops at once.

Example:

	paidup serve --config /etc/paidup/paidup.toml --log-format json`
}

func (c *serveCommand) Run(ctx context.Context, e *env) error {
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	if len(cfg.Connections)+len(cfg.Plans)+len(cfg.Keys) == 0 {
		return config.Problem(cfg, `has no connections, plans or keys, so there is nothing to serve; add them, or begin in a new folder with "paidup init"`)
	}
	// The port comes first: a start that cannot listen must not publish its
	// catalog to the server that holds the port.
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return config.Problem(cfg, fmt.Sprintf("%v; stop whatever has that port, or choose another address", err), "listen")
	}
	defer listener.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	manageMemory(ctx, cfg.MaxBodyBytes)
	log := e.logger(c.LogFormat, c.LogLevel)
	a, err := app.Open(ctx, cfg, app.Options{Publish: true, AcceptAccessLoss: c.AcceptAccessLoss, Log: log})
	if err != nil {
		if ctx.Err() != nil {
			log.Info("stopped before the start was complete")
			return nil
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		conn := cfg.Connections[name]
		log.Info("receiving webhooks", "connection", name, "provider", conn.Provider, "mode", conn.Mode,
			"path", webhookPath(name), "reads_provider", a.Shop.Providers[name].Authorized)
	}
	if len(a.Sessions.Keys) > 0 {
		log.Info("serving the console", "url", "http://"+listener.Addr().String()+"/console")
	}
	log.Info("listening", "address", listener.Addr().String(), "version", currentVersion())

	defer context.AfterFunc(ctx, func() { log.Info("stopping; a second signal stops at once") })()
	if err := errors.Join(a.Serve(ctx, listener), a.Close()); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}
