package billing

import "time"

// ReceiptWindow is how old a payment may be and still get a receipt. It covers a
// week's outage, and keeps an import from mailing years of customers.
const ReceiptWindow = 7 * 24 * time.Hour

// Payment is money taken once. Tax and Credit are as in State.
type Payment struct {
	Money
	Tax      int64     `json:"tax,omitempty"`
	Credit   int64     `json:"credit,omitempty"`
	Title    string    `json:"title,omitempty"`
	Quantity int64     `json:"quantity,omitempty"`
	PaidAt   time.Time `json:"paid_at"`
}

// Payment returns what an order took, and false where it took nothing. A later
// refund does not unmake the payment, so the answer is the same in any order.
func (o *Object) Payment() (Payment, bool) {
	p := Payment{Money: o.State.Money, Tax: o.State.Tax, Credit: o.State.Credit, Title: o.Facts.Title, PaidAt: o.State.StartedAt}
	// An order that also began a subscription was for more than its own items.
	if items := o.Items(); len(items) == 1 && (!o.Facts.Billing.Once() || o.Facts.SubscriptionID == "") {
		p.Quantity = items[0].Quantity
	}
	// An order's version moves for many reasons, so it dates the payment only of
	// an order that was seen waiting for one, and never before the order itself.
	if o.Facts.SeenUnpaid {
		p.PaidAt = later(p.PaidAt, o.Facts.FirstPaid)
	}
	return p, o.Kind == Order && o.rung(o.State) > 0 && p.Amount > 0
}

// NeedsReceipt reports whether a receipt is due, where they were turned on at since.
func (p Payment) NeedsReceipt(since, now time.Time) bool {
	return !p.PaidAt.Before(since) && now.Sub(p.PaidAt) <= ReceiptWindow
}

// paymentFacts are what the state of an order's copy says about when it was paid.
func (o *Object) paymentFacts(c Copy) Facts {
	switch {
	case o.Kind != Order || c.State == nil || c.State.Status == Unknown:
		return Facts{}
	case o.rung(*c.State) == 0:
		return Facts{SeenUnpaid: true}
	}
	return Facts{FirstPaid: c.Version}
}

// AmountRefunded returns how much of an order's money has gone back by refunds. The
// order's own total and its refunds tell of the same money, so the higher counts.
func (o *Object) AmountRefunded() int64 {
	if o.RefundedInFull() {
		return o.State.Money.Amount
	}
	sum, _ := o.refunds(Succeeded)
	// A charge whose dispute is lost still sums up its refunds.
	for _, a := range o.Adjustments {
		if a.Kind == Charge && a.Status == Lost {
			sum += a.Amount
		}
	}
	return min(max(sum, o.State.Refunded), o.State.Money.Amount)
}
