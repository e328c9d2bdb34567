package cli

import (
	"cmp"
	"context"

	"github.com/paidup-dev/paidup/internal/sandbox/demo"
)

type demoCommand struct {
	Exit   bool   `help:"End with the story, and do not go on serving."`
	Listen string `placeholder:"HOST:PORT" help:"A loopback address for the server; the default is a free port."`
}

func (*demoCommand) Help() string {
	return `It runs the real server against imitations of Polar and the App Store, on a
temporary database, and then prints commands to try. It reads no configuration
and uses no network.

Example:

	paidup demo --listen 127.0.0.1:8080`
}

func (c *demoCommand) Run(ctx context.Context, e *env) error {
	return demo.Run(ctx, demo.Options{Listen: cmp.Or(c.Listen, demo.AnyPort), Exit: c.Exit, Stdout: e.stdout, Stderr: e.stderr})
}
