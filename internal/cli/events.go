package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
)

type eventsCommand struct {
	List    eventsListCommand    `cmd:"" help:"List events: unfinished ones oldest first, others newest first."`
	Show    eventsShowCommand    `cmd:"" help:"Show one event, with its payload."`
	Retry   eventsRetryCommand   `cmd:"" help:"Try unfinished events now."`
	Abandon eventsAbandonCommand `cmd:"" help:"Stop retrying an event."`
	Replay  eventsReplayCommand  `cmd:"" help:"Translate stored payloads again."`
	Prune   eventsPruneCommand   `cmd:"" help:"Drop the payloads of old finished events."`
}

func (*eventsCommand) Help() string {
	return `Example:

	paidup events list --state unfinished`
}

type eventsListCommand struct {
	State      string `placeholder:"STATE" help:"pending, failed, abandoned, processed or ignored; or unfinished, for the first three."`
	Connection string `placeholder:"NAME" help:"Only this connection's events."`
	Type       string `placeholder:"TYPE" help:"Only events of this type, such as order.paid."`
	paging
	output
}

func (*eventsListCommand) Help() string {
	return `Example:

	paidup events list --state unfinished --connection polar`
}

func (c *eventsListCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		page, err := a.Inbox.List(ctx, inbox.Filter{
			State: c.State, Connection: c.Connection, Type: c.Type, Cursor: c.Cursor, Limit: c.Limit,
		})
		return printPage(e, c.output, page, err, "events", func(t *table) { showEvents(t, page.Items) })
	})
}

func showEvents(t *table, events []inbox.Event) {
	t.row("ID", "RECEIVED", "CONNECTION", "TYPE", "STATE", "ATTEMPTS", "WHY")
	for _, event := range events {
		why := cmp.Or(fault.Plain(event.Error), event.Note)
		if why == "" && event.Awaits != "" {
			why = "awaits a read of " + event.Awaits
		}
		t.row(event.ID, timestamp(event.ReceivedAt), event.Connection, orDash(event.Type), string(event.State),
			number(event.Attempts), orDash(why))
	}
}

type eventsShowCommand struct {
	ID string `arg:"" help:"Paidup's id for the event, or the provider's."`
	output
}

func (*eventsShowCommand) Help() string {
	return `Secrets in the payload are masked.

Example:

	paidup events show ev_12`
}

func (c *eventsShowCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		event, err := a.Inbox.Event(ctx, c.ID)
		if err != nil {
			return err
		}
		if err := c.print(e, event, func(t *table) { showEvent(t, event) }); err != nil || c.JSON || event.Payload == nil {
			return err
		}
		fmt.Fprintln(e.stdout)
		return writeJSON(e.stdout, event.Payload)
	})
}

func showEvent(t *table, event inbox.Event) {
	t.field("ID", event.ID)
	t.field("Connection", event.Connection)
	t.field("Provider ID", event.ProviderID)
	t.field("Type", event.Type)
	t.field("State", string(event.State))
	t.field("Customer", event.CustomerID)
	t.field("Received", timestamp(event.ReceivedAt))
	t.field("Processed", timestamp(event.ProcessedAt))
	t.field("Abandoned", timestamp(event.AbandonedAt))
	t.field("Attempts", number(event.Attempts))
	t.field("Note", event.Note)
	t.field("Error", fault.Plain(event.Error))
	t.field("Awaits", event.Awaits)
	t.field("Next try", timestamp(event.RetryAt))
	if event.Payload == nil {
		t.field("Payload", cmp.Or(event.PayloadText, "(empty, pruned or erased)"))
	}
}
