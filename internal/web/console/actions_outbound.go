package console

import (
	"context"
	"net/url"
	"strconv"

	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/store"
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
		text: "Paidup queues it, and mails it to the buyer.",
		look: c.lookAtReceipt,
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			attempts, err := strconv.ParseInt(form.Get("attempts"), 10, 64)
			if err != nil {
				return result{}, errAskAgain
			}
			r, err := c.Receipts.RetryAsSeen(ctx, form.Get("receipt"), attempts, actor)
			if r.Purchase != "" {
				return underWay("The mail with a new licence key is queued."), err
			}
			return underWay("The receipt for %s is queued.", receiptAmount(r)), err
		},
	}
}

func (c *console) lookAtReceipt(ctx context.Context, form url.Values, s *screen) error {
	r, err := c.Receipts.Get(ctx, form.Get("receipt"))
	if err != nil {
		return err
	}
	buyer, err := c.Ledger.Customer(ctx, r.Connection, r.CustomerID)
	s.tell("Buyer", buyerText(buyer, r.CustomerID))
	what := "receipt"
	if r.Purchase == "" {
		s.tell("Amount", receiptAmount(r))
	} else {
		what, s.title = "mail", "Mail a new licence key?"
		s.tell("Purchase", r.Purchase)
	}
	s.tell("Created", exactTime(r.CreatedAt))
	s.tell("State", capital(string(r.State)))
	s.tell("Why", capital(r.Error))
	s.shown = []string{"attempts", strconv.FormatInt(r.Attempts, 10)}
	switch {
	case r.State == store.Sent || inTransit(r):
		s.title, s.moot = "This "+what+" is "+string(r.State)+" already", true
	case buyer.Erased:
		s.title, s.moot = "This buyer was erased, so there is no address to send to", true
	case r.MaybeSent:
		s.warn("The buyer may have it already, and would get a second. The mail service's log will tell.")
	}
	return err
}

func (c *console) retryReceipts() action {
	return action{
		section: "receipts", title: "Retry refused receipts", button: "Retry", text: "None of them was sent, so nobody gets a second.",
		do: func(ctx context.Context, _ url.Values, actor string) (result, error) {
			queued, err := c.Receipts.RetryRefused(ctx, actor)
			if len(queued.Items) == 0 {
				return needless("No receipt is refused now, so none was queued."), err
			}
			return underWay("Queued %s.", count(len(queued.Items), "receipt")).then("receipts"), err
		},
	}
}
