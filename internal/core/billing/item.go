package billing

import (
	"cmp"
	"slices"
	"time"
)

// Item is one product in a purchase.
type Item struct {
	Product string `json:"product"`
	// Price is set where the provider sells a product by several prices or variants.
	// An offer may name either id.
	Price    string `json:"price,omitempty"`
	Quantity int64  `json:"quantity"`
	// Empty marks a per-unit item at quantity 0, which gives nothing. One that is
	// metered, or may have a flat fee, is paid for at any quantity.
	Empty bool `json:"empty,omitempty"`
	// Line and Amount are set where a refund can name one item of an order.
	Line   string `json:"line,omitempty"`
	Amount int64  `json:"amount,omitempty"`
}

// ID returns the most exact of the item's ids.
func (i Item) ID() string { return cmp.Or(i.Price, i.Product) }

func compareItems(a, b Item) int {
	return cmp.Or(cmp.Compare(a.Quantity, b.Quantity), cmp.Compare(a.Product, b.Product), cmp.Compare(a.Price, b.Price),
		cmp.Compare(a.Line, b.Line), cmp.Compare(a.Amount, b.Amount), compareBool(b.Empty, a.Empty))
}

// Gap is what a copy leaves out of its items. Left out is never taken for removed.
type Gap string

const (
	// LacksItems is a copy that lists none of its items, or only the first few.
	LacksItems Gap = "items"
	// LacksQuantity is a copy whose one item has no count. Its Quantity is 1.
	LacksQuantity Gap = "quantity"
)

// Complete is the newest list of items that left nothing out.
type Complete struct {
	Items   []Item    `json:"items"`
	Version time.Time `json:"version,omitzero"`
}

func (c Complete) beats(d Complete) bool {
	return cmp.Or(compareBool(c.Items != nil, d.Items != nil), c.Version.Compare(d.Version), slices.CompareFunc(c.Items, d.Items, compareItems)) > 0
}

func (c Complete) merge(d Complete) Complete {
	if d.beats(c) {
		return d
	}
	return c
}

func completeIn(s State, version time.Time) Complete {
	if s.Lacks != "" || s.Status == Unknown || len(s.Items) == 0 {
		return Complete{}
	}
	return Complete{Items: s.Items, Version: version}
}

// complete returns the best list of items known, whether or not its copy stands.
func (o *Object) complete() Complete {
	return o.Complete.merge(completeIn(o.State, o.StateVersion))
}

// keepComplete keeps a list while the standing copy needs it. It also keeps that of a
// signed copy which lost for its status, since a gap that had come earlier would be
// filled from it; a read ends that doubt.
func (o *Object) keepComplete(best Complete, trust Trust) {
	contends := trust == Signed && !o.Settled && best.beats(completeIn(o.State, o.StateVersion))
	o.Complete = best
	if o.State.Lacks == "" && !contends {
		o.Complete = Complete{}
	}
}

// filled returns a state with its gap closed from what is known, if anything is.
func (o *Object) filled(s State) State {
	if s.Lacks == "" {
		return s
	}
	known := o.complete().Items
	if len(known) == 0 {
		return s
	}
	items := slices.Clone(known)
	for _, item := range s.Items {
		i := slices.IndexFunc(items, func(k Item) bool { return k.ID() == item.ID() })
		switch {
		case s.Lacks == LacksQuantity:
			item.Quantity = known[0].Quantity
			items = []Item{item}
		case i < 0:
			items = append(items, item)
		default:
			items[i] = item
		}
	}
	s.Items, s.Lacks = items, ""
	return s
}

// Says reports whether a state says nothing but what stands.
func (o *Object) Says(s State) bool { return o.filled(s).Equal(o.filled(o.State)) }

// Items returns all that a purchase was for.
func (o *Object) Items() []Item { return o.filled(o.State).Items }

// Held returns the items that are neither empty nor refunded one by one, less the units that were.
func (o *Object) Held() []Item {
	items, gone := o.Items(), func(i Item) bool { return i.Empty || o.LineRefunded(i) }
	if units := o.UnitsRefunded(); units > 0 && len(items) == 1 {
		left := items[0]
		left.Quantity, left.Empty = left.Quantity-units, left.Quantity <= units
		items = []Item{left}
	}
	if !slices.ContainsFunc(items, gone) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), gone)
}

// CountFrom takes the count that a subscription lacks from the order that began it.
// Any count of the subscription's own is newer.
func (o *Object) CountFrom(order *Object) {
	if o.State.Lacks == LacksQuantity {
		o.Complete = o.Complete.merge(completeIn(order.State, time.Time{}))
	}
}

// Incomplete reports whether access hangs on something that no copy has said, and
// that a read can tell: an order's items or its kind, or whose a refunded charge is.
func (o *Object) Incomplete() bool {
	switch o.Kind {
	case Subscription:
		return o.State.Lacks == LacksItems
	case Order:
		return o.rung(o.State) > 0 && (o.Facts.Billing == "" || o.filled(o.State).Lacks != "")
	case Charge:
		return o.Facts.OrderID == "" && (o.rung(o.State) > 1 || len(o.Adjustments) > 0)
	default:
		return false
	}
}
