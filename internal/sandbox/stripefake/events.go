package stripefake

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const (
	updated = "customer.subscription.updated"
	deleted = "customer.subscription.deleted"
)

// sequences holds the events of each verb. One about a payment that the change did
// not make is left out.
var sequences = map[books.Verb][]string{
	books.Subscribe:   {"customer.subscription.created", "invoice.paid", "checkout.session.completed"},
	books.Renew:       {updated, "invoice.paid"},
	books.FailRenewal: {"invoice.payment_failed", updated},
	books.Recover:     {"invoice.paid", updated},
	books.GiveUp:      {deleted},
	books.Expire:      {deleted},
	books.Revoke:      {deleted},
	books.ChangeSeats: {updated, "invoice.paid"},
	books.ChangePlan:  {updated, "invoice.paid"},
	books.Cancel:      {updated},
	books.Uncancel:    {updated},
	books.PauseNow:    {"customer.subscription.paused"},
	books.Resume:      {"customer.subscription.resumed", "invoice.paid"},

	books.Buy:            {"checkout.session.completed"},
	books.Clear:          {"checkout.session.async_payment_succeeded"},
	books.Bounce:         {"checkout.session.async_payment_failed"},
	books.Refund:         {"refund.created", "charge.refunded"},
	books.FailRefund:     {"refund.failed"},
	books.OpenDispute:    {"charge.dispute.created"},
	books.WinDispute:     {"charge.dispute.closed"},
	books.LoseDispute:    {"charge.dispute.closed"},
	books.ReverseDispute: {"charge.dispute.funds_reinstated"},
}

func (d *dialect) Tell(c books.Occurrence, _ books.State, send books.Send) {
	old := d.Shape == BeforeBasil
	if c.Verb == books.Uncancel {
		delete(d.flagged, c.Subscription.ID)
	}
	for _, name := range sequences[c.Verb] {
		var object any
		at := c.Sent
		switch {
		case strings.HasPrefix(name, "customer."):
			// The event's time is all the version that a subscription has.
			object, at = d.subscriptionOf(*c.Subscription, old), c.Subscription.Updated
		case c.Payment == nil:
			continue
		case strings.HasPrefix(name, "checkout."):
			object = d.sessionOf(*c.Payment, nil)
		case strings.HasPrefix(name, "invoice."):
			object = invoiceOf(*c.Payment, old, nil)
		case strings.HasPrefix(name, "refund."):
			object = refundOf(*c.Payment, *c.Refund)
		case strings.HasPrefix(name, "charge.dispute."):
			object = disputeOf(*c.Payment, *c.Dispute)
		default:
			object = d.chargeOf(*c.Payment)
		}
		send(name, func(r books.Record) books.Event { return d.event(r.ID, name, books.JSON(object), at) })
	}
}

func (d *dialect) event(id, name string, object json.RawMessage, at time.Time) books.Event {
	e := books.Event{ID: id, Type: name}
	if d.Shape == Thin {
		var named struct{ ID, Object string }
		if err := json.Unmarshal(object, &named); err != nil {
			panic(err)
		}
		e.Type, e.Body = "v1."+name, books.JSON(struct {
			ID       string            `json:"id"`
			Object   string            `json:"object"`
			Type     string            `json:"type"`
			Livemode bool              `json:"livemode"`
			Created  time.Time         `json:"created"`
			Related  map[string]string `json:"related_object"`
		}{e.ID, "v2.core.event", "v1." + name, false, at, map[string]string{"id": named.ID, "type": named.Object, "url": "/v1/not/followed"}})
		return e
	}
	version := map[Shape]string{Current: "2026-12-16.endive", BeforeBasil: "2024-06-20"}[d.Shape]
	e.Body = books.JSON(struct {
		head
		Type    string                     `json:"type"`
		Version string                     `json:"api_version"`
		Pending int                        `json:"pending_webhooks"`
		Data    map[string]json.RawMessage `json:"data"`
	}{head{e.ID, "event", false, stamp(at)}, name, version, 1, map[string]json.RawMessage{"object": object}})
	return e
}
