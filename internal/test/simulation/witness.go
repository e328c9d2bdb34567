package simulation

import (
	"cmp"
	"slices"
	"time"
)

// An object is what the witness knows of one: every copy that Paidup was delivered or
// served, and from those alone what Paidup may believe. That is one thing, except where
// the outcome is hidden (was the read committed?) or the rules leave a choice.
type object struct {
	// first is its first copy, for what never changes.
	first   shownCopy
	beliefs []belief
	// owner and items say whether Paidup knows whose it is, and what it sold.
	owner, items odds
	// delivered is when an event last showed it, and heard when anything last told of it.
	delivered, heard time.Time
	// refunds and disputes are about it, in the order shown.
	refunds, disputes []*object
	// loss is a listed copy that a reconciliation may be keeping for its end, until other news comes.
	loss *shownCopy
	// receiptDue is set once a payment was surely shown within a day, which leaves the
	// rest of the week to the skew of versions.
	receiptDue bool
	// lateAddress is set once a customer's first event was repaired so late that a receipt may have been given up.
	lateAddress bool
	// quantities holds those of a subscription's copies.
	quantities []int
	news       [topics]news
	spells
	storeEvidence
}

func (a *account) object(id string) *object {
	if a.objects[id] == nil {
		a.objects[id] = &object{beliefs: []belief{{}}}
	}
	return a.objects[id]
}

// show tells the witness of the copies of one delivery or read.
func (r *run) show(a *account, copies []shownCopy, when occasion) {
	for _, s := range copies {
		o := a.object(s.id)
		r.noteNews(a, o)
		s.occasion, s.mayLag = when, a.IsStore()
		// With no list of refunds or disputes, a reconciliation lets no new order in.
		s.sure = s.sure && (!s.listed || s.kind != order || len(a.unlisted) == 0)
		if s.named {
			o.owner = max(o.owner, known(s.sure))
		}
		if !s.paidAt.IsZero() && !s.initial {
			o.notePayment(s.dated(s.paidAt), s.sure)
		}
		if s.kind != "" {
			r.showState(a, o, s)
		}
		if a.IsStore() {
			r.showStoreFacts(a, o, s)
		}
		if s.signed() {
			o.lateAddress = o.lateAddress || s.kind == "" && o.heard.IsZero() && s.at.Sub(s.arrived) > 3*day
			o.heard = s.at
		}
		r.noteNews(a, o)
		r.unchecked = r.subjects
	}
}

func (r *run) showState(a *account, o *object, s shownCopy) {
	if s.status == gone {
		s.product = o.first.product
	}
	if s.kind == order && s.madeAt.IsZero() && a.IsStore() {
		s.madeAt = a.soldAt[s.id]
	}
	if o.first.kind == "" {
		o.first = s
		about := a.object(s.of)
		switch s.kind {
		case refund:
			about.refunds = append(about.refunds, o)
		case dispute:
			about.disputes = append(about.disputes, o)
		default:
		}
	}
	items := oddsOf(!s.itemless, !s.itemless && s.sure)
	o.quantities = append(o.quantities, s.quantity)
	// A receipt may wait for a read, which can come too late.
	waits := s.partial && s.signed() && r.Token && (s.via == "" || a.object(s.via).heard.IsZero())
	o.receiptDue = o.receiptDue || s.kind == order && s.rung() >= 0 && s.sure && !waits && s.at.Sub(s.madeAt) < day
	// Repair can apply an event at the very instant that a read begins, and nobody
	// can then say which came first.
	s.sure = s.sure && (s.signed() || s.at.After(o.heard))
	r.tracef("      shows %s %s: %v, version %s, sure: %t", s.kind, short(s.id), s.terms, s.counted().Format("2006-01-02 15:04:05.000000"), s.sure)

	o.loss = nil
	gives := s.inForce(r.clock.Now()) && (s.status != pastDue || r.Grace == 0)
	if s.listed && !gives && o.believes(func(b belief) bool { return b.terms != s.terms && (b.status != "" || s.of != "") }) != no {
		o.loss, s.sure = new(s), false
	}
	r.believe(a, o, s)
	o.items = max(o.items, items)
}

