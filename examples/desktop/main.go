// Command desktop is a program that is sold with licence keys. Once activated,
// it works with the server stopped.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/license"
)

const (
	paidupURL = "http://127.0.0.1:8080"
	usage     = "usage: desktop run | activate KEY [DEVICE TO REPLACE] | deactivate | device | install TOKEN"
)

// Save your server's /.well-known/jwks.json over this file before you build.
//
//go:embed jwks.json
var publicKeys []byte

func main() {
	folder, err := os.UserConfigDir()
	if err == nil {
		store := license.File(filepath.Join(folder, "paidup-desktop-example", "license.json"))
		err = command(context.Background(), license.Config{URL: paidupURL, PublicKeys: publicKeys, Store: store}, os.Args[1:], os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func command(ctx context.Context, cfg license.Config, args []string, out io.Writer) error {
	client, err := license.New(cfg)
	if err != nil {
		return err
	}
	// Arguments that were left out are empty.
	args = append(args, "", "", "")
	switch args[0] {
	case "run":
		return run(ctx, client, out)
	case "activate":
		return activate(ctx, client, args[1], args[2], out)
	case "deactivate":
		return client.Deactivate(ctx)
	case "device":
		fmt.Fprintln(out, client.Device())
		return nil
	case "install":
		_, err := client.Install(args[1])
		return err
	}
	return errors.New(usage)
}

// run is the work that buyers pay for.
func run(ctx context.Context, client *license.Client, out io.Writer) error {
	l, err := client.Refresh(ctx)
	if err != nil {
		return withDevices(err)
	}
	if !l.Has("pro") {
		return errors.New("this needs the pro edition")
	}
	if l.RefreshErr != nil {
		fmt.Fprintf(out, "Working offline, until %s.\n", l.ExpiresAt.Format(time.DateOnly))
	}
	fmt.Fprintln(out, "Here is your report.")
	return nil
}

func activate(ctx context.Context, client *license.Client, key, replace string, out io.Writer) error {
	// A device needs no label.
	host, _ := os.Hostname()
	if _, err := client.Activate(ctx, license.ActivateRequest{Key: key, Label: host, Replace: replace}); err != nil {
		return withDevices(err)
	}
	fmt.Fprintln(out, "Activated.")
	return nil
}

// withDevices adds the devices that the buyer could replace, where there is no room.
func withDevices(err error) error {
	var list strings.Builder
	if refusal, ok := errors.AsType[*license.Refusal](err); ok {
		for _, d := range refusal.Devices {
			if d.Active {
				fmt.Fprintf(&list, "\n  desktop activate KEY %s   # %q, since %s", d.ID, d.Label, d.Since.Format(time.DateOnly))
			}
		}
	}
	return fmt.Errorf("%w%s", err, list.String())
}
