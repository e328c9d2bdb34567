package billing

import (
	"cmp"
	"time"
)

// Trust says how a copy was obtained, which decides what it can overrule.
type Trust string

const (
	// Signed is a copy from a verified event.
	Signed Trust = "signed"
	// Read is a copy from the provider's API, which may lag behind its events.
	Read Trust = "read"
	// Settled is a read that began long enough after the object's last delivery
	// or change for any lag to have passed.
	Settled Trust = "settled"
	// Overtaken is a read during which a delivery arrived. Only its facts count.
	Overtaken Trust = "overtaken"
	// Submitted is a signed copy that a buyer's device held, for any length of time.
	Submitted Trust = "submitted"
)

// Effect says what a copy did to the state of its object.
type Effect string

const (
	// Applied means that the copy's state now stands.
	Applied Effect = "applied"
	// Repeated means that the copy says what already stands.
	Repeated Effect = "repeated"
	// WonTie means that the copy stands by the fixed order alone.
	WonTie Effect = "won_tie"
	// Climbed means that the copy stands by its rung, although it is not newer.
	Climbed Effect = "climbed"
	// Older means that a newer copy stands.
	Older Effect = "older"
	// LostTie means that a copy of the same version stands.
	LostTie Effect = "lost_tie"
	// HeldBack means that the copy is newer but would step an order down.
	HeldBack Effect = "held_back"
	// Discarded means that the read was overtaken and must be repeated.
	Discarded Effect = "discarded"
	// NotUnderstood means that the copy's status is unknown to this release.
	NotUnderstood Effect = "not_understood"
	// Outranked means that the copy was submitted, and something better stands.
	Outranked Effect = "outranked"
	// FactsOnly means that the copy was nested and has no state.
	FactsOnly Effect = "facts_only"
)

// Changed reports whether the copy replaced the state.
func (e Effect) Changed() bool { return e == Applied || e == WonTie || e == Climbed }

// Disagrees reports whether two copies differ in a way that their versions do
// not explain. Versions can tie, lag or run backwards, so even an older copy
// may be the true one, and only a settled read can tell.
func (e Effect) Disagrees() bool {
	return e == WonTie || e == Climbed || e == Older || e == LostTie || e == HeldBack
}

// Merge folds one copy into the object. Signed copies give the same object in
// every order and however often they are repeated.
func (o *Object) Merge(c Copy, trust Trust) Effect {
	customer, asOf := o.newerCustomer(c, trust)
	o.Facts = o.Facts.merge(c.Facts).merge(o.paymentFacts(c))
	effect := FactsOnly
	if c.State != nil {
		effect = o.mergeShown(c, trust)
	}
	o.beginSpell()
	o.Facts.CustomerID, o.CustomerVersion = customer, asOf
	if customer == "" || asOf.Equal(o.Version) {
		o.CustomerVersion = time.Time{}
	}
	return effect
}

// newerCustomer returns whose the object is after a copy, and as of which version. A
// provider can move a purchase to another customer, so the newest word stands, and
// any of the object's own is newer than a mention.
func (o *Object) newerCustomer(c Copy, trust Trust) (id string, asOf time.Time) {
	id, asOf = o.Facts.CustomerID, cmp.Or(o.CustomerVersion, o.Version)
	version := c.Version
	if c.State == nil {
		version = undated
	}
	switch {
	case c.Facts.CustomerID == "":
		return id, asOf
	case trust == Settled && c.State != nil:
		return c.Facts.CustomerID, later(version, o.Version)
	case id == "" || cmp.Or(version.Compare(asOf), cmp.Compare(c.Facts.CustomerID, id)) > 0:
		return c.Facts.CustomerID, version
	}
	return id, asOf
}

func (o *Object) mergeShown(c Copy, trust Trust) Effect {
	if trust == Submitted {
		return o.submit(*c.State)
	}
	if o.Unconfirmed && trust != Overtaken && c.State.Status != Unknown {
		o.State, o.Unconfirmed = State{}, false
	}
	best := o.complete()
	// An order's items never change, so even an overtaken read may supply them.
	if trust != Overtaken || o.Kind == Order {
		best = best.merge(completeIn(*c.State, c.Version))
	}
	effect := o.mergeState(c, trust)
	o.keepComplete(best, trust)
	return effect
}

