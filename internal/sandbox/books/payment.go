package books

import "slices"

// bill numbers a payment, and has its total paid.
func (d *Desk) bill(p *Payment, total int64) {
	p.Record, p.Status, p.PaidAt, p.Total = d.record(OfPayment), Paid, d.Now, total
	p.Tax = p.TaxShare()
	p.ID = d.dialect.PaymentID(*p)
	p.InvoiceURL = d.opts.BaseURL + "/invoice/" + p.ID + "/" + LinkSecret
}

// Share returns what an amount of the items' prices comes to in a payment, which may be
// for a trial or a part of a period.
func (p Payment) Share(amount int64) int64 { return scale(amount, p.Total, Total(p.Items)) }

// TaxShare works out the Tax in a payment's Total.
func (p Payment) TaxShare() (tax int64) {
	for _, item := range p.Items {
		tax += p.Share(item.Tax())
	}
	return tax
}

// WithoutTax returns the part of an amount of the payment that is not tax.
func (p Payment) WithoutTax(amount int64) int64 { return amount - scale(amount, p.Tax, p.Total) }

func scale(amount, part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	return amount * part / whole
}

// Refunded adds up the refunds that succeeded.
func (p Payment) Refunded() (sum int64) {
	for _, r := range p.Refunds {
		if r.Status == Succeeded {
			sum += r.Amount
		}
	}
	return sum
}

// Standing is the status with its refunds: "pending", "paid", "partially_refunded", "refunded" or "void".
func (p Payment) Standing() string {
	switch refunded := p.Refunded(); {
	case p.Status == PastDue:
		return "pending"
	case refunded == 0:
		return string(p.Status)
	case refunded < p.Total:
		return "partially_refunded"
	}
	return "refunded"
}

// Disputed reports whether the payment has a dispute in one of the statuses.
func (p Payment) Disputed(statuses ...Status) bool {
	return slices.ContainsFunc(p.Disputes, func(d Adjustment) bool { return slices.Contains(statuses, d.Status) })
}

// Held is the money that the seller could still refund, tax included.
func (p Payment) Held() int64 {
	if p.Status != Paid || p.Disputed(Open, Lost) {
		return 0
	}
	return p.Total - p.Refunded()
}

// moves holds the status that a verb takes a dispute or a refund from, and to.
var moves = map[Verb][2]Status{WinDispute: {Open, Won}, LoseDispute: {Open, Lost}, ReverseDispute: {Lost, Reversed}, FailRefund: {Succeeded, Failed}}

func (d *Desk) onPayment(a Action) error {
	p, ok := ByID(d.Payments, a.Purchase)
	if !ok {
		return ErrNotFound
	}
	c := Occurrence{Verb: a.Verb, Payment: &p}
	p.Refunds, p.Disputes = slices.Clone(p.Refunds), slices.Clone(p.Disputes)
	switch held := p.Held(); {
	case a.Verb == Clear && p.Status == Pending:
		p.Status, p.PaidAt = Paid, d.Now
	case a.Verb == Bounce && p.Status == Pending:
		p.Status = Void
	case a.Verb == FailRefund:
		if c.Refund = moveLast(p.Refunds, moves[a.Verb]); c.Refund == nil {
			return refuse("the order has no refund to take back")
		}
	case moves[a.Verb][0] != "":
		c.Dispute = moveLast(p.Disputes, moves[a.Verb])
		ok = c.Dispute != nil
	case a.Verb == Clear || a.Verb == Bounce:
		ok = false
	case held == 0:
		return refuse("the order holds no money: it is unpaid, refunded or disputed")
	case a.Verb == OpenDispute:
		c.Dispute = d.adjust(&p.Disputes, OfDispute, Open, held)
	case a.Amount < 0 || a.Amount > p.WithoutTax(held):
		return refuse("the order has %d cents left to refund, not %d", p.WithoutTax(held), a.Amount)
	case d.rules().ByPayment && p.refundOf(a) < held:
		return refuse("%s refunds only a whole payment", d.dialect.Setup().Name)
	default:
		c.Verb, c.Refund = Refund, d.adjust(&p.Refunds, OfRefund, Succeeded, p.refundOf(a))
	}
	if !ok {
		return refuse("there is no way to %s on this order", a.Verb)
	}
	if d.rules().ByPayment {
		c.Subscription = d.followRefund(c.Verb, p)
	}
	d.commit(c)
	if s, ok := Nth(d.Subscriptions, p.Subscription.N); ok && s.Running() && d.rules().DisputeRevokes && moves[a.Verb][0] == Open {
		d.End(s)
	}
	return nil
}

func (p Payment) refundOf(a Action) int64 {
	switch held := p.Held(); {
	case a.Verb == RefundHalf:
		return min(held, p.Total/2)
	case a.Amount == 0 || a.Amount == p.WithoutTax(held):
		return held
	}
	return scale(a.Amount, p.Total, p.Total-p.Tax)
}

func (d *Desk) adjust(list *[]Adjustment, kind Kind, status Status, amount int64) *Adjustment {
	*list = append(*list, Adjustment{Record: d.record(kind), Status: status, Amount: amount})
	return &(*list)[len(*list)-1]
}

// moveLast moves the last one that has the first status to the second.
func moveLast(list []Adjustment, move [2]Status) *Adjustment {
	for i := range slices.Backward(list) {
		if list[i].Status == move[0] {
			list[i].Status = move[1]
			return &list[i]
		}
	}
	return nil
}
