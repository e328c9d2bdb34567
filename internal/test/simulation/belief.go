package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

type kind string

// A charge is Stripe's, and stands between an order and its refunds and disputes.
const subscription, order, charge, refund, dispute kind = "subscription", "order", "charge", "refund", "dispute"

// The statuses that the witness tells apart.
const (
	pastDue                        = "past_due"
	paid, partlyRefunded, refunded = "paid", "partially_refunded", "refunded"
	succeeded, failed              = "succeeded", "failed"
	won, lost, reversal            = "won", "lost", "reversal"
)

// terms are an object's state. Only a subscription has more than a status.
type terms struct {
	status string
	// final marks a status that the provider never leaves.
	final bool
	// product is the provider's id, and quantity is zero where the copy has none.
	product  string
	quantity int
	// stopsAt is a scheduled cancellation or pause.
	periodStart, periodEnd, stopsAt, pastDueAt time.Time
	// mayGoOn is set where stopsAt ends only the access, as a pause does, and not the subscription.
	mayGoOn bool
	// runsOut is set where it is an end that nobody asked for.
	runsOut bool
}

// inForce is the table of docs/reference/access.md, but for grace, refunds and disputes.
func (t terms) inForce(now time.Time) bool {
	return slices.Contains([]string{"trialing", "active", pastDue, inGrace, paid, partlyRefunded}, t.status) && (t.stopsAt.IsZero() || now.Before(t.stopsAt))
}

// rung is the place of an order or a charge on the ladder. No other object has these statuses.
func (t terms) rung() int { return slices.Index([]string{paid, partlyRefunded, refunded}, t.status) }

// tieRank puts a final status first, and then more access.
func (t terms) tieRank() int {
	if t.final {
		return 3
	}
	return map[string]int{"trialing": 2, "active": 2, won: 2, failed: 2, pastDue: 1, inGrace: 1, onHold: 1, "needs_response": 1, pending: 1}[t.status]
}

// differs takes a quantity that is left out for the same.
func (t terms) differs(u terms) bool {
	if t.quantity == 0 || u.quantity == 0 {
		t.quantity = u.quantity
	}
	return t != u
}

func (t terms) String() string {
	text := t.status
	if t.product != "" {
		text += fmt.Sprintf(" %s×%d", t.product, t.quantity)
	}
	if !t.stopsAt.IsZero() {
		text += " until " + stamp(t.stopsAt)
	}
	return text
}

// A shownCopy is one copy of an object, as it was put before Paidup. One with no kind
// only mentions the object.
type shownCopy struct {
	kind kind
	id   string
	terms
	// version is zero on the wire where the object has none. sent is its event's own time.
	version, sent time.Time
	// of is what a refund or a dispute is about, and charge is an order's.
	of, charge string
	// amount includes tax.
	amount int64
	// named is true if the copy says whose it is. via is its customer, or else
	// the order that began it, whose copies may say more.
	named bool
	via   string
	// madeAt dates a payment or a subscription's start, and paidAt is a payment of this subscription.
	madeAt, paidAt time.Time
	// initial marks a payment that counts only where a read looks for the newest.
	initial bool
	// partial marks an order whose event lacks something that its receipt needs.
	partial bool
	// itemless marks an order that does not say what it sold, refundsApart one that never
	// shows its refunds, and unreadable an object that the API does not serve.
	itemless, refundsApart, unreadable bool
	// listed marks a row of a reconciliation, and mayLag anything of an app store's.
	listed, mayLag bool
	storeFacts
	occasion
}

// An occasion is a delivery or a read.
type occasion struct {
	// at is when it was applied or, for a read, when that began.
	at time.Time
	// arrived is a delivery's first, and zero for a read.
	arrived time.Time
	// sure is false for a read that may have been overtaken, broken off or not committed.
	sure bool
}

func (o occasion) signed() bool { return !o.arrived.IsZero() }

// undated is the version of a copy whose own cannot be believed.
var undated = time.Unix(1, 0).UTC()

// dated returns the time that counts, which is never over an hour ahead of the arrival.
func (s shownCopy) dated(claimed time.Time) time.Time {
	cutoff := cmp.Or(s.arrived, s.at).Add(time.Hour)
	for _, t := range []time.Time{claimed, s.sent} {
		if !t.IsZero() && !t.After(cutoff) {
			return t
		}
	}
	return undated
}

// A belief is a copy that Paidup may be standing by. The zero one is ignorance.
type belief struct {
	terms
	// version is the copy's, and highest that of any copy so far.
	version, highest time.Time
	// doubted lasts from a disagreement until a settled read.
	settled, doubted bool
	// unconfirmed marks a proof from a buyer's device, which any word of the store's replaces.
	unconfirmed bool
	// overruled counts an order's first refunds, which a settled read has summed up.
	overruled int
	// floor is the newest version that was not past due, and since the first to stand after it.
	floor, since time.Time
}

// after returns all that the rules allow a belief to become, by a copy that is
// not a settled read.
func (b belief) after(s shownCopy) []belief {
	step := cmp.Compare(s.rung(), b.rung())
	beats := b.status == "" || b.unconfirmed || s.version.After(b.version) && step >= 0
	b.highest, b.doubted = latest(b.highest, s.version), b.doubted || !beats && s.differs(b.terms)
	if s.status != pastDue {
		b.floor = latest(b.floor, s.version)
	}
	kept, taken := []belief{b}, []belief{b.taking(s.terms, s.version)}
	// A tie goes by rank, and else by an order that is Paidup's to choose.
	order := cmp.Or(step, s.version.Compare(b.version), cmp.Compare(s.tieRank(), b.tieRank()))
	switch {
	case beats:
		return taken
	case !s.signed() || b.settled || order < 0:
		return kept
	case order > 0:
		return taken
	}
	return append(kept, taken...)
}

// settledBy is a belief after a settled read, which wins whatever the versions
// say, though the stored version never falls.
func (b belief) settledBy(s shownCopy) belief {
	b.highest = latest(b.highest, s.version)
	if s.status != pastDue {
		b.floor = b.highest
	}
	b = b.taking(s.terms, b.highest)
	b.settled, b.doubted = true, false
	return b
}

func (b belief) taking(t terms, version time.Time) belief {
	if t.status == pastDue && t != b.terms && !b.since.After(b.floor) {
		b.since = version
	}
	b.terms, b.version, b.settled, b.unconfirmed = t, version, false, false
	return b
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
