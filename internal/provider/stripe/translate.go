package stripe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// envelope is a webhook's body: a snapshot event, which shows its object, or a thin
// one, which only names it.
type envelope struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Type     string `json:"type"`
	Livemode *bool  `json:"livemode"`
	// Created is a number in a snapshot event, and text in a thin one.
	Created json.RawMessage `json:"created"`
	// Account and, in a thin event, Context name a connected account.
	Account string `json:"account,omitzero"`
	Context string `json:"context,omitzero"`

	Data struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
	Related link `json:"related_object,omitzero"`
}

func (e *envelope) thin() bool { return e.Object == "v2.core.event" }

// shape returns what an event type carries, or nil where it is ignored.
func shape(eventType string) (billing.Kind, provider.Object) {
	switch eventType {
	case "checkout.session.completed", delayedPaymentSucceeded, delayedPaymentFailed:
		return billing.Order, new(session)
	case "invoice.paid", "invoice.payment_failed", "invoice.voided":
		return billing.Order, new(invoice)
	case "charge.refunded":
		return billing.Charge, new(charge)
	case "refund.created", "refund.updated", "refund.failed", "charge.refund.updated":
		return billing.Refund, new(refund)
	}
	switch {
	case strings.HasPrefix(eventType, "customer.subscription."):
		return billing.Subscription, new(subscription)
	case strings.HasPrefix(eventType, "charge.dispute."):
		return billing.Dispute, new(dispute)
	}
	return "", nil
}

func (r *receiver) Translate(d provider.Delivery) (provider.Event, error) {
	var body envelope
	err := provider.Decode(d.Body, &body)
	event := provider.Event{ID: body.ID, Type: body.Type}
	if err != nil {
		return event, fmt.Errorf("the body cannot be read: %w", err)
	}
	if body.Type == "" {
		return event, errors.New(`the body has no "type"`)
	}

	kind, data := shape(strings.TrimPrefix(body.Type, "v1."))
	event.Note = r.note(&body, kind)
	switch {
	case event.Note != "":
	case body.thin():
		event.Observation, err = r.observeThin(billing.Ref{Kind: kind, ID: body.Related.ID})
	default:
		event.Observation, err = r.observeSnapshot(&body, data)
	}
	if err == nil && len(event.Observation.Copies) > 0 {
		return event, nil
	}
	event.Observation = provider.OnlyCustomer(namedCustomer(&body), event.Observation.Customer)
	if err == nil {
		event.Note = cmp.Or(event.Note, "it is about neither a subscription nor a purchase through Checkout")
	}
	return event, err
}

// note says why an event will never apply, or is empty.
func (r *receiver) note(body *envelope, kind billing.Kind) string {
	switch {
	case kind == "":
		return provider.NoteIrrelevant
	case body.Account != "" || body.thin() && body.Context != "":
		return "the event is of a connected account"
	case body.Livemode != nil && *body.Livemode != r.live:
		return provider.NoteOtherMode(r.live)
	case body.thin() && kind == billing.Charge:
		return "the refund's own event tells of this"
	}
	return ""
}

func (r *receiver) observeSnapshot(body *envelope, data provider.Object) (billing.Observation, error) {
	var created seconds
	if json.Unmarshal(body.Created, &created) != nil || created <= 0 {
		return billing.Observation{}, errors.New(`the body has no usable time in "created"`)
	}
	s, err := provider.DecodeObject(body.Data.Object, data, provider.Reading{MetadataKey: r.metadataKey, EventTime: created.time(), EventType: body.Type})
	if err != nil {
		err = fmt.Errorf("the object of %s cannot be read: %w", body.Type, err)
	}
	return s, err
}

// observeThin gives a copy with no state, which causes a read. That goes by the id,
// and never to the URL that the event supplies.
func (r *receiver) observeThin(ref billing.Ref) (billing.Observation, error) {
	if !r.hasToken {
		return billing.Observation{}, errors.New("a thin event does not show its object; set the connection's api_token, or have the endpoint send snapshot events")
	}
	return provider.Checked(billing.Observation{Copies: []billing.Copy{{Ref: ref}}})
}

// namedCustomer finds the customer in an event of any shape, or returns "".
func namedCustomer(body *envelope) string {
	var data struct {
		ID       string `json:"id"`
		Object   string `json:"object"`
		Customer link   `json:"customer"`
	}
	// A field of another type is skipped, and the others are still filled in.
	_ = json.Unmarshal(body.Data.Object, &data)
	if data.Object == "customer" {
		return data.ID
	}
	return data.Customer.ID
}

func (r *receiver) Strip(payload []byte) []byte {
	return provider.KeepOnly(payload, r.metadataKey, provider.ReferenceKey, provider.TestSubjectKey, "metadata",
		"id", "object", "type", "livemode", "created", "account", "context", "data", "related_object", "has_more", "status", "customer",
		"items", "price", "product", "quantity", "current_period_start", "current_period_end", "start_date", "cancel_at", "cancel_at_period_end", "ended_at",
		"mode", "payment_status", "subscription", "payment_intent", "line_items", "currency", "amount_total", "total_details", "amount_tax",
		"billing_reason", "status_transitions", "paid_at", "amount_due", "amount_paid", "parent", "subscription_details", "total_taxes", "tax",
		"amount", "amount_refunded", "billing_scheme", "recurring", "usage_type", "invoice", "total", "lines", "pricing", "price_details",
		"invoice_item_details", "proration", "pause_collection",
		"interval", "interval_count", "unit_amount", "transform_quantity", "discount", "discounts")
}
