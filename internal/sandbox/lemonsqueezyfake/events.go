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
	books.Buy:        {"order_created"},
	books.RefundHalf: {"order_refunded"},
	books.RefundRest: {"order_refunded"},

	books.Subscribe:     {"order_created", "subscription_created", "subscription_payment_success", updated},
	books.Renew:         {"subscription_payment_success", updated},
	books.FailRenewal:   {"subscription_payment_failed", updated},
	books.Recover:       {"subscription_payment_success", "subscription_payment_recovered", updated},
	books.GiveUp:        {updated},
	books.ChangeSeats:   {updated},
	books.ChangePlan:    {updated},
	books.Cancel:        {"subscription_cancelled", updated},
	books.Uncancel:      {"subscription_resumed", updated},
	books.Expire:        {"subscription_expired", updated},
	books.PauseNow:      {"subscription_paused", updated},
	books.Resume:        {"subscription_unpaused", "subscription_payment_success", updated},
	books.RefundPayment: {"order_refunded", "subscription_payment_refunded"},
}

func (d *dialect) Tell(c books.Occurrence) (events []books.Event) {
	if c.Subscription != nil && c.Verb != books.RefundPayment {
		d.takeNote(c)
	}
	for _, name := range sequences[c.Verb] {
		switch p := c.Payment; {
		case strings.HasPrefix(name, "order_"):
			if p.Cause != books.Renew {
				events = append(events, d.event(name, order(*p, c.At), p.Metadata))
			}
		case !strings.HasPrefix(name, "subscription_payment_"):
			events = append(events, d.event(name, d.subscription(*c.Subscription, c.At), c.Subscription.Metadata))
		case p == nil:
		case p.Cause == books.Renew:
			events = append(events, d.event(name, invoice(*p, c.At), nil))
		default:
			events = append(events, d.event(name, invoice(*p, c.At), p.Metadata))
		}
	}
	return events
}

func (d *dialect) takeNote(c books.Occurrence) {
	n := d.noteOf(*c.Subscription)
	n.at, n.unpaid = c.At, c.Verb == books.GiveUp
	if c.Verb == books.ChangeSeats || c.Verb == books.ChangePlan {
		n.item = c.At
	}
	if c.Verb != books.ChangeSeats {
		n.own = c.At
	}
	d.notes[c.Subscription.N] = append(d.notes[c.Subscription.N], n)
}

func (d *dialect) event(name string, data resource, custom map[string]string) books.Event {
	type meta struct {
		TestMode   bool              `json:"test_mode"`
		EventName  string            `json:"event_name"`
		WebhookID  string            `json:"webhook_id"`
		CustomData map[string]string `json:"custom_data,omitempty"`
	}
	d.sent++
	return books.Event{Type: name, Body: encode(struct {
		Meta meta     `json:"meta"`
		Data resource `json:"data"`
	}{meta{true, name, uuid(d.sent), custom}, data})}
}

// encode escapes slashes, as PHP does.
func encode(v any) []byte { return bytes.ReplaceAll(books.JSON(v), []byte("/"), []byte(`\/`)) }

func uuid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }
