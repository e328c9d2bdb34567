package lemonsqueezyfake

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const updated = "subscription_updated"

// sequences holds the events of each verb. One about an object that the change did
// not make, such as the order of a renewal, is left out.
var sequences = map[books.Verb][]string{
	books.Buy:    {"order_created"},
	books.Refund: {"order_refunded", "subscription_payment_refunded"},

	books.Subscribe:   {"order_created", "subscription_created", "subscription_payment_success", updated},
	books.Renew:       {"subscription_payment_success", updated},
	books.FailRenewal: {"subscription_payment_failed", updated},
	books.Recover:     {"subscription_payment_success", "subscription_payment_recovered", updated},
	books.GiveUp:      {updated},
	books.ChangeSeats: {"subscription_payment_success", updated},
	books.ChangePlan:  {"subscription_payment_success", updated},
	books.Cancel:      {"subscription_cancelled", updated},
	books.Uncancel:    {"subscription_resumed", updated},
	books.Expire:      {"subscription_expired", updated},
	books.PauseNow:    {"subscription_paused", updated},
	books.Resume:      {"subscription_unpaused", "subscription_payment_success", updated},
}

func (d *dialect) Tell(c books.Occurrence, _ books.State, send books.Send) {
	if c.Subscription != nil {
		d.takeNote(c)
	}
	for _, name := range sequences[c.Verb] {
		tell := func(data resource, custom books.Metadata) {
			send(name, func(r books.Record) books.Event { return event(name, r.N, data, custom) })
		}
		switch p := c.Payment; {
		case strings.HasPrefix(name, "order_"):
			if p.Checkout.N != 0 {
				tell(order(*p, c.At), p.Metadata)
			}
		case !strings.HasPrefix(name, "subscription_payment_"):
			tell(d.subscription(*c.Subscription, c.At), c.Subscription.Metadata)
		case p == nil || p.Cause == books.Buy:
		case p.Checkout.N == 0:
			tell(invoice(*p, c.At), nil)
		default:
			tell(invoice(*p, c.At), p.Metadata)
		}
	}
}

func (d *dialect) takeNote(c books.Occurrence) {
	s := c.Subscription
	n, _ := books.Nth(d.notes[s.N], s.Revision-1)
	if c.Verb == books.ChangeSeats || c.Verb == books.ChangePlan {
		n.item = s.Updated
	}
	if c.Verb != books.ChangeSeats {
		n.own = s.Updated
	}
	d.notes[s.N] = append(d.notes[s.N], n)
}

func event(name string, n int, data resource, custom books.Metadata) books.Event {
	type meta struct {
		TestMode   bool           `json:"test_mode"`
		EventName  string         `json:"event_name"`
		WebhookID  string         `json:"webhook_id"`
		CustomData books.Metadata `json:"custom_data,omitempty"`
	}
	return books.Event{Type: name, Body: encode(struct {
		Meta meta     `json:"meta"`
		Data resource `json:"data"`
	}{meta{true, name, uuid(n), custom}, data})}
}

// encode escapes slashes, as PHP does.
func encode(v any) []byte { return bytes.ReplaceAll(books.JSON(v), []byte("/"), []byte(`\/`)) }

func uuid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }
