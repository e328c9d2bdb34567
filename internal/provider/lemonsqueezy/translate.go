package lemonsqueezy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
)

// envelope is a webhook's body.
type envelope[A any] struct {
	Meta meta        `json:"meta"`
	Data resource[A] `json:"data"`
}

type meta struct {
	// EventName is in a header too, but only this one is signed.
	EventName  string            `json:"event_name"`
	TestMode   *bool             `json:"test_mode"`
	CustomData provider.Metadata `json:"custom_data"`
}

// Translate leaves the event's id empty, so that the body's hash is its key. No
// field is known to survive a retry, and two different events can share their
// name, their object and its version.
func (r *receiver) Translate(d provider.Delivery) (provider.Event, error) {
	var body envelope[attributes]
	unread := provider.Decode(d.Body, &body)
	if unread != nil {
		body = outline(d.Body)
	}
	event := provider.Event{Type: body.Meta.EventName, Note: r.note(&body)}
	buyer := body.Data.Attributes.origin
	event.Observation.Customer = billing.Customer{ID: string(buyer.CustomerID), Name: buyer.UserName, Email: buyer.UserEmail}
	if body.Data.Type == customers {
		event.Observation.Customer.ID = string(body.Data.ID)
	}
	switch {
	case event.Note != "":
		return event, nil
	case unread != nil:
		return event, fmt.Errorf("the body cannot be read: %w", unread)
	case body.Data.Type == "":
		return event, errors.New(`the body has no "data" with a "type"`)
	}

	s, err := r.observe(&body.Data, body.Meta.CustomData)
	if err != nil {
		return event, fmt.Errorf("the data cannot be read: %w", err)
	}
	if event.Type == "subscription_payment_recovered" && s.Copies[0].Kind == billing.Order {
		s.Copies[0].Facts.SeenUnpaid = true
	}
	event.Observation = s
	if order := string(body.Data.ID); billing.MadeUp(order) {
		// A made-up order's body changes with the clock, yet a repeat must be a duplicate.
		event.ID = event.Type + ":" + order
	}
	return event, nil
}

// outline returns what a body that cannot be read in full says of whose it is.
func outline(payload []byte) envelope[attributes] {
	var body envelope[origin]
	// A field of another type is skipped, and the others are still filled in.
	_ = json.Unmarshal(payload, &body)
	return envelope[attributes]{body.Meta, object{body.Data.Type, body.Data.ID, attributes{origin: body.Data.Attributes}}}
}

// note says why an event will never apply, or is empty.
func (r *receiver) note(body *envelope[attributes]) string {
	switch a := &body.Data.Attributes; {
	case !affectsAccess(body.Data.Type, body.Meta.EventName):
		return provider.NoteIrrelevant
	case r.ofOtherStore(a.origin):
		return fmt.Sprintf("the event is of store %.20q, and this connection's store_id is %q", a.StoreID, r.store)
	case r.ofOtherMode(cmp.Or(a.TestMode, body.Meta.TestMode, a.OrderItem.TestMode)):
		return provider.NoteOtherMode(r.live)
	}
	return ""
}

// affectsAccess goes by the object, since "subscription_payment_success" carries an
// invoice. The name only tells whether a body without one is broken or foreign.
func affectsAccess(objectType, eventName string) bool {
	if objectType == "" {
		return eventName == "" || strings.HasPrefix(eventName, "order_") || strings.HasPrefix(eventName, "subscription_")
	}
	return objectType == orders || objectType == subscriptions || objectType == invoices
}

func (r *receiver) Strip(payload []byte) []byte {
	return provider.KeepOnly(payload, r.metadataKey, provider.TestSubjectKey, "custom_data",
		"meta", "event_name", "test_mode", "data", "type", "id", "attributes",
		"store_id", "customer_id", "status", "created_at", "updated_at",
		"order_id", "variant_id", "first_subscription_item", "quantity", "pause", "mode", "resumes_at", "trial_ends_at", "renews_at", "ends_at",
		"currency", "total", "tax", "refunded_amount", "first_order_item", "product_name", "subscription_id", "billing_reason")
}
