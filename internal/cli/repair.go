package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/store"
)

// eventSelection is one event, or all that match.
type eventSelection struct {
	ID         string `arg:"" optional:"" help:"Paidup's id for the event, or the provider's."`
	All        bool   `help:"Every event that matches the filters, oldest first."`
	Connection string `placeholder:"NAME" help:"With --all, only this connection's events."`
	Type       string `placeholder:"TYPE" help:"With --all, only events of this type."`
	Since      *age   `placeholder:"AGE" help:"With --all, only events received within this time, such as 30d."`
	output
}

type eventAction func(in *inbox.Inbox, ctx context.Context, id, actor string) (inbox.Event, error)

// run needs the secrets: whether an event waits for a read depends on the API token.
func (c *eventSelection) run(ctx context.Context, e *env, one eventAction, state string) error {
	if c.All == (c.ID != "") {
		return usagef("name one event, or give --all")
	}
	if !c.All && (c.Connection != "" || c.Type != "" || c.Since != nil) {
		return usagef("filters go with --all, not with one event")
	}
	return e.withApp(ctx, config.Load, func(a *app.App) error {
		if c.All {
			return c.runAll(ctx, e, a, state)
		}
		event, err := one(a.Inbox, ctx, c.ID, operator())
		if err == nil {
			err = c.print(e, event, func(t *table) { showEvents(t, []inbox.Event{event}) })
		}
		if err == nil && event.Error != "" {
			err = fmt.Errorf("%s is still %s", event.ID, event.State)
		}
		return err
	})
}

func (c *eventSelection) runAll(ctx context.Context, e *env, a *app.App, state string) error {
	var since time.Time
	if c.Since != nil {
		since = a.DB.Now().Add(-time.Duration(*c.Since))
	}
	filter := inbox.Filter{State: state, Connection: c.Connection, Type: c.Type}
	total, err := a.Inbox.ReplayAll(ctx, filter, since, operator(), func(soFar inbox.Batch) {
		fmt.Fprintf(e.stderr, "%d events so far\n", soFar.Tried+soFar.Skipped)
	})
	if err != nil {
		return err
	}
	err = c.print(e, total, func(t *table) {
		t.row(fmt.Sprintf("Tried: %d. Failed: %d. Skipped, with no payload left: %d.", total.Tried, len(total.Failures), total.Skipped))
		if total.Pending > 0 {
			t.row(fmt.Sprintf("Not finished yet, and waiting for a running server to ask the provider: %d.", total.Pending))
		}
		if total.Revived > 0 {
			t.row(fmt.Sprintf("Had been abandoned, and were tried too: %d.", total.Revived))
		}
		for _, failure := range total.Failures {
			t.row(failure)
		}
	})
	if err == nil && len(total.Failures) > 0 {
		err = fmt.Errorf("%d of the events failed", len(total.Failures))
	}
	return err
}

type eventsRetryCommand struct {
	eventSelection
	State string `placeholder:"STATE" help:"With --all, only pending, failed or abandoned events."`
}

func (*eventsRetryCommand) Help() string {
	return `--all tries abandoned events too; --state failed leaves them. An event that needs a
read from the provider becomes pending, and a running server makes the read.

Example:

	paidup events retry ev_12`
}

func (c *eventsRetryCommand) Run(ctx context.Context, e *env) error {
	state := store.EventState(cmp.Or(strings.ToLower(c.State), string(store.Unfinished)))
	switch {
	case c.State != "" && !c.All:
		return usagef("--state goes with --all")
	case state.Finished():
		return usagef("%s events are finished; use paidup events replay for them", state)
	}
	return c.run(ctx, e, (*inbox.Inbox).Retry, string(state))
}

type eventsReplayCommand struct {
	eventSelection
	State string `placeholder:"STATE" help:"With --all, only events in this state."`
}

func (*eventsReplayCommand) Help() string {
	return `Use it after an upgrade, or after setting subject_metadata_key. An event that
translates as it did before changes nothing, and none can undo a newer one.

Example:

	paidup events replay --all --state ignored --since 30d`
}

func (c *eventsReplayCommand) Run(ctx context.Context, e *env) error {
	if c.State != "" && !c.All {
		return usagef("--state goes with --all")
	}
	return c.run(ctx, e, (*inbox.Inbox).Replay, c.State)
}

type eventsAbandonCommand struct {
	ID string `arg:"" help:"Paidup's id for the event, or the provider's."`
	output
}

func (*eventsAbandonCommand) Help() string {
	return `Nothing that the event has done is undone. It stays in the list of unfinished ones, and
a retry, a redelivery or a read of its object can still finish it.

Example:

	paidup events abandon ev_12`
}

func (c *eventsAbandonCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		event, err := a.Inbox.Abandon(ctx, c.ID, operator())
		if err != nil {
			return err
		}
		return c.print(e, event, func(t *table) { showEvents(t, []inbox.Event{event}) })
	})
}

type eventsPruneCommand struct {
	OlderThan age  `required:"" placeholder:"AGE" help:"Such as 90d."`
	DryRun    bool `help:"Only count."`
	output
}

func (*eventsPruneCommand) Help() string {
	return `Every event's key stays, so a late redelivery is still a duplicate. A server also
prunes by itself, after prune_after.

Example:

	paidup events prune --older-than 90d --dry-run`
}

func (c *eventsPruneCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		p, err := a.Inbox.Prune(ctx, time.Duration(c.OlderThan), c.DryRun, operator())
		if err != nil {
			return err
		}
		return c.print(e, p, func(t *table) {
			t.row("Received before", timestamp(p.Before))
			t.row(dryOr(p.DryRun, "Payloads to drop", "Payloads dropped"), number(p.Payloads))
			t.row("Unfinished, left whole", number(p.Unfinished))
		})
	})
}

// age is a duration that may be given in days or weeks.
type age time.Duration

func (a *age) UnmarshalText(text []byte) error {
	d, err := config.ParseDuration(string(text))
	*a = age(d)
	return err
}
