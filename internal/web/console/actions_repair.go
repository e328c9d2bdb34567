package console

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/store"
)

// onEvent completes an action that takes one event.
func onEvent(a action, operate func(ctx context.Context, id, actor string) (inbox.Event, error)) action {
	a.section, a.about = "events", []string{"event"}
	a.do = func(ctx context.Context, form url.Values, actor string) (result, error) {
		e, err := operate(ctx, form.Get("event"), actor)
		switch {
		case e.Error != "" && !a.careful:
			return undone("%s failed again: %s", e.ID, fault.Plain(e.Error)), err
		case e.State == store.Pending:
			return underWay("Still trying %s: Paidup is asking the provider. This page shows the result.", e.ID), err
		}
		return done("%s is now %s.", e.ID, e.State), err
	}
	return a
}

func (c *console) retryEvent() action {
	a := onEvent(action{title: "Retry this event", button: "Retry", text: "Paidup tries it now, and does not wait for its turn."}, c.Inbox.Retry)
	retry := a.do
	a.do = func(ctx context.Context, form url.Values, actor string) (result, error) {
		e, err := c.Inbox.Event(ctx, form.Get("event"))
		if err != nil || e.State == store.Abandoned && form.Has("was") && form.Get("was") != string(e.State) {
			return undone("%s was abandoned after you opened it, so it was not retried. Press Retry now again if you mean to.", e.ID), err
		}
		return retry(ctx, form, actor)
	}
	return a
}

func (c *console) replayEvent() action {
	return onEvent(action{
		title: "Replay this event", button: "Replay", text: "Paidup translates the stored payload again, which matters only after an upgrade or a changed setting.",
	}, c.Inbox.Replay)
}

func (c *console) abandonEvent() action {
	return onEvent(action{
		title: "Abandon this event?", button: "Abandon", careful: true, danger: true,
		text: "Paidup stops retrying it, so what it says takes no effect unless you retry it, the provider sends it again, or a reconciliation finds the same.",
		look: c.lookAtAbandoning,
	}, c.Inbox.Abandon)
}

func (c *console) lookAtAbandoning(ctx context.Context, form url.Values, s *screen) error {
	e, err := c.Inbox.Event(ctx, form.Get("event"))
	if err != nil {
		return err
	}
	about, errAbout := c.Explainer.Search(ctx, e.ID)
	buyer, errBuyer := c.Ledger.Customer(ctx, e.Connection, e.CustomerID)
	s.tell("Event", eventType(e)+", "+e.ID)
	for _, m := range about.Items {
		s.tell("Subject", m.Subject)
	}
	s.tell("Buyer", buyerText(buyer, e.CustomerID))
	s.tell("Received", exactTime(e.ReceivedAt))
	s.tell("Why", capital(fault.Plain(e.Error)))
	switch {
	case e.State.Finished() || e.State == store.Abandoned:
		s.title, s.moot = "This event is "+string(e.State)+" already", true
	case e.Awaits != "":
		s.text = "This only takes it off the list of failed and pending events. What it said has taken effect, and that stays. " +
			"Paidup goes on asking the provider, whose answer still finishes the event."
	}
	return cmp.Or(errAbout, errBuyer)
}

func (c *console) retryEvents() action {
	return action{
		section: "events", title: "Retry these events", button: "Retry", about: []string{"state", "connection", "type"},
		text: "Paidup tries each of them now, oldest first. Abandoned events are left, unless those are the ones chosen.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			f := inbox.Filter{State: form.Get("state"), Connection: form.Get("connection"), Type: form.Get("type")}
			// Finished events would be replayed, which is not what the button says.
			if !unfinished(f.State) {
				f.State = string(store.Unfinished)
			}
			f.LeaveAbandoned = f.State != string(store.Abandoned)
			b, err := c.Inbox.ReplayAll(ctx, f, time.Time{}, actor, func(inbox.Batch) {})
			did := retried(b)
			if b.Pending > 0 {
				// They have left the list of failed events, and may come back to it.
				did.next = link("events", "state", string(store.Unfinished), "connection", f.Connection, "type", f.Type)
			}
			return did, err
		},
	}
}

func retried(b inbox.Batch) result {
	switch {
	case b.Tried == 0:
		return needless("Nothing was retried: those events have been finished or abandoned.")
	case len(b.Failures) > 0:
		return undone("Retried %s, and %d failed again. %s", count(b.Tried, "event"), len(b.Failures), b.Failures[0])
	case b.Pending > 0:
		return underWay("Still trying %s of %s: Paidup is asking the provider. This page shows the result.", number(b.Pending), count(b.Tried, "event"))
	}
	return done("Retried %s.", count(b.Tried, "event"))
}

func (c *console) reconcile() action {
	return action{
		section: "reconciliations", title: "Reconcile", button: "Reconcile", about: []string{"connection", "subject", "dry_run"},
		text: "Paidup reads the provider's records, and takes in whatever it has missed.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			request := reconcile.Request{Connection: form.Get("connection"), DryRun: form.Has("dry_run")}
			if form.Has("subject") {
				request.Subject = new(form.Get("subject"))
			}
			runs, err := c.Reconciler.Start(ctx, request, actor)
			if len(runs) == 1 {
				return result{next: runLink(runs[0].ID)}, err
			}
			return result{next: "reconciliations"}, err
		},
	}
}
