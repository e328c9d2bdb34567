// Command paidup turns a billing provider's webhooks into entitlements. Run
// "paidup demo" to see it work, or "paidup --help" for its commands.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/paidup-dev/paidup/internal/cli"
)

func main() {
	ctx, stop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		stop()
		<-signals
		// Nothing is lost: only what was committed has been acknowledged.
		fmt.Fprintln(os.Stderr, "paidup: stopped at once by a second signal")
		os.Exit(1)
	}()
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
