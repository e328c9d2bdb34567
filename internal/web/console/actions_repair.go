package console

import (
	"context"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/store"
)

// onEvent completes an action that takes one event.
func onEvent(a action, operate func(ctx context.Context, id, actor string) (inbox.Event, error)) action {
	a.section, a.about = "events", []string{"event"}
	a.do = func(ctx context.Context, form url.Values, actor string) (result, error) {
		e, err := operate(ctx, form.Get("event"), actor)
		if e.Error != "" && !a.careful {
			return undone("%s failed again: %s", e.ID, e.Error), err
		}
		return done("%s is now %s.", e.ID, e.State), err
	}
	return a
}

func (c *console) retryEvent() action {
	return onEvent(action{title: "Retry this event", button: "Retry", text: "Paidup tries it now, and does not wait for its turn."}, c.Inbox.Retry)
}

func (c *console) replayEvent() action {
	return onEvent(action{
		title: "Replay this event", button: "Replay", text: "Paidup translates the stored payload again, which matters only after an upgrade or a changed setting.",
	}, c.Inbox.Replay)
}

func (c *console) abandonEvent() action {
	return onEvent(action{
		title: "Abandon this event?", button: "Abandon", careful: true, danger: true,
		text: "Paidup stops retrying it, so what it says may never take effect. It stays in the list, and you can still retry it yourself.",
	}, c.Inbox.Abandon)
}

func (c *console) retryEvents() action {
	return action{
		section: "events", title: "Retry these events", button: "Retry", about: []string{"state", "connection", "type"},
		text: "Paidup tries each of them now, oldest first.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			f := inbox.Filter{State: form.Get("state"), Connection: form.Get("connection"), Type: form.Get("type")}
			// Finished events would be replayed, which is not what the button says.
			if !unfinished(f.State) {
				f.State = string(store.Unfinished)
			}
			b, err := c.Inbox.ReplayAll(ctx, f, time.Time{}, actor, func(inbox.Batch) {})
			if err != nil {
				return result{}, err
			}
			if len(b.Failures) > 0 {
				return undone("Retried %s, and %d failed again. %s", count(b.Tried, "event"), len(b.Failures), b.Failures[0]), nil
			}
			return done("Retried %s.", count(b.Tried, "event")), nil
		},
	}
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

func (c *console) push() action {
	return action{
		section: "pushes", title: "Push again", button: "Push again", about: []string{"subject", "target"},
		text: "Paidup sends the subject's latest entitlements again.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			q, err := c.Pushes.Again(ctx, push.Request{Target: form.Get("target"), Subject: form.Get("subject")}, actor)
			return done("Queued %s.", count(q.Queued, "push")), err
		},
	}
}

func (c *console) pushAll() action {
	return action{
		section: "pushes", title: "Push every subject again?", button: "Push all", careful: true, about: []string{"target"},
		text: "The target gets one request for each subject that Paidup has seen, and any pause ends. Once queued, they cannot be called back.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			q, err := c.Pushes.Again(ctx, push.Request{Target: form.Get("target"), All: true}, actor)
			return done("Queued %s.", count(q.Queued, "push")), err
		},
	}
}

func (c *console) retryReceipt() action {
	return action{
		section: "receipts", title: "Send this receipt?", button: "Send", careful: true, about: []string{"receipt"},
		text: "If its state is unknown, the buyer may have it already and would get a second. The mail service's log will tell.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			r, err := c.Receipts.Retry(ctx, form.Get("receipt"), actor)
			return done("%s is queued.", r.ID), err
		},
	}
}

func (c *console) retryReceipts() action {
	return action{
		section: "receipts", title: "Retry refused receipts", button: "Retry", text: "None of them was sent, so nobody gets a second.",
		do: func(ctx context.Context, _ url.Values, actor string) (result, error) {
			queued, err := c.Receipts.RetryRefused(ctx, actor)
			return done("Queued %s.", count(len(queued.Items), "receipt")), err
		},
	}
}
