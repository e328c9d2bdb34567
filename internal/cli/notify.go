package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/outbound/notify"
)

type notifyCommand struct {
	List notifyListCommand `cmd:"" help:"Show each channel, and why it fails if it does."`
	Test notifyTestCommand `cmd:"" help:"Send a test message."`
}

func (*notifyCommand) Help() string { return (*notifyTestCommand).Help(nil) }

type notifyListCommand struct{ output }

func (*notifyListCommand) Help() string {
	return `The exit code is 1 while any channel is failing.

Example:

	paidup notify list`
}

func (c *notifyListCommand) Run(ctx context.Context, e *env) error {
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		page, err := a.Channels.List(ctx)
		err = printPage(e, c.output, page, err, "channels", func(t *table) {
			t.row("CHANNEL", "TO", "WAITING", "LAST SENT", "FAILURE")
			for _, ch := range page.Items {
				t.row(ch.Name, cmp.Or(ch.Address, ch.Kind), number(ch.Waiting), orDash(timestamp(ch.SentAt)), orDash(ch.Error))
			}
		})
		if err == nil && slices.ContainsFunc(page.Items, func(ch notify.Channel) bool { return ch.Error != "" }) {
			return errors.New("notifications are failing, and will be tried again")
		}
		return err
	})
}

type notifyTestCommand struct {
	Channel string `arg:"" optional:"" help:"The NAME of a [notify.NAME]; the default is every channel."`
	output
}

func (*notifyTestCommand) Help() string {
	return `A test is sent at once, and needs no running server. The exit code is 1 if a channel does not take it.

Example:

	paidup notify test`
}

func (c *notifyTestCommand) Run(ctx context.Context, e *env) error {
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		page, err := a.Channels.Test(ctx, c.Channel)
		err = printPage(e, c.output, page, err, "channels", func(t *table) {
			for _, test := range page.Items {
				t.row(test.Name, test.Address, cmp.Or(test.Error, "sent"))
			}
		})
		for _, test := range page.Items {
			if test.Error != "" {
				err = errors.Join(err, fmt.Errorf("the test to %s failed", cmp.Or(test.Address, test.Name)))
			}
		}
		return err
	})
}