func (o *Object) mergeState(c Copy, trust Trust) Effect {
	switch {
	case trust == Overtaken && o.Says(*c.State):
		return Repeated
	case trust == Overtaken:
		return Discarded
	case c.State.Status == Unknown:
		o.noteUnknown(c, trust)
		return NotUnderstood
	case trust == Settled:
		return o.settle(c)
	}

	effect := o.judge(c, trust)
	// Of two copies that say the same, the one that would have won stands, since
	// what a copy lacks may later be filled in otherwise.
	age := c.Version.Compare(o.StateVersion)
	if effect.Changed() || effect == Repeated && (age > 0 || age == 0 && !o.Settled && compareContent(*c.State, o.State) > 0) {
		o.State, o.StateVersion, o.Settled = *c.State, c.Version, false
	}
	// An earlier release stored no rate, and a settled state would keep the read out.
	if effect == Repeated && trust == Read && o.State.Rate == (Rate{}) {
		o.State.Rate = c.State.Rate
	}
	o.Version = later(o.Version, c.Version)
	// A read that only repeats "past due" says nothing about when that began.
	if o.Kind == Subscription && (trust == Signed || effect.Changed() || c.State.Status != PastDue) {
		o.Overdue = o.Overdue.with(*c.State, c.Version)
	}
	return effect
}

// judge decides between the standing copy and a signed or plainly read one.
func (o *Object) judge(c Copy, trust Trust) Effect {
	if !o.Known() {
		return Applied
	}
	if o.Says(*c.State) {
		return Repeated
	}
	age := c.Version.Compare(o.StateVersion)
	step := cmp.Compare(o.rung(*c.State), o.rung(o.State))
	// A read may come from a lagging replica, so it needs a newer version to
	// win. So does anything that would overrule a settled read.
	contends := trust == Signed && !o.Settled
	switch {
	case age > 0 && step >= 0:
		return Applied
	case age > 0:
		return HeldBack
	case contends && step > 0:
		return Climbed
	case age < 0:
		return Older
	case contends && step == 0 && breakTie(*c.State, o.State) > 0:
		return WonTie
	}
	return LostTie
}

// settle lets a settled read win whatever the versions say.
func (o *Object) settle(c Copy) Effect {
	o.Version = later(later(o.Version, c.Version), o.Unknown.Version)
	o.StateVersion, o.Settled, o.Unknown = o.Version, true, Stamp{}
	effect := Applied
	if o.Says(*c.State) {
		effect = Repeated
	}
	o.State = *c.State
	switch {
	case o.Kind != Subscription:
		o.overruleRefunds()
	case o.State.Status != PastDue:
		// It overrules a past-due copy of this very version too.
		o.Overdue = Overdue{Floor: o.Version.Add(time.Nanosecond)}
	case effect == Applied:
		o.Overdue = o.Overdue.with(o.State, later(o.Version, o.Overdue.Floor))
	}
	return effect
}

func (o *Object) noteUnknown(c Copy, trust Trust) {
	seen, known := Stamp{Status: c.State.ProviderStatus, Version: c.Version, EndsAt: Earliest(c.State.EndsAt, c.State.PausesAt)}, o.Unknown
	if trust == Settled {
		seen.Version = later(seen.Version, o.Version)
	}
	if trust == Settled || cmp.Or(seen.Version.Compare(known.Version), cmp.Compare(seen.Status, known.Status), seen.EndsAt.Compare(known.EndsAt)) > 0 {
		o.Unknown = seen
	}
}

// rung places an order or a charge on the ladder, which keeps a late "paid" from
// undoing a refund. Other objects go back and forth, and have no ladder.
func (o *Object) rung(s State) int {
	if o.Kind != Order && o.Kind != Charge {
		return 0
	}
	switch s.Status {
	case Paid:
		return 1
	case PartiallyRefunded:
		return 2
	case Refunded:
		return 3
	default:
		return 0
	}
}
