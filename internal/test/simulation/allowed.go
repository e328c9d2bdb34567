package simulation

import (
	"slices"
	"strings"
	"time"
)

// odds say whether Paidup holds something true. min is "and", and max is "or".
type odds int

const no, maybe, yes odds = 0, 1, 2

func not(o odds) odds { return yes - o }

func oddsOf(may, must bool) odds {
	switch {
	case must:
		return yes
	case may:
		return maybe
	}
	return no
}

// known is for what a copy has shown.
func known(sure bool) odds { return oddsOf(true, sure) }

// judged is yes or no only where every belief agrees.
func (o *object) judged(by func(belief) odds) odds {
	least, most := yes, no
	for _, b := range o.beliefs {
		least, most = min(least, by(b)), max(most, by(b))
	}
	return oddsOf(most != no, least == yes)
}

func (o *object) believes(holds func(belief) bool) odds {
	return o.judged(func(b belief) odds { return oddsOf(false, holds(b)) })
}

// allowed returns every answer that Paidup may give about a subject now.
func (r *run) allowed(subject string) (answers []access) {
	for _, held := range r.mayHold(subject) {
		answers = append(answers, r.accessBy(subject, held))
	}
	return distinct(answers)
}

// mayHold returns every set of purchases that Paidup may take a subject to have made.
func (r *run) mayHold(subject string) [][]holding {
	sets, providers := [][]holding{nil}, map[*account]bool{}
	for _, p := range r.parts() {
		if !r.owns(subject, p) {
			continue
		}
		options := r.mayBe(p)
		if slices.ContainsFunc(options, func(h holding) bool { return h.gives }) {
			providers[p.at] = true
		}
		sets = withEach(sets, options)
	}
	// A web provider is the last account.
	web := r.accounts[len(r.accounts)-1]
	r.countIf(r.Stores && !web.IsStore() && providers[web] && len(providers) > 1, "answers checked for a subject in a store and on the web")
	r.countIf(len(providers) > 1, "answers checked for a subject with two providers")
	return sets
}

// withEach returns each set with each of the options.
func withEach(sets [][]holding, options []holding) (next [][]holding) {
	for _, h := range options {
		for _, held := range sets {
			next = append(next, append(slices.Clip(held), h))
		}
	}
	return next
}

// mayBe returns all that Paidup may take one purchase for.
func (r *run) mayBe(p purchase) (all []holding) {
	o := p.at.object(p.ID)
	for _, b := range o.beliefs {
		product, quantities := p.at.keys[b.product], []int{b.quantity}
		wasPaid := b.status != "" && !strings.HasPrefix(b.status, "incomplete")
		if p.OneTime {
			product, quantities, wasPaid = p.Items[0].Key, []int{int(p.Items[0].Quantity)}, b.rung() >= 0
			if p.at.IsStore() {
				quantities = o.unitsLeft(b)
			}
		} else if b.quantity == 0 {
			quantities = distinct(o.quantities)
		}
		bought, gives := min(p.at.owned(o), o.items, oddsOf(false, wasPaid)), r.gives(p.at, o, b)
		for i := 0; i < len(quantities) && gives != no; i++ {
			h := r.holdingOf(p, product, max(quantities[i], 1), o.first.madeAt)
			h.ends = r.endOf(b)
			all = append(all, h)
		}
		if gives != yes && bought != no {
			all = append(all, holding{plan: r.planOf(product), name: p.orderName()})
		}
		if bought != yes {
			all = append(all, holding{})
		}
	}
	return distinct(all)
}

// gives says whether a purchase gives access under one belief.
func (r *run) gives(a *account, o *object, b belief) odds {
	if !b.inForce(r.clock.Now()) {
		return no
	}
	money := a.money(o)
	back := o.refundsCover(b, o.first.amount)
	if money != o {
		back = money.judged(func(b belief) odds {
			return max(oddsOf(false, b.status == refunded), money.refundsCover(b, o.first.amount))
		})
	}
	return min(a.owned(o), o.items, not(o.isReplaced), not(back), not(money.disputeLost()), not(r.graceOver(o, b)))
}

