package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Object is one of a provider's JSON objects, as far as Paidup reads it.
type Object interface {
	// Translate gives no copies where the object has nothing to do with access.
	Translate(Reading) billing.Observation
}

// Reading is what translating an object depends on, besides the object.
type Reading struct {
	MetadataKey string
	// EventTime and EventType are zero for an object from the API.
	EventTime time.Time
	EventType string
}

// ErrOtherObject refuses an answer about another object than the one asked for.
var ErrOtherObject = errors.New("it is about another object")

// DecodeObject decodes and translates an object, from an event or from the API, and
// checks it as Checked does. Even with an error, it returns the customer as far as
// that can be read.
func DecodeObject(data []byte, into Object, in Reading) (billing.Observation, error) {
	if len(data) == 0 {
		return billing.Observation{}, errors.New("it is missing")
	}
	if err := Decode(data, into); err != nil {
		return billing.Observation{Customer: into.Translate(in).Customer}, err
	}
	return Checked(into.Translate(in))
}

// Checked is CheckObservation for a translation that may rightly have no copies.
func Checked(s billing.Observation) (billing.Observation, error) {
	if len(s.Copies) == 0 {
		return s, nil
	}
	return s, CheckObservation(s)
}

// Observe returns the checked observation of copies that come with no customer. With an error it is empty.
func Observe(copies ...billing.Copy) (billing.Observation, error) {
	s := billing.Observation{Copies: copies}
	if err := CheckObservation(s); err != nil {
		return billing.Observation{}, err
	}
	return s, nil
}

// Statuses maps a provider's words for a status to Paidup's.
type Statuses map[string]billing.Status

// Of returns billing.Unknown for a word that is not listed.
func (s Statuses) Of(word string) billing.Status { return cmp.Or(s[word], billing.Unknown) }

// OnlyCustomer is the observation of an event that shows no copy. It keeps the details
// that were read, unless they are of another customer than the one named.
func OnlyCustomer(named string, read billing.Customer) billing.Observation {
	if named != "" && named != read.ID {
		read = billing.Customer{ID: named}
	}
	return billing.Observation{Customer: read}
}

// NamedCustomer finds the customer in an event's object of any shape, or returns "".
// It suits a provider whose events about a customer are named "customer.…".
func NamedCustomer(eventType string, object []byte) string {
	var data struct {
		ID         string `json:"id"`
		CustomerID string `json:"customer_id"`
		Customer   struct {
			ID string `json:"id"`
		} `json:"customer"`
	}
	// A field of another type is skipped, and the others are still filled in.
	_ = json.Unmarshal(object, &data)
	if strings.HasPrefix(eventType, "customer.") {
		return data.ID
	}
	return cmp.Or(data.CustomerID, data.Customer.ID)
}
