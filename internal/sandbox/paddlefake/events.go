package paddlefake

import (
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	updated   = "subscription.updated"
	canceled  = "subscription.canceled"
	completed = "transaction.completed"
	adjusted  = "adjustment.created"
)

// sequences holds the events of each verb. One about a payment that the change did
// not make is left out.
var sequences = map[books.Verb][]string{
	books.Subscribe:   {"transaction.ready", "transaction.paid", "subscription.created", "subscription.activated", completed},
	books.Renew:       {updated, completed},
	books.FailRenewal: {"transaction.past_due", "subscription.past_due"},
	books.Recover:     {completed, updated},
	books.GiveUp:      {canceled},
	books.Expire:      {canceled},
	books.Revoke:      {canceled},
	books.ChangeSeats: {updated, completed},
	books.ChangePlan:  {updated, completed},
	books.Cancel:      {updated},
	books.Uncancel:    {updated},
	books.PauseLater:  {updated},
	books.PauseNow:    {"subscription.paused"},
	books.Suspend:     {"subscription.paused"},
	books.Resume:      {"subscription.resumed", completed},

	books.Buy:            {"transaction.ready", "transaction.paid", completed},
	books.Refund:         {adjusted, "adjustment.updated"},
	books.LoseDispute:    {adjusted},
	books.ReverseDispute: {adjusted},
}

func (dialect) Tell(c books.Occurrence, _ books.State, send books.Send) {
	at := c.Sent
	tell := func(name string, data any) {
		send(name, func(r books.Record) books.Event {
			return books.Event{ID: r.ID, Type: name, Body: books.JSON(struct {
				ID           string    `json:"event_id"`
				Type         string    `json:"event_type"`
				Occurred     time.Time `json:"occurred_at"`
				Notification string    `json:"notification_id"`
				Data         any       `json:"data"`
			}{r.ID, name, at, "ntf_" + r.Serial, data})}
		})
		at = at.Add(time.Microsecond)
	}
	if c.Greets {
		tell("customer.created", customerOf(*c.Customer))
	}
	for _, name := range sequences[c.Verb] {
		switch entity, what, _ := strings.Cut(name, "."); {
		case entity == "subscription":
			tell(subscriptionEvent(name, c))
		case c.Payment == nil:
		case entity == "transaction":
			t := transactionOf(*c.Payment)
			t.Status = what
			if what == "ready" || what == "paid" {
				t.Subscription = nil
			}
			tell(name, t)
		case c.Refund != nil:
			a := refundOf(*c.Payment, *c.Refund)
			if name == adjusted {
				a.Status, a.UpdatedAt = "pending_approval", a.CreatedAt
			}
			tell(name, a)
		default:
			all := chargebacksOf(*c.Payment, *c.Dispute)
			tell(name, all[len(all)-1])
		}
	}
}

func subscriptionEvent(name string, c books.Occurrence) (string, subscription) {
	s := subscriptionOf(*c.Subscription)
	switch {
	case name == "subscription.created" && s.Import != nil:
		name = "subscription.imported"
	case name == "subscription.created":
		s.Transaction = c.Payment.ID
	case name == "subscription.activated" && s.Status == "trialing":
		name = "subscription.trialing"
	}
	return name, s
}
