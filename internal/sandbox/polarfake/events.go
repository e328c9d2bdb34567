package polarfake

import (
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// An endpoint's Format is Raw unless it is one of the others, which send chat messages,
// signed all the same.
const (
	Raw     = "raw"
	Discord = "discord"
	Slack   = "slack"
)

// subscriptionEvents holds what each verb sends about its subscription. An end says
// "canceled" even where its scheduling has said so before.
var subscriptionEvents = map[books.Verb]string{
	books.Subscribe: "created active updated", books.Renew: "cycled updated", books.FailRenewal: "updated past_due",
	books.Recover: "updated active", books.Reinstate: "updated active", books.Cancel: "updated canceled", books.Uncancel: "updated uncanceled",
	books.Expire: "updated canceled revoked", books.Revoke: "updated canceled revoked", books.GiveUp: "updated canceled revoked",
	books.Suspend: "updated paused", books.Resume: "updated resumed", books.Reactivate: "updated active",
}

// A teller sends one occurrence's events.
type teller struct {
	view
	send books.Send
	at   time.Time
	// importedFrom is set on the event of an import.
	importedFrom string
}

func (*dialect) Tell(c books.Occurrence, s books.State, send books.Send) {
	t := &teller{view: view{s, versionOf(s.Endpoints[0])}, send: send, at: c.Sent.Add(invoicedAfter)}
	switch {
	case c.Verb == books.OpenCheckout:
		t.checkout(*c.Checkout, "open", "created")
	case c.Verb == books.Subscribe && c.Subscription.ImportedFrom != "":
		t.subscription(*c.Subscription, "updated")
		t.importedFrom = c.Subscription.ImportedFrom
		t.subscription(*c.Subscription, "migrated")
	case c.Checkout != nil:
		t.sale(c)
	case c.Customer != nil:
		t.buyer(c)
	case c.Refund != nil:
		t.refund(*c.Payment, *c.Refund)
	case c.Subscription != nil:
		t.change(c)
	}
}

func (t *teller) sale(c books.Occurrence) {
	t.checkout(*c.Checkout, "confirmed", "updated")
	t.buyer(c)
	if c.Subscription != nil {
		t.subscription(*c.Subscription, subscriptionEvents[c.Verb])
	}
	t.order(*c.Payment, c.Subscription, bornPaid, "created updated paid")
	t.checkout(*c.Checkout, "succeeded", "updated")
	t.order(*c.Payment, c.Subscription, final, "updated")
	if c.Subscription != nil {
		t.summary(*c.Customer)
	}
}

func (t *teller) change(c books.Occurrence) {
	s, p := *c.Subscription, c.Payment
	types, named := subscriptionEvents[c.Verb]
	switch {
	case c.Verb == books.FailRenewal:
		// The period advances, and is announced, before the card is tried.
		cycled := s
		cycled.Status, cycled.PastDueAt, cycled.Updated = books.Active, time.Time{}, s.Updated.Add(-time.Microsecond)
		t.subscription(cycled, subscriptionEvents[books.Renew])
		t.order(*p, &cycled, pending, "created")
		t.subscription(s, types)
		p = nil
	case !named:
		if p != nil {
			t.order(*p, &s, pending, "created")
		}
		t.subscription(s, "updated")
	default:
		t.subscription(s, types)
		if p != nil && p.Revision == 1 {
			t.order(*p, &s, pending, "created")
		}
	}
	if p != nil {
		if p.Status == books.Paid {
			t.order(*p, &s, paid, "updated paid")
		}
		t.order(*p, &s, final, "updated")
	}
	t.summary(t.customer(s.Customer))
}

// refund says "refunded" of a partial one too, and nothing of the kind when one fails.
func (t *teller) refund(p books.Payment, r books.Adjustment) {
	ofRefund, ofOrder := "created", "updated refunded"
	if r.Status == books.Failed {
		ofRefund, ofOrder = "updated", "updated"
	}
	t.tell("refund", ofRefund, func() any { return refundOf(p, r) })
	t.tell("order", ofOrder, func() any { return t.orderOf(p) })
}

func (t *teller) buyer(c books.Occurrence) {
	what := "updated"
	if c.Greets {
		what = "created"
	} else if c.Verb == books.Delete {
		what = "deleted"
	}
	t.tell("customer", what, func() any { return customerOf(*c.Customer) })
	t.summary(*c.Customer)
}

func (t *teller) summary(c books.Customer) {
	t.tell("customer", "state_changed", func() any { return t.customerStateOf(c) })
}

func (t *teller) checkout(c books.Checkout, status, types string) {
	t.tell("checkout", types, func() any {
		body := t.checkoutOf(c)
		body.Status = status
		return body
	})
}

func (t *teller) subscription(s books.Subscription, types string) {
	t.tell("subscription", types, func() any { return t.subscriptionOf(s) })
}

func (t *teller) order(p books.Payment, s *books.Subscription, at stage, types string) {
	t.tell("order", types, func() any { return t.orderAt(at, p, s) })
}

// tell sends events that carry the same data, which it writes only if one of them is wanted.
func (t *teller) tell(resource, types string, write func() any) {
	data := sync.OnceValue(func() json.RawMessage { return books.JSON(write()) })
	for what := range strings.FieldsSeq(types) {
		e := books.Event{Type: resource + "." + what}
		t.at = t.at.Add(time.Microsecond)
		t.send(e.Type, func(r books.Record) books.Event {
			e.ID = r.ID
			e.Body = books.JSON(t.wrap(e, data()))
			return e
		})
	}
}

func (t *teller) wrap(e books.Event, data json.RawMessage) any {
	switch t.Endpoints[0].Format {
	case Discord:
		return struct {
			Content string    `json:"content"`
			Embeds  emptyList `json:"embeds"`
		}{Content: e.Type}
	case Slack:
		return struct {
			Text   string    `json:"text"`
			Blocks emptyList `json:"blocks"`
		}{Text: e.Type}
	}
	body := struct {
		ID           string          `json:"event_id,omitempty"`
		Type         string          `json:"type"`
		Timestamp    instant         `json:"timestamp"`
		APIVersion   string          `json:"api_version"`
		Provider     string          `json:"provider,omitempty"`
		ImportedFrom string          `json:"provider_subscription_id,omitempty"`
		Data         json.RawMessage `json:"data"`
	}{e.ID, e.Type, instant(t.at), t.version, "", t.importedFrom, data}
	if t.old() {
		body.ID = ""
	}
	if t.importedFrom != "" {
		body.Provider = "stripe"
	}
	return body
}
