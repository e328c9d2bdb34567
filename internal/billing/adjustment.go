package billing

import (
	"cmp"
	"slices"
	"time"
)

// Adjustment is a refund or a dispute as its order sees it.
type Adjustment struct {
	Ref
	Status  Status    `json:"status"`
	Amount  int64     `json:"amount,omitempty"`
	Version time.Time `json:"version"`
	// Overruled marks a refund that a settled read of the order contradicted.
	Overruled bool `json:"overruled,omitempty"`
}

// Adjust records on an order what is now believed about one of its refunds or
// disputes. No signed copy of the order itself ever changes that.
func (o *Object) Adjust(by *Object) {
	a := Adjustment{Ref: by.Ref, Status: by.State.Status, Amount: by.State.Money.Amount, Version: by.Version}
	i, found := slices.BinarySearchFunc(o.Adjustments, a, func(x, y Adjustment) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.ID, y.ID))
	})
	o.Adjustments = slices.Clone(o.Adjustments)
	if !found {
		o.Adjustments = slices.Insert(o.Adjustments, i, a)
	} else if a.Overruled = o.Adjustments[i].Overruled; a != o.Adjustments[i] {
		a.Overruled = false
		o.Adjustments[i] = a
	}
}

// DisputeLost reports whether the seller lost any dispute about an order.
func (o *Object) DisputeLost() bool {
	return slices.ContainsFunc(o.Adjustments, func(a Adjustment) bool { return a.Status == Lost })
}

// RefundedInFull reports whether all of an order's money went back, in one go
// or in parts. Like a rung of the ladder, the word of its refunds stands until
// they fail or a settled read overrules them.
func (o *Object) RefundedInFull() bool { return o.State.Status == Refunded || o.refundsCover() }

func (o *Object) refundsCover() bool {
	sum, _ := o.refunds(Succeeded)
	return o.State.Money.Amount > 0 && sum >= o.State.Money.Amount
}

// refunds adds up the refunds in a status that still count, and dates the newest.
func (o *Object) refunds(status Status) (sum int64, newest time.Time) {
	for _, a := range o.Adjustments {
		if a.Kind == Refund && a.Status == status && !a.Overruled {
			sum, newest = sum+a.Amount, later(newest, a.Version)
		}
	}
	return sum, newest
}

// refundsDisagree reports whether an order and its refunds tell different
// stories. Usually the next event ends that, but it may have been lost.
func (o *Object) refundsDisagree() bool {
	if o.State.Status != Refunded {
		return o.refundsCover()
	}
	_, failed := o.refunds(Failed)
	return !failed.IsZero() && !failed.Before(o.StateVersion) && !o.refundsCover()
}

// Contested reports whether something newer speaks against what stands: a copy of
// an order on a lower rung, or the failure of its refund. Only the provider can
// say which is right.
func (o *Object) Contested() bool {
	_, succeeded := o.refunds(Succeeded)
	return o.Version.After(o.StateVersion) || o.refundsDisagree() && (o.State.Status == Refunded || o.Version.After(succeeded))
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
