package polarfake

import (
	"encoding/json"
	"slices"
)

// eventTypes are the types that the fake can send.
var eventTypes = []string{
	"checkout.created", "checkout.updated",
	"customer.created", "customer.updated", "customer.deleted", "customer.state_changed",
	"order.created", "order.updated", "order.paid", "order.refunded",
	"refund.created", "refund.updated",
	"subscription.created", "subscription.updated", "subscription.active", "subscription.canceled",
	"subscription.uncanceled", "subscription.cycled", "subscription.past_due", "subscription.paused",
	"subscription.resumed", "subscription.revoked",
}

// AllEvents returns every type that an endpoint can be subscribed to, those that
// the fake never sends included.
func AllEvents() []string {
	return slices.Concat(eventTypes, []string{
		"checkout.expired", "subscription.migrated", "organization.updated", "product.created", "product.updated",
		"customer_seat.assigned", "customer_seat.claimed", "customer_seat.revoked",
		"member.created", "member.updated", "member.deleted", "discount.created", "discount.updated", "discount.deleted",
		"benefit.created", "benefit.updated",
		"benefit_grant.created", "benefit_grant.cycled", "benefit_grant.updated", "benefit_grant.revoked",
	})
}

// A Format is the form of an endpoint's bodies.
type Format string

// Only Raw carries the event. The others are chat messages, signed all the same.
const (
	Raw     Format = "raw"
	Discord Format = "discord"
	Slack   Format = "slack"
)

// An Event is one webhook. Its ID and Body are the same on every delivery.
type Event struct {
	ID, Type string
	Body     []byte
}

// endpoint is the one that events are recorded for.
type endpoint struct {
	registration
	vacant  bool // it stands in until one is created through the API
	key     Key
	queue   []Event
	stamped instant // the last event's timestamp
}

// Take returns the queued events, oldest first, and empties the queue.
func (f *Fake) Take() (events []Event) {
	f.locked(func() { events, f.endpoint.queue = f.endpoint.queue, nil })
	return events
}

// DisableEndpoint stops the recording of events, as Polar does after ten have
// failed. What is queued already stays queued. Since no body is rendered, this is
// also the quick way to build a large state.
func (f *Fake) DisableEndpoint() { f.locked(func() { f.endpoint.disabled = true }) }

// EnableEndpoint records events again. Those of the gap are gone for good.
func (f *Fake) EnableEndpoint() { f.locked(func() { f.endpoint.disabled = false }) }

// SetFormat sets the format of later events.
func (f *Fake) SetFormat(format Format) { f.locked(func() { f.endpoint.format = format }) }

// emit queues a burst of events that carry the same data, which it renders only
// if one of them is wanted.
func (f *Fake) emit(render func() any, types ...string) {
	e := &f.endpoint
	defer f.renderIn(e.version)()
	var data json.RawMessage
	for _, eventType := range types {
		if e.disabled || !slices.Contains(e.events, eventType) {
			continue
		}
		if data == nil {
			data = mustMarshal(render())
		}
		e.stamped = max(e.stamped, f.stamped) + 1
		event := Event{ID: randomID(f.eventIDs).String(), Type: eventType}
		event.Body = mustMarshal(e.wrap(event, e.stamped.add(f.faults.skew), data))
		e.queue = append(e.queue, event)
	}
}

func (e *endpoint) wrap(event Event, at instant, data json.RawMessage) any {
	switch e.format {
	case Discord:
		return struct {
			Content string    `json:"content"`
			Embeds  emptyList `json:"embeds"`
		}{Content: event.Type}
	case Slack:
		return struct {
			Text   string    `json:"text"`
			Blocks emptyList `json:"blocks"`
		}{Text: event.Type}
	default:
		if hasOldShapes(e.version) {
			event.ID = ""
		}
		return struct {
			ID         string          `json:"event_id,omitempty"`
			Type       string          `json:"type"`
			Timestamp  instant         `json:"timestamp"`
			APIVersion string          `json:"api_version"`
			Data       json.RawMessage `json:"data"`
		}{event.ID, event.Type, at, e.version, data}
	}
}

// mustMarshal is for the fake's own bodies, whose only open part, metadata, was
// checked on the way in.
func mustMarshal(body any) []byte {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return encoded
}

func (f *Fake) emitCheckout(c *checkout, eventType string) {
	f.emit(func() any { return f.checkoutBody(c, f.now) }, eventType)
}

func (f *Fake) emitCustomer(c *customer, eventType string) {
	f.emit(func() any { return f.customerBody(c) }, eventType)
	f.emitCustomerState(c)
}

func (f *Fake) emitCustomerState(c *customer) {
	f.emit(func() any { return f.customerStateBody(c) }, "customer.state_changed")
}

func (f *Fake) emitSubscription(s *subscription, types ...string) {
	f.emit(func() any { return f.subscriptionBody(s, f.now) }, types...)
	f.stateChanged = append(f.stateChanged, s.customer)
}

func (f *Fake) emitOrder(o *order, types ...string) {
	f.emit(func() any { return f.orderBody(o, f.now) }, types...)
}
