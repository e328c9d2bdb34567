package books

import (
	"slices"
)

// disputeMoves holds the status that a verb takes a dispute from, and to.
var disputeMoves = map[Verb][2]Status{WinDispute: {Open, Won}, LoseDispute: {Open, Lost}, ReverseDispute: {Lost, Reversed}}

func (b *Books) onPayment(verb Verb, p Payment) (c Occurrence, ok bool) {
	c = Occurrence{Verb: verb, Payment: &p}
	p.Refunds, p.Disputes = slices.Clone(p.Refunds), slices.Clone(p.Disputes)
	left := p.Total - p.Refunded()
	held := p.Status == Paid && left > 0 && !slices.ContainsFunc(p.Disputes, func(d Adjustment) bool { return d.Status == Open || d.Status == Lost })
	switch verb {
	case Clear:
		ok, p.Status, p.PaidAt = p.Status == Pending, Paid, b.state.Now
	case Bounce:
		ok, p.Status = p.Status == Pending, Void
	case RefundHalf, RefundRest:
		if verb == RefundHalf {
			left = min(left, p.Total/2)
		}
		ok = held
		if ok {
			c.Refund = b.adjust(&p.Refunds, Succeeded, left)
		}
	case OpenDispute:
		ok = held
		if ok {
			c.Dispute = b.adjust(&p.Disputes, Open, left)
		}
	case FailRefund:
		c.Refund, ok = b.moveLast(p.Refunds, Succeeded, Failed)
	default:
		c.Dispute, ok = b.moveLast(p.Disputes, disputeMoves[verb][0], disputeMoves[verb][1])
	}
	return c, ok
}

// adjust adds a refund or a dispute. The two are numbered together.
func (b *Books) adjust(list *[]Adjustment, status Status, amount int64) *Adjustment {
	*list = append(*list, Adjustment{Record: b.record(b.adjustments), Status: status, Amount: amount})
	b.adjustments++
	return &(*list)[len(*list)-1]
}

func (b *Books) moveLast(list []Adjustment, from, to Status) (*Adjustment, bool) {
	if len(list) == 0 || list[len(list)-1].Status != from {
		return nil, false
	}
	last := &list[len(list)-1]
	last.Status, last.Updated = to, b.state.Now
	return last, true
}