// counted is the version that a copy counts at. With none of its own, that is the time of
// its event, or when its read began. An app store's read counts as of settleAfter before that.
func (s shownCopy) counted() time.Time {
	if s.signed() {
		return s.dated(s.version)
	}
	if s.mayLag {
		return s.dated(cmp.Or(s.version, s.at.Add(-settleAfter)))
	}
	return s.dated(cmp.Or(s.version, s.at))
}

// showLosses is for the end of a reconciliation, which has merged them by then.
func (r *run) showLosses(a *account) {
	for _, o := range a.objects {
		if o.loss != nil && o.loss.at.After(o.heard) && r.clock.Now().Sub(o.loss.at) < 15*time.Minute {
			r.believe(a, o, *o.loss)
			r.noteNews(a, o)
		}
		o.loss = nil
	}
}

func (r *run) believe(a *account, o *object, s shownCopy) {
	var next []belief
	for _, b := range o.beliefs {
		if !s.sure {
			next = append(next, b)
		}
		// A row or a submission with no version of its own that repeats what stands keeps that one's,
		// unless it brings the items or follows a payment. A store's may differ in what the witness does not read.
		repeats := (s.listed || s.submitted) && s.version.IsZero() && s.terms == b.terms
		if repeats {
			next = append(next, o.merged(b, s, b.version)...)
		}
		if !repeats || a.IsStore() || o.items != yes || s.status == pastDue && o.mayPaid.After(b.version) {
			next = append(next, o.merged(b, s, s.counted())...)
		}
	}
	before := o.beliefs
	o.beliefs = distinct(next)
	o.noteSpell(s)
	if s.signed() {
		o.delivered = s.at
	}
	about := a.object(s.of)
	if s.kind == refund && !slices.Equal(before, o.beliefs) {
		// News of a refund puts off its order's read from when it is merged, and may make it count again.
		about.heard = r.clock.Now()
		for _, b := range about.beliefs {
			if slices.Index(about.refunds, o) < b.overruled {
				b.overruled = 0
				about.beliefs = append(about.beliefs, b)
			}
		}
	}
}

// merged returns what one belief may become.
func (o *object) merged(b belief, s shownCopy, version time.Time) []belief {
	s.version = version
	next := b.after(s)
	// With nothing before it, a read has nothing to settle.
	if s.signed() || s.at.Sub(o.delivered) < settleAfter || b.status == "" && o.heard.IsZero() {
		return next
	}
	// It must overrule the refunds that it contradicts, and may sum up any others.
	b = b.settledBy(s)
	if o.refundsDisagree(b) != yes {
		next = append(next, b)
	}
	if !o.first.refundsApart {
		b.overruled = len(o.refunds)
	}
	return append(next, b)
}

// checkSettled requires a settled read to have ended each disagreement about a purchase
// that Paidup was shown, and has had the quiet to read.
func (r *run) checkSettled(quietSince time.Time) {
	for _, p := range r.parts() {
		o := p.at.object(p.ID)
		money := p.at.money(o)
		for _, o := range slices.Concat([]*object{o, money}, money.refunds, money.disputes) {
			if !r.Token || o.first.unreadable || o.heard.After(quietSince) {
				continue
			}
			open := func(b belief) bool { return b.doubted || o.refundsDisagree(b) == yes }
			r.countIf(o.believes(open) != no, "disagreements settled at "+p.at.Provider)
			if o.believes(open) == yes {
				r.failf(Settled, "copies of %s %s disagreed, and no settled read followed", o.first.kind, short(o.first.id))
				return
			}
			o.beliefs = slices.DeleteFunc(o.beliefs, open)
		}
	}
	r.observeAll(Settled)
}
