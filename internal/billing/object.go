package billing

import (
	"cmp"
	"slices"
	"time"
)

// Object is what Paidup believes about one provider object: the merge of every
// copy of it.
type Object struct {
	Ref `json:"-"`
	Standing
	Facts Facts `json:"facts,omitzero"`
	// Assigned is the subject that an operator gave this purchase to.
	Assigned string `json:"assigned,omitempty"`
	// Adjustments are an order's refunds and disputes, ordered by Ref. Each is an
	// object of its own; they are repeated here so that one row decides access.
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
	// Unknown is the newest copy whose status this release does not know.
	Unknown Stamp `json:"unknown,omitzero"`
	// Overdue dates a past-due spell where the provider does not.
	Overdue Overdue `json:"overdue,omitzero"`
}

// Stamp is a provider's status as of a version.
type Stamp struct {
	Status  string    `json:"status"`
	Version time.Time `json:"version"`
}

// Overdue keeps the versions of past-due copies rather than the first arrival,
// so that the start of grace does not depend on their order.
type Overdue struct {
	// Seen holds, in order, the past-due versions that are no older than Floor.
	Seen []time.Time `json:"seen,omitempty"`
	// Floor is the version of the newest copy in any other status.
	Floor time.Time `json:"floor,omitzero"`
}

// Adjustment is a refund or a dispute as its order sees it.
type Adjustment struct {
	Ref
	Status  Status    `json:"status"`
	Amount  int64     `json:"amount,omitempty"`
	Version time.Time `json:"version"`
}

// Known reports whether a copy has shown the object's state.
func (o *Object) Known() bool { return o.State.Status != "" }

// Contested reports whether a newer copy of an order was held back because it
// steps down the ladder. Only the provider can say which is right.
func (o *Object) Contested() bool { return o.Version.After(o.StateVersion) }

// UnknownStatus returns the provider's latest status where this release does
// not know it, and otherwise "".
func (o *Object) UnknownStatus() string {
	if o.Unknown.Version.Before(o.Version) {
		return ""
	}
	return o.Unknown.Status
}

// Adjust records on an order what is now believed about one of its refunds or
// disputes. No copy of the order itself ever changes that.
func (o *Object) Adjust(by *Object) {
	a := Adjustment{Ref: by.Ref, Status: by.State.Status, Amount: by.State.Money.Amount, Version: by.Version}
	i, found := slices.BinarySearchFunc(o.Adjustments, a, func(x, y Adjustment) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.ID, y.ID))
	})
	o.Adjustments = slices.Clone(o.Adjustments)
	if found {
		o.Adjustments[i] = a
		return
	}
	o.Adjustments = slices.Insert(o.Adjustments, i, a)
}

// DisputeLost reports whether the seller lost any dispute about an order.
func (o *Object) DisputeLost() bool {
	return slices.ContainsFunc(o.Adjustments, func(a Adjustment) bool { return a.Status == Lost })
}

// RefundedInFull reports whether all of an order's money went back, in one go
// or in parts.
func (o *Object) RefundedInFull() bool { return o.State.Status == Refunded || o.RefundsAhead() }

// RefundsAhead reports whether refunds that the order has not caught up with
// cover its amount. An order's status sums up the refunds before it, so older
// ones do not count: the word that one of them failed may have been lost.
func (o *Object) RefundsAhead() bool {
	var sum int64
	var newest time.Time
	for _, a := range o.Adjustments {
		if a.Status == Succeeded {
			sum += a.Amount
			newest = later(newest, a.Version)
		}
	}
	amount := o.State.Money.Amount
	return o.State.Status != Refunded && amount > 0 && sum >= amount && newest.After(o.Version)
}

// pastDueSince is when grace starts to count.
func (o *Object) pastDueSince() time.Time {
	if !o.State.PastDueAt.IsZero() {
		return o.State.PastDueAt
	}
	for _, seen := range o.Overdue.Seen {
		if !seen.Before(o.State.PeriodStart) {
			return seen
		}
	}
	return later(o.State.PeriodStart, o.StateVersion)
}

func (d Overdue) with(s State, version time.Time) Overdue {
	seen := slices.Clone(d.Seen)
	if s.Status != PastDue {
		d.Floor = later(d.Floor, version)
	} else if i, found := slices.BinarySearchFunc(seen, version, time.Time.Compare); !found && s.PastDueAt.IsZero() {
		seen = slices.Insert(seen, i, version)
	}
	d.Seen = nil
	for _, v := range seen {
		if !v.Before(d.Floor) {
			d.Seen = append(d.Seen, v)
		}
	}
	return d
}