func (a *account) owned(o *object) odds {
	if o.first.via == "" {
		return o.owner
	}
	return max(o.owner, a.object(o.first.via).owner)
}

// money returns what an order's refunds and disputes are about: its charge, or itself.
func (a *account) money(o *object) *object {
	if o.first.charge == "" {
		return o
	}
	return a.object(o.first.charge)
}

// tally returns the least and the most that the objects in a status may add up to.
func tally(objects []*object, status string, worth func(*object) int64) (least, most int64) {
	for _, o := range objects {
		in := o.believes(func(b belief) bool { return b.status == status })
		if in == yes {
			least += worth(o)
		}
		if in != no {
			most += worth(o)
		}
	}
	return least, most
}

func (o *object) refundsCover(b belief, amount int64) odds {
	least, most := tally(o.refunds[b.overruled:], succeeded, func(refund *object) int64 { return refund.first.amount })
	return oddsOf(amount > 0 && most >= amount, amount > 0 && least >= amount)
}

// refundsDisagree says whether an order's refunds add up to its amount though its status
// does not say so, or one has failed since it did.
func (o *object) refundsDisagree(b belief) odds {
	cover, failure := o.refundsCover(b, o.first.amount), no
	if o.first.refundsApart || b.status == "" {
		return no
	}
	if b.status != refunded {
		return cover
	}
	for _, refund := range o.refunds[b.overruled:] {
		failure = max(failure, refund.believes(func(f belief) bool { return f.status == failed && !f.highest.Before(b.version) }))
	}
	return min(failure, not(cover))
}

// disputeLost lets a reversal undo one loss, unless a dispute shows as won for it.
func (o *object) disputeLost() odds {
	one := func(*object) int64 { return 1 }
	leastLost, mostLost := tally(o.disputes, lost, one)
	leastWon, mostWon := tally(o.disputes, won, one)
	leastUndone, mostUndone := tally(o.disputes, reversal, one)
	return oddsOf(mostLost > max(0, leastUndone-mostWon), leastLost > max(0, mostUndone-leastWon))
}

// spells are the evidence for when grace began, where the provider does not say.
type spells struct {
	// mayPastDue holds the versions at which it may have been seen past due, and
	// surePastDue those of deliveries.
	mayPastDue, surePastDue []time.Time
	// These are the newest payment that Paidup may know, and must.
	mayPaid, surePaid time.Time
}

func (s *spells) notePayment(at time.Time, sure bool) {
	s.mayPaid = latest(s.mayPaid, at)
	if sure {
		s.surePaid = latest(s.surePaid, at)
	}
}

func (o *object) noteSpell(s shownCopy) {
	if s.status != pastDue {
		return
	}
	o.mayPastDue = append(o.mayPastDue, s.counted())
	for _, b := range o.beliefs {
		o.mayPastDue = append(o.mayPastDue, b.version)
	}
	if s.signed() {
		o.surePastDue = append(o.surePastDue, s.counted())
	}
}

// graceOver counts from the provider's date, or else from the first copy that was past
// due after the last recovery. Which one that was is known only within bounds.
func (r *run) graceOver(o *object, b belief) odds {
	if b.status != pastDue || r.Grace == 0 {
		return no
	}
	over := func(began time.Time) bool { return !r.clock.Now().Before(began.Add(r.Grace)) }
	if !b.pastDueAt.IsZero() {
		return oddsOf(false, over(b.pastDueAt))
	}
	may := over(b.version) || slices.ContainsFunc(o.mayPastDue, func(v time.Time) bool { return !v.Before(latest(b.floor, o.surePaid)) && over(v) })
	must := over(latest(b.version, b.periodStart).Add(time.Nanosecond)) || slices.ContainsFunc(append(o.surePastDue, b.since), func(v time.Time) bool {
		// A copy from the last day before its period counts from the period's start.
		return v.After(latest(b.floor, o.mayPaid, undated)) && over(v) && (over(b.periodStart) || b.periodStart.Sub(v) > day)
	})
	return oddsOf(may && !o.surePaid.After(b.version), must && !o.mayPaid.After(b.version) && b.version != undated)
}
