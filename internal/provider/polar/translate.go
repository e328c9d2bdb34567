package polar

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// envelope is a webhook's body. The chat formats have none of its first fields.
type envelope struct {
	Type      string          `json:"type"`
	Timestamp json.RawMessage `json:"timestamp"`
	Data      json.RawMessage `json:"data"`
	// ImportedFrom comes with "subscription.migrated" alone; no read shows it.
	ImportedFrom string `json:"provider_subscription_id"`

	DiscordContent json.RawMessage `json:"content"`
	DiscordEmbeds  json.RawMessage `json:"embeds"`
	SlackText      json.RawMessage `json:"text"`
	SlackBlocks    json.RawMessage `json:"blocks"`
}

func (e envelope) chat() bool {
	return e.Type == "" && (e.DiscordContent != nil || e.DiscordEmbeds != nil || e.SlackText != nil || e.SlackBlocks != nil)
}

// shape returns what an event type carries, or nil where it is ignored. The name
// only picks the shape; state decides. "subscription.canceled" comes both while
// access lasts and when it ends, and "order.refunded" for partial refunds too.
func shape(eventType string) provider.Object {
	switch eventType {
	case "subscription.created", "subscription.updated", "subscription.active", "subscription.canceled",
		"subscription.uncanceled", "subscription.cycled", "subscription.past_due", "subscription.paused",
		"subscription.resumed", "subscription.revoked", "subscription.migrated":
		return new(subscription)
	case "order.created", "order.updated", "order.paid", "order.refunded":
		return new(order)
	case "refund.created", "refund.updated":
		return new(refund)
	case "customer.created", "customer.updated", "customer.deleted":
		return new(customer)
	}
	return nil
}

func (r *receiver) Translate(d provider.Delivery) (provider.Event, error) {
	// Polar's body has no event id: a retry is known by this header alone.
	event := provider.Event{ID: d.Header.Get("webhook-id")}
	var body envelope
	if err := provider.Decode(d.Body, &body); err != nil {
		return event, fmt.Errorf("the body cannot be read: %w", err)
	}
	event.Type = body.Type

	data := shape(body.Type)
	switch {
	case body.chat():
		event.Note, event.WrongFormat = `the body is a chat message; set the endpoint's format to "raw" in Polar`, true
		return event, nil
	case body.Type == "":
		return event, errors.New(`the body has no "type"`)
	case data == nil:
		event.Note = provider.NoteIrrelevant
		event.Observation.Customer.ID = provider.NamedCustomer(body.Type, body.Data)
		return event, nil
	}

	// The event's time stands in for a version only where the object has none.
	_ = event.Sent.UnmarshalJSON(body.Timestamp)
	event.Sent = event.Sent.UTC()
	var err error
	event.Observation, err = r.decode(body.Data, data, event.Sent)
	if err != nil {
		event.Observation = provider.OnlyCustomer(provider.NamedCustomer(body.Type, body.Data), event.Observation.Customer)
		return event, fmt.Errorf("the data of %s cannot be read: %w", body.Type, err)
	}
	if _, ok := data.(*subscription); ok && provider.ValidID(body.ImportedFrom) {
		event.Observation.Copies[0].Facts.ImportedFrom = body.ImportedFrom
	}
	if body.Type == "order.paid" {
		event.Observation.Copies[0].Facts.SeenUnpaid = true
	}
	return event, nil
}

// decode is provider.DecodeObject for Polar, all of whose objects have a version.
func (r *receiver) decode(data []byte, into provider.Object, eventTime time.Time) (billing.Observation, error) {
	s, err := provider.DecodeObject(data, into, provider.Reading{MetadataKey: r.metadataKey, EventTime: eventTime})
	if err != nil {
		return s, err
	}
	return s, provider.CheckDated(s)
}

func (r *receiver) Strip(payload []byte) []byte {
	return provider.KeepOnly(payload, r.metadataKey, provider.ReferenceKey, "metadata",
		"type", "timestamp", "provider_subscription_id", "data", "id", "created_at", "modified_at", "status",
		"customer", "customer_id", "external_id", "checkout_id", "product", "product_id", "is_recurring", "seats", "units", "prices", "amount_type",
		"started_at", "current_period_start", "current_period_end", "cancel_at_period_end", "pause_at_period_end",
		"ends_at", "ended_at", "past_due_at", "billing_reason", "subscription", "subscription_id", "order_id",
		"currency", "amount", "tax_amount", "total_amount", "applied_balance_amount", "refunded_amount", "refunded_tax_amount",
		"recurring_interval", "recurring_interval_count")
}
