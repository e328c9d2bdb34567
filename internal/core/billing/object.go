package billing

import "time"

// Object is what Paidup believes about one provider object: the merge of every
// copy of it.
type Object struct {
	Ref `json:"-"`
	Standing
	Facts Facts `json:"facts,omitzero"`
	// Assigned is the subject that an operator gave this purchase to.
	Assigned string `json:"assigned,omitempty"`
	// Minted is the subject that Paidup made this purchase's checkout or store token for.
	Minted string `json:"minted,omitempty"`
	// Submitted is the subject whose app handed in the proof of this purchase.
	Submitted string `json:"submitted,omitempty"`
	// Inherited is the subject of the subscription that this one was imported from, or follows.
	Inherited string `json:"inherited,omitempty"`
	// Adjustments are an order's refunds, disputes and charges, ordered by Ref. Each
	// is an object of its own; they are repeated here so that one row decides access.
	Adjustments []Adjustment `json:"adjustments,omitempty"`
}

// Standing is the copy that stands, and what the next merge needs to know of
// the ones that do not.
type Standing struct {
	// State is zero while the object is known only from nested copies.
	State State `json:"state,omitzero"`
	// StateVersion is the version of State.
	StateVersion time.Time `json:"state_version,omitzero"`
	// Version is the highest seen, and never falls. It is above StateVersion only
	// while a newer copy of an order waits on a lower rung.
	Version time.Time `json:"version,omitzero"`
	// Settled marks a State that a settled read confirmed. It wins ties.
	Settled bool `json:"settled,omitempty"`
	// Unconfirmed marks a State that only a submission has shown. It has no version.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Unknown is the newest copy whose status this release does not know.
	Unknown Stamp `json:"unknown,omitzero"`
	// Complete stands in for what State, or a later copy, lacks.
	Complete Complete `json:"complete,omitzero"`
	// Overdue dates a past-due spell where the provider does not.
	Overdue Overdue `json:"overdue,omitzero"`
	// CustomerVersion dates Facts.CustomerID, and is zero where Version does.
	CustomerVersion time.Time `json:"customer_version,omitzero"`
}

// Stamp is a provider's status as of a version.
type Stamp struct {
	Status  string    `json:"status"`
	Version time.Time `json:"version"`
	// EndsAt is the end that the provider stated with it, which needs no status to be understood.
	EndsAt time.Time `json:"ends_at,omitzero"`
}

// Known reports whether a copy has shown the object's state.
func (o *Object) Known() bool { return o.State.Status != "" }

// UnknownStatus returns the provider's latest status where this release does
// not know it, and otherwise "".
func (o *Object) UnknownStatus() string {
	if o.Unknown.Version.Before(o.Version) {
		return ""
	}
	return o.Unknown.Status
}

// StatedEnd returns the end that came with UnknownStatus, or zero.
func (o *Object) StatedEnd() time.Time {
	if o.UnknownStatus() == "" {
		return time.Time{}
	}
	return o.Unknown.EndsAt
}
