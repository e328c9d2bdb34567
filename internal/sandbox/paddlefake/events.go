package paddlefake

import (
	"strings"
	"time"

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
)

const (
	updated   = "subscription.updated"
	canceled  = "subscription.canceled"
	completed = "transaction.completed"
	adjusted  = "adjustment.created"
)

// sequences holds the events of each verb. One about a payment that the change did
// not make is left out.
var sequences = map[pt.Verb][]string{
	pt.Subscribe:     {"transaction.ready", "transaction.paid", "subscription.created", "subscription.activated", completed},
	pt.Renew:         {updated, completed},
	pt.FailRenewal:   {"transaction.past_due", "subscription.past_due"},
	pt.Recover:       {completed, updated},
	pt.GiveUp:        {canceled},
	pt.Expire:        {canceled},
	pt.Revoke:        {canceled},
	pt.ChangeSeats:   {updated},
	pt.ChangePlan:    {updated},
	pt.Cancel:        {updated},
	pt.Uncancel:      {updated},
	pt.PauseLater:    {updated},
	pt.PauseNow:      {"subscription.paused"},
	pt.Suspend:       {"subscription.paused"},
	pt.Resume:        {"subscription.resumed", completed},
	pt.RefundPayment: {adjusted, "adjustment.updated"},

	pt.Buy:            {"transaction.ready", "transaction.paid", completed},
	pt.RefundHalf:     {adjusted, "adjustment.updated"},
	pt.RefundRest:     {adjusted, "adjustment.updated"},
	pt.LoseDispute:    {adjusted},
	pt.ReverseDispute: {adjusted},
}

func (d *dialect) Tell(c pt.Occurrence) (events []pt.Event) {
	tell := func(name string, data any) {
		d.sent++
		events = append(events, pt.Event{ID: pt.ID("evt_01", d.sent), Type: name, Body: pt.JSON(struct {
			ID           string    `json:"event_id"`
			Type         string    `json:"event_type"`
			Occurred     time.Time `json:"occurred_at"`
			Notification string    `json:"notification_id"`
			Data         any       `json:"data"`
		}{pt.ID("evt_01", d.sent), name, c.At.Add(time.Duration(len(events)) * time.Microsecond), pt.ID("ntf_", d.sent), data})})
	}
	if p := c.Payment; p != nil && p.Customer.N > d.greeted {
		d.greeted = p.Customer.N
		tell("customer.created", customerOf(p.Customer))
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
	return events
}

func subscriptionEvent(name string, c pt.Occurrence) (string, subscription) {
	s := subscriptionOf(*c.Subscription)
	switch {
	case name == "subscription.created" && s.Import != nil:
		name = "subscription.imported"
	case name == "subscription.created":
		s.Transaction = transactionID(*c.Payment)
	case name == "subscription.activated" && s.Status == "trialing":
		name = "subscription.trialing"
	}
	return name, s
}
