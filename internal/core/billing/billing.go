// Package billing holds what Paidup believes about a provider's objects and
// why: copies, the rules that merge them, who owns a purchase, and when it
// gives access. It is provider-neutral and pure: no I/O, and time is passed in.
package billing

import (
	"cmp"
	"strings"
	"time"
)

// Kind is a kind of provider object. Provider ids are unique only within one
// connection and one kind.
type Kind string

// The kinds of object.
const (
	Subscription Kind = "subscription"
	Order        Kind = "order"
	Refund       Kind = "refund"
	Dispute      Kind = "dispute"
	// Charge is the money behind an order, where refunds and disputes name that and
	// not the order. It climbs the same ladder, and tells its order the result.
	Charge Kind = "charge"
)

// TestPrefix starts the provider id of all that "paidup test-webhook" makes up.
const TestPrefix = "paidup_test_"

// MadeUp reports whether an id is a made-up one, which no provider is asked about.
func MadeUp(id string) bool { return strings.HasPrefix(id, TestPrefix) }

// Ref names one object of a connection.
type Ref struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
}

func (r Ref) String() string { return string(r.Kind) + " " + r.ID }

// Copy is a provider's object as one event or one read shows it.
type Copy struct {
	Ref
	// Version is the provider's own; where it has none, the event's time. A read
	// then leaves it zero, and the ledger dates it by when the read began.
	Version time.Time `json:"version,omitzero"`
	// DatedByRead marks such a read's copy, whose Version is only as good as Paidup's clock was.
	DatedByRead bool `json:"dated_by_read,omitempty"`
	// State is nil in a copy that only adds facts: one nested in another object, or
	// from an event that names its object without showing it.
	State *State `json:"state,omitempty"`
	Facts Facts  `json:"facts,omitzero"`
	// Handle is what the provider's API knows the object by, where that is a secret and so
	// cannot be its id. It is stored apart, and never in history.
	Handle string `json:"-"`
}

// Customer is a provider's customer, or one copy of it. Name and Email are
// the only personal details that Paidup keeps outside payloads.
type Customer struct {
	ID string
	// ExternalID is the subject that the provider holds for this customer.
	ExternalID Evidence
	// Version dates Name and Email.
	Version time.Time
	Name    string
	Email   string
}

// Merge returns what is known of the customer after another copy.
func (c Customer) Merge(d Customer) Customer {
	merged := c
	if cmp.Or(d.Version.Compare(c.Version), cmp.Compare(d.Email, c.Email), cmp.Compare(d.Name, c.Name)) > 0 {
		merged = d
	}
	merged.ID, merged.ExternalID = cmp.Or(c.ID, d.ID), c.ExternalID.Merge(d.ExternalID)
	return merged
}

// Observation is all that one event or one read shows.
type Observation struct {
	// Copies start with the object that the event or read is about.
	Copies []Copy
	// Customer has no ID where the provider names none.
	Customer Customer
	// Misdated is the version that Redate replaced, or zero.
	Misdated time.Time `json:",omitzero"`
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earliest returns the earliest of the times that are set, or zero.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
