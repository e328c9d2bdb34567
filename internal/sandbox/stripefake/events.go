package stripefake

import (
	"encoding/json"
	"strings"
	"time"

	pt "github.com/paidup-dev/paidup/internal/sandbox/providertest"
)

const (
	updated = "customer.subscription.updated"
	deleted = "customer.subscription.deleted"
)

// sequences holds the events of each verb. One about a payment that the change did
// not make is left out.
var sequences = map[pt.Verb][]string{
	pt.Subscribe:     {"customer.subscription.created", "invoice.paid", "checkout.session.completed"},
	pt.Renew:         {updated, "invoice.paid"},
	pt.FailRenewal:   {"invoice.payment_failed", updated},
	pt.Recover:       {"invoice.paid", updated},
	pt.GiveUp:        {deleted},
	pt.Expire:        {deleted},
	pt.Revoke:        {deleted},
	pt.ChangeSeats:   {updated},
	pt.ChangePlan:    {updated},
	pt.Cancel:        {updated},
	pt.Uncancel:      {updated},
	pt.PauseNow:      {"customer.subscription.paused"},
	pt.Resume:        {"customer.subscription.resumed", "invoice.paid"},
	pt.RefundPayment: {"refund.created", "charge.refunded"},

	pt.Buy:            {"checkout.session.completed"},
	pt.Clear:          {"checkout.session.async_payment_succeeded"},
	pt.Bounce:         {"checkout.session.async_payment_failed"},
	pt.RefundHalf:     {"refund.created", "charge.refunded"},
	pt.RefundRest:     {"refund.created", "charge.refunded"},
	pt.FailRefund:     {"refund.failed"},
	pt.OpenDispute:    {"charge.dispute.created"},
	pt.WinDispute:     {"charge.dispute.closed"},
	pt.LoseDispute:    {"charge.dispute.closed"},
	pt.ReverseDispute: {"charge.dispute.funds_reinstated"},
}

func (d *dialect) Tell(c pt.Occurrence) (events []pt.Event) {
	old := d.Shape == BeforeBasil
	for _, name := range sequences[c.Verb] {
		var object any
		switch {
		case strings.HasPrefix(name, "customer."):
			object = subscriptionOf(*c.Subscription, old)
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
		events = append(events, d.event(name, pt.JSON(object), c.At))
	}
	return events
}

func (d *dialect) event(name string, object json.RawMessage, at time.Time) pt.Event {
	d.sent++
	e := pt.Event{ID: pt.ID("evt_", d.sent), Type: name}
	if d.Shape == Thin {
		var named struct{ ID, Object string }
		if err := json.Unmarshal(object, &named); err != nil {
			panic(err)
		}
		e.Type, e.Body = "v1."+name, pt.JSON(struct {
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
	e.Body = pt.JSON(struct {
		head
		Type    string                     `json:"type"`
		Version string                     `json:"api_version"`
		Pending int                        `json:"pending_webhooks"`
		Data    map[string]json.RawMessage `json:"data"`
	}{head{e.ID, "event", false, stamp(at)}, name, version, 1, map[string]json.RawMessage{"object": object}})
	return e
}
