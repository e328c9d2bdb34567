package console

import (
	"context"
	"net/url"

	"github.com/paidup-dev/paidup/internal/outbound/push"
)

func (c *console) push() action {
	return action{
		section: "pushes", title: "Push again", button: "Push again", about: []string{"subject", "target"},
		text: "Paidup sends the subject's latest entitlements again.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			q, err := c.Pushes.Again(ctx, push.Request{Target: form.Get("target"), Subject: form.Get("subject")}, actor)
			return underWay("Queued %s.", count(q.Queued, "push")), err
		},
	}
}

func (c *console) pushAll() action {
	return action{
		section: "pushes", title: "Push every subject again?", button: "Push all", careful: true, about: []string{"target"},
		text: "The target gets one request for each subject that Paidup has seen, and any pause ends. Once queued, they cannot be called back.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			q, err := c.Pushes.Again(ctx, push.Request{Target: form.Get("target"), All: true}, actor)
			return underWay("Queued %s.", count(q.Queued, "push")), err
		},
	}
}

func (c *console) retryReceipt() action {
	return action{
		section: "receipts", title: "Send this receipt?", button: "Send", careful: true, about: []string{"receipt"},
		text: "If its state is unknown, the buyer may have it already and would get a second. The mail service's log will tell.",
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			r, err := c.Receipts.Retry(ctx, form.Get("receipt"), actor)
			return underWay("%s is queued.", r.ID), err
		},
	}
}

func (c *console) retryReceipts() action {
	return action{
		section: "receipts", title: "Retry refused receipts", button: "Retry", text: "None of them was sent, so nobody gets a second.",
		do: func(ctx context.Context, _ url.Values, actor string) (result, error) {
			queued, err := c.Receipts.RetryRefused(ctx, actor)
			if len(queued.Items) == 0 {
				return result{notice: notice{warn, "No receipt is refused now, so none was queued."}}, err
			}
			return underWay("Queued %s.", count(len(queued.Items), "receipt")).then("receipts"), err
		},
	}
}
