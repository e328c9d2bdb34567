package polarfake

// InFull is the amount with which [Fake.Refund] returns all that is left.
const InFull = -1

// A refund is never changed, since earlier selves of an order share it.
type refund struct {
	id        id
	createdAt instant
	amount    int64
	earlier   *refund
}

func (o *order) refunded() int64 {
	var sum int64
	for r := o.refund; r != nil; r = r.earlier {
		sum += r.amount
	}
	return sum
}

// refundable is the money, without tax, that the seller still holds.
func (o *order) refundable() int64 {
	if !o.paid() {
		return 0
	}
	return max(o.net-o.refunded(), 0)
}

// Refund returns an amount, not counting tax, or [InFull]. Partial refunds too
// are announced as order.refunded, and no refund ends a subscription.
func (f *Fake) Refund(orderID string, amount int64) error {
	return f.orders.act(f, orderID, func(o *order) error {
		if amount == InFull {
			amount = o.refundable()
		}
		switch {
		case o.disputed:
			return refuse("order %s has an open or lost dispute", o.id)
		case o.refundable() == 0:
			return refuse("order %s is %s, and holds no money to refund", o.id, o.status)
		case amount <= 0 || amount > o.refundable():
			return refuse("order %s is %s with %d to refund, so %d cannot be", o.id, o.status, o.refundable(), amount)
		}
		r := &refund{id: f.newID(), createdAt: f.stamp(), amount: amount, earlier: o.refund}
		f.emit(func() any { return f.refundBody(o, r, "succeeded", 0) }, "refund.created")
		f.setRefund(o, r)
		f.emitOrder(o, "order.updated", "order.refunded")
		return nil
	})
}

// FailRefund undoes an order's latest refund, as when the bank sends it back.
// The status steps down, and no order.paid says so.
func (f *Fake) FailRefund(orderID string) error {
	return f.orders.act(f, orderID, func(o *order) error {
		r := o.refund
		if r == nil {
			return refuse("order %s has no refund", o.id)
		}
		failedAt := f.stamp()
		f.emit(func() any { return f.refundBody(o, r, "failed", failedAt) }, "refund.updated")
		f.setRefund(o, r.earlier)
		f.emitOrder(o, "order.updated")
		return nil
	})
}

func (f *Fake) setRefund(o *order, latest *refund) {
	touch(f, o)
	o.refund = latest
	switch o.refunded() {
	case 0:
		o.status = Paid
	case o.net:
		o.status = Refunded
	default:
		o.status = PartiallyRefunded
	}
}
