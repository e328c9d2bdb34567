package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/outbound/push"
)

type pushesCommand struct {
	List  pushesListCommand  `cmd:"" help:"Show each target's backlog and failures."`
	Again pushesAgainCommand `cmd:"" help:"Push the latest state again, of one subject or of all."`
}

func (*pushesCommand) Help() string { return (*pushesListCommand).Help(nil) }

type pushesListCommand struct{ output }

func (*pushesListCommand) Help() string {
	return `The exit code is 1 while any push or notice is failing.

Example:

	paidup pushes list`
}

func (c *pushesListCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Pushes.Targets(ctx)
		err = printPage(e, c.output, page, err, "targets", func(t *table) { showTargets(t, page.Items) })
		for _, target := range page.Items {
			if len(target.Failures) > 0 {
				err = errors.Join(err, fmt.Errorf("pushes to %s are failing, and will be tried again", target.Name))
			} else if target.Failing() {
				err = errors.Join(err, fmt.Errorf("notices to %s are failing, and will be tried again", target.Name))
			}
		}
		return err
	})
}

func showTargets(t *table, targets []push.Target) {
	t.row("TARGET", "QUEUED", "OLDEST", "PAUSED UNTIL")
	for _, target := range targets {
		t.row(target.Name, number(target.Queued), orDash(timestamp(target.OldestAt)), orDash(timestamp(target.PausedUntil)))
	}
	for _, target := range targets {
		for i, f := range target.Failures {
			if i == 0 {
				t.row()
				t.row("FAILING AT "+target.Name, "ATTEMPTS", "NEXT TRY", "WHY")
			}
			t.row(f.Subject, number(f.Attempts), timestamp(f.RetryAt), f.Error)
		}
		if target.Notices != nil {
			showNotices(t, target.Name, *target.Notices)
		}
	}
}

func showNotices(t *table, target string, b push.NoticeBacklog) {
	t.row()
	t.row("NOTICES TO", "QUEUED", "OLDEST", "PAUSED UNTIL")
	t.row(target, number(b.Queued), orDash(timestamp(b.OldestAt)), orDash(timestamp(b.PausedUntil)))
	for i, f := range b.Failures {
		if i == 0 {
			t.row()
			t.row("FAILING NOTICE", "SUBJECT", "ATTEMPTS", "NEXT TRY", "WHY")
		}
		t.row(string(f.Type)+" "+f.About, orDash(f.Subject), number(f.Attempts), timestamp(f.RetryAt), f.Error)
	}
}

type pushesAgainCommand struct {
	Subject    string `arg:"" optional:"" help:"Whose entitlements to push."`
	All        bool   `help:"Every subject that Paidup has seen."`
	Target     string `placeholder:"NAME" help:"The default is every target."`
	NewVersion bool   `help:"Give the state a new version, so that it replaces what targets took before a restore."`
	output
}

func (*pushesAgainCommand) Help() string {
	return `Use --all to fill a new target, or one that lost its data. A running server sends the pushes.

Example:

	paidup pushes again --all --target licensing`
}

func (c *pushesAgainCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		q, err := a.Pushes.Again(ctx, push.Request{Target: c.Target, Subject: c.Subject, All: c.All, NewVersion: c.NewVersion}, operator())
		if err != nil {
			return err
		}
		return c.print(e, q, func(t *table) { t.row("Pushes queued", number(q.Queued)) })
	})
}
