package paddle

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// envelope is a webhook's body. A replay keeps ID, and has another notification_id.
type envelope[D any] struct {
	ID       string          `json:"event_id"`
	Type     string          `json:"event_type"`
	Occurred json.RawMessage `json:"occurred_at"`
	Data     D               `json:"data"`
}

// simulatedPrefix starts the id of an event from Paddle's simulator, whose validly
// signed payload anybody with the dashboard can edit.
const simulatedPrefix = "ntfsimevt_"

// shape returns what an event type carries, or nil where it is ignored. The name
// only picks the shape; state decides.
func shape(eventType string) provider.Object {
	switch entity, _, _ := strings.Cut(eventType, "."); entity {
	case "subscription":
		return new(subscription)
	case "transaction":
		return new(transaction)
	case "adjustment":
		return new(adjustment)
	case "customer":
		return new(customer)
	}
	return nil
}

func (r *receiver) Translate(d provider.Delivery) (provider.Event, error) {
	var body envelope[json.RawMessage]
	err := provider.Decode(d.Body, &body)
	event := provider.Event{ID: body.ID, Type: body.Type}
	data := shape(body.Type)
	var occurred time.Time
	switch {
	case err != nil:
		return event, fmt.Errorf("the body cannot be read: %w", err)
	case body.Type == "":
		return event, errors.New(`the body has no "event_type"`)
	case data == nil:
		event.Note = provider.NoteIrrelevant
	case r.live && strings.HasPrefix(body.ID, simulatedPrefix):
		event.Note = "the event is from Paddle's simulator, and this connection is live"
	case occurred.UnmarshalJSON(body.Occurred) != nil || occurred.IsZero():
		err = errors.New(`the body has no usable time in "occurred_at"`)
	default:
		event.Sent = occurred.UTC()
		event.Observation, err = provider.DecodeObject(body.Data, data, provider.Reading{MetadataKey: r.metadataKey, EventTime: event.Sent})
		_, isCustomer := data.(*customer)
		if err == nil && isCustomer {
			err = provider.CheckObservation(event.Observation)
		}
		switch {
		case err != nil:
			err = fmt.Errorf("the data of %s cannot be read: %w", body.Type, err)
		case isCustomer || len(event.Observation.Copies) > 0:
			return event, nil
		default:
			event.Note = "neither a credit nor a transaction that is not yet billed affects access"
		}
	}
	event.Observation = provider.OnlyCustomer(provider.NamedCustomer(body.Type, body.Data), event.Observation.Customer)
	return event, err
}

func (r *receiver) Strip(payload []byte) []byte {
	return provider.KeepOnly(payload, r.metadataKey, provider.ReferenceKey, provider.TestSubjectKey, "custom_data",
		"event_id", "event_type", "occurred_at", "data", "id", "status", "created_at", "updated_at", "customer_id",
		"items", "quantity", "price", "product_id", "billing_cycle", "started_at", "canceled_at", "current_billing_period", "starts_at", "ends_at",
		"scheduled_change", "action", "effective_at", "transaction_id", "import_meta", "external_id",
		"origin", "subscription_id", "currency_code", "billed_at", "payments", "captured_at", "details", "line_items", "price_id",
		"totals", "tax", "total", "grand_total", "item_id", "type",
		"interval", "frequency", "unit_price", "amount", "unit_price_overrides", "discount")
}
