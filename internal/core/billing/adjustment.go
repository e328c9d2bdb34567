package billing

import (
	"cmp"
	"slices"
	"time"
)

// Adjustment is a refund, a dispute or a charge as its order sees it.
type Adjustment struct {
	Ref
	Status  Status    `json:"status"`
	Amount  int64     `json:"amount,omitempty"`
	Units   int64     `json:"units,omitempty"`
	Lines   []Line    `json:"lines,omitempty"`
	Version time.Time `json:"version"`
	// Overruled marks a refund that a settled read of the order contradicted.
	Overruled bool `json:"overruled,omitempty"`
}

// Line is what a refund takes back of one item.
type Line struct {
	ID     string `json:"id"`
	Amount int64  `json:"amount"`
	// Whole marks a refund of all that was left of the item.
	Whole bool `json:"whole,omitempty"`
}

func compareLines(a, b Line) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Amount, b.Amount), compareBool(a.Whole, b.Whole))
}

// Adjust records on an order or a charge what is now believed about something that
// takes money back from it. No signed copy of the order itself ever changes that.
func (o *Object) Adjust(by *Object) {
	a := by.asAdjustment()
	i, found := slices.BinarySearchFunc(o.Adjustments, a, func(x, y Adjustment) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.ID, y.ID))
	})
	if !found && a.Status == "" {
		return
	}
	o.Adjustments = slices.Clone(o.Adjustments)
	if !found {
		o.Adjustments = slices.Insert(o.Adjustments, i, a)
	} else if old := o.Adjustments[i]; a.Status != old.Status || a.Amount != old.Amount || a.Units != old.Units || !a.Version.Equal(old.Version) || !slices.Equal(a.Lines, old.Lines) {
		o.Adjustments[i] = a
	}
}

// asAdjustment has no Status where there is nothing to tell. A charge sums up its
// own refunds and disputes; its order knows the amount even where it does not.
func (o *Object) asAdjustment() Adjustment {
	if o.Kind != Charge {
		return Adjustment{Ref: o.Ref, Status: o.State.Status, Amount: o.State.Money.Amount, Units: o.State.Units, Lines: o.State.Lines, Version: o.Version}
	}
	a := Adjustment{Ref: o.Ref}
	a.Amount, _ = o.refunds(Succeeded)
	switch {
	case o.RefundedInFull():
		a.Status = Refunded
	case o.DisputeLost():
		a.Status = Lost
	case a.Amount > 0:
		a.Status = Succeeded
	}
	return a
}

func (o *Object) count(status Status) (n int) {
	for _, a := range o.Adjustments {
		if a.Status == status {
			n++
		}
	}
	return n
}

// DisputeLost reports whether the seller lost any dispute about an order. A reversal
// undoes one loss, unless it is the twin of a dispute that is shown as won already.
func (o *Object) DisputeLost() bool {
	return o.count(Lost) > max(0, o.count(Reversal)-o.count(Won))
}

// LineRefunded reports whether one item of an order was refunded by itself.
func (o *Object) LineRefunded(item Item) bool {
	var sum int64
	for _, a := range o.Adjustments {
		for _, line := range a.Lines {
			if a.Kind == Refund && a.Status == Succeeded && line.ID == item.Line {
				sum += line.Amount
				if line.Whole || item.Amount > 0 && sum >= item.Amount {
					return true
				}
			}
		}
	}
	return false
}

// UnitsRefunded returns how many of an order's one item went back. The order's own total
// and its refunds tell of the same units, so the higher counts.
func (o *Object) UnitsRefunded() (sum int64) {
	for _, a := range o.Adjustments {
		if a.Status == Succeeded {
			sum += a.Units
		}
	}
	return max(sum, o.State.Units)
}

// RefundedInFull reports whether all of an order's money went back, in one go
// or in parts. Like a rung of the ladder, the word of its refunds stands until
// they fail or a settled read overrules them.
func (o *Object) RefundedInFull() bool {
	return o.State.Status == Refunded || o.count(Refunded) > 0 || o.refundsCover()
}

func (o *Object) refundsCover() bool {
	sum, _ := o.refunds(Succeeded)
	return o.State.Money.Amount > 0 && sum >= o.State.Money.Amount
}

// refunds adds up the refunds in a status that still count, and dates the newest.
func (o *Object) refunds(status Status) (sum int64, newest time.Time) {
	for _, a := range o.Adjustments {
		if a.Kind != Dispute && a.Status == status && !a.Overruled {
			sum, newest = sum+a.Amount, later(newest, a.Version)
		}
	}
	return sum, newest
}

// refundsDisagree reports whether an order and its refunds tell different
// stories. Usually the next event ends that, but it may have been lost.
func (o *Object) refundsDisagree() bool {
	if o.Facts.RefundsApart {
		return false
	}
	if o.State.Status != Refunded {
		return o.refundsCover()
	}
	// No reconciliation lists charges, so nothing else would find a failure that only seems old.
	_, failed := o.refunds(Failed)
	return !failed.IsZero() && (o.Kind == Charge || !failed.Before(o.StateVersion)) && !o.refundsCover()
}

// Contested reports whether something newer speaks against what stands: a copy of
// an order on a lower rung, or the failure of its refund. Only the provider can
// say which is right.
func (o *Object) Contested() bool {
	_, succeeded := o.refunds(Succeeded)
	newer := o.Version.After(succeeded)
	if o.State.Status == Refunded {
		// A charge is dated by its read, so it can seem newer than a failure that it does not show.
		_, failed := o.refunds(Failed)
		newer = !failed.Add(MaxSkew).Before(o.StateVersion)
	}
	return o.Version.After(o.StateVersion) || o.refundsDisagree() && newer
}

// overruleRefunds lets the order's settled status sum up its refunds. Disputes
// stay, since an order does not show them.
func (o *Object) overruleRefunds() {
	if !o.refundsDisagree() {
		return
	}
	o.Adjustments = slices.Clone(o.Adjustments)
	for i, a := range o.Adjustments {
		o.Adjustments[i].Overruled = a.Kind == Refund
	}
}
