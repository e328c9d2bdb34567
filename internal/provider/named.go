package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Named returns the id of an event's object, and the subjects under the seller's metadata key, or
// else its customer's external id. Translate may have refused the body, so it asks little of its shape.
func Named(body []byte, metadataKey string) (id string, subjects []string) {
	var event struct {
		Data Metadata `json:"data"`
	}
	var object, customer Metadata
	if TooDeep(body) || json.Unmarshal(body, &event) != nil {
		return "", nil
	}
	_ = json.Unmarshal(event.Data["object"], &object)
	_ = json.Unmarshal(event.Data["customer"], &customer)

	var walk func(name string, value json.RawMessage)
	walk = func(name string, value json.RawMessage) {
		var fields Metadata
		if !bytes.HasPrefix(bytes.TrimSpace(value), []byte("{")) || json.Unmarshal(value, &fields) != nil {
			return
		}
		// Stripe's client_reference_id can stand in for a key, and is not in the metadata.
		isMetadata := name == "metadata" || name == "custom_data" || metadataKey == "client_reference_id"
		if subject := fields.Text(metadataKey); isMetadata && billing.CheckSubject(subject) == nil {
			subjects = append(subjects, subject)
		}
		for name, value := range fields {
			walk(name, value)
		}
	}
	walk("", body)
	if subject := customer.Text("external_id"); len(subjects) == 0 && billing.CheckSubject(subject) == nil {
		subjects = []string{subject}
	}
	slices.Sort(subjects)
	return cmp.Or(event.Data.Text("id"), object.Text("id")), slices.Compact(subjects)
}
