package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/url"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
)

type emulatorCommand struct {
	Connection string `placeholder:"NAME" help:"The connection to emulate; needed where there are several."`
	Listen     string `placeholder:"HOST:PORT" help:"A loopback address; the default is that of the connection's api_url."`
	WebhookURL string `placeholder:"URL" help:"The whole URL to send webhooks to, on loopback; the default is the server at \"listen\"."`
}

func (*emulatorCommand) Help() string {
	return `It imitates Polar for your own catalog, with a checkout page, a portal, and controls to renew, cancel, refund and move time on.
The connection's api_url must point at loopback, and its mode be sandbox. All is forgotten when it stops.

Example:

	paidup emulator
	paidup emulator --webhook-url http://127.0.0.1:3000/paidup/webhooks/polar`
}

func (c *emulatorCommand) Run(ctx context.Context, e *env) error {
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	opts := emulator.Options{Config: cfg, Log: e.logger("text", slog.LevelInfo)}
	if opts.Connection, err = chooseConnection(cfg, c.Connection); err != nil {
		return err
	}
	if err := emulator.Check(cfg, opts.Connection); err != nil {
		return err
	}
	if opts.WebhookURL, err = c.webhookURL(cfg, opts.Connection); err != nil {
		return err
	}
	api, err := url.Parse(cfg.Connections[opts.Connection].APIURL)
	if err != nil {
		return err
	}
	listener, err := emulator.Listen(cmp.Or(c.Listen, net.JoinHostPort(api.Hostname(), cmp.Or(api.Port(), "80"))))
	if err != nil {
		return err
	}
	defer listener.Close()
	opts.URL = "http://" + listener.Addr().String()
	polar, err := emulator.New(opts)
	if err != nil {
		return err
	}
	t := &table{}
	t.row("Emulating Polar at " + opts.URL + ", which is also the page of controls.")
	t.row("Webhooks go to " + opts.WebhookURL + ".")
	if err := t.write(e.stdout); err != nil {
		return err
	}
	return polar.Serve(ctx, listener)
}

func (c *emulatorCommand) webhookURL(cfg config.Config, connection string) (string, error) {
	if c.WebhookURL != "" {
		return c.WebhookURL, nil
	}
	u, err := serverURL(cfg, webhookPath(connection), "--webhook-url")
	if err != nil {
		return "", err
	}
	return u.String(), nil
}
