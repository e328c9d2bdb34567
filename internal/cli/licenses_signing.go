package cli

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ops/archive"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/usage"
)

type licensesTokenCommand struct {
	Subject string  `arg:"" help:"Whose device it is."`
	Device  string  `arg:"" help:"Your program's id for the machine."`
	Until   string  `required:"" placeholder:"TIME" help:"When the token expires, in UTC unless it has a zone. A date alone means the end of that day."`
	Label   *string `placeholder:"TEXT" help:"A name for people. It replaces an earlier one."`
	Reason  string  `required:"" help:"Why; it is kept in history."`
	output
}

func (*licensesTokenCommand) Help() string {
	return `The machine takes one of the subject's places, unless it has one. Nothing can take the token back.
The token goes to standard output, and its real expiry to standard error.

Example:

	paidup licenses token org_42 lab-1 --until 2030-12-31 --reason air-gapped`
}

func (c *licensesTokenCommand) Run(ctx context.Context, e *env) error {
	until, err := sheet.ParseUntil(c.Until)
	if err != nil {
		return usagef("--until %w", err)
	}
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		made, err := a.Licenses.LongToken(ctx, c.Subject, usage.OfflineRequest{Device: c.Device, Label: c.Label, Until: until, Reason: c.Reason}, operator())
		if err != nil {
			return err
		}
		fmt.Fprintf(e.stderr, "The token expires at %s.\n", timestamp(made.ExpiresAt))
		if made.Shortened {
			fmt.Fprintln(e.stderr, "That is sooner than you asked, since the subject's devices are due to end then.")
		}
		return c.print(e, made, func(t *table) { t.row(made.Token) })
	})
}

// alwaysJSON lets a script pass --json to a command that prints nothing else.
type alwaysJSON struct {
	JSON bool `help:"The result is JSON with or without this."`
}

type licensesKeygenCommand struct {
	File string `arg:"" optional:"" default:"license.pem" help:"The new file; the default is license.pem."`
	alwaysJSON
}

func (*licensesKeygenCommand) Help() string {
	return `It needs no configuration, and never overwrites a file. Only you may read the file. The public
key goes to standard output, as the JWKS that your program pins.

Example:

	paidup licenses keygen
	paidup licenses keygen license-2.pem`
}

const afterKeygen = `Wrote the private key to %s. Back it up, and keep it out of version control.
Next, name it under [licenses], by its path from the configuration's folder:

	signing_keys = [%q]

Then build the public key into your program. If you have a signing key already, list the
new one second, and move it first only when your buyers' programs know it.
`

func (c *licensesKeygenCommand) Run(e *env) error {
	if c.File == "" || c.File == "-" {
		return usagef("name a new file for the private key, such as license.pem")
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	err = archive.CreateFile(c.File, func(f *os.File) error { return pem.Encode(f, &pem.Block{Type: "PRIVATE KEY", Bytes: der}) })
	if err != nil {
		return err
	}
	defer fmt.Fprintf(e.stderr, afterKeygen, printable(c.File), "file:"+c.File)
	return printPublicKeys(e, key)
}

type licensesPublicKeysCommand struct{ alwaysJSON }

func (*licensesPublicKeysCommand) Help() string {
	return `It prints what a server with this configuration has at /.well-known/jwks.json, and needs no
database. The first key is the one that signs.

Example:

	paidup licenses public-keys`
}

func (*licensesPublicKeysCommand) Run(e *env) error {
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	keys := config.SigningKeys(cfg)
	if len(keys) == 0 {
		return errors.New(`the configuration has no [licenses]; run "paidup licenses keygen", and name its file under signing_keys`)
	}
	return printPublicKeys(e, keys...)
}

func printPublicKeys(e *env, keys ...ed25519.PrivateKey) error {
	tokens, err := usage.NewTokens(keys, 0)
	if err != nil {
		return err
	}
	return writeJSON(e.stdout, tokens.Public)
}
