package simulation

import (
	"slices"
	"time"
)

// A doubt is a disagreement that Paidup was shown, and owes a settled read for.
type doubt struct {
	// truth is what that read will find.
	truth terms
	// ofRefunds marks one between an order and its refunds, which their next event
	// may end with no read.
	ofRefunds bool
	// listed marks one that a reconciliation may have ended.
	listed bool
}

// doubtCopy notes a copy that disagrees with whatever Paidup believes. Call it
// before the copy is merged.
func (r *polarRun) doubtCopy(o *object, s shownCopy) {
	switch {
	case !r.Token || o.order != nil:
	case s.sure && !s.maySettle && o.surely(s.contradicts):
		o.doubt = &doubt{truth: r.trueTerms(o.id)}
	case o.doubt == nil:
	case s.signed && s.terms != o.doubt.truth && slices.ContainsFunc(o.beliefs, s.beats):
		// An outdated copy with a newer version is believed, even after a settled read.
		o.doubt = nil
	case s.listed:
		o.doubt.listed = true
	}
}

// doubtRefunds notes an order whose refunds contradict it.
func (r *polarRun) doubtRefunds(order *object) {
	switch contradicted := order.surely(order.refundsContradict); {
	case contradicted && order.doubt == nil && r.Token:
		order.doubt = &doubt{truth: r.trueTerms(order.id), ofRefunds: true}
	case !contradicted && order.doubt != nil && order.doubt.ofRefunds:
		order.doubt = nil
	}
}

// noteChanges drops the doubts about what has changed at Polar since: their
// settled read may have come before the change.
func (r *polarRun) noteChanges() {
	for _, o := range r.witness.objects {
		if o.doubt != nil && o.doubt.truth != r.trueTerms(o.id) {
			o.doubt = nil
		}
	}
}

// checkSettled requires Paidup to believe the truth about each object that it was
// in doubt about, and has had the quiet to read.
func (r *polarRun) checkSettled(quietSince time.Time) {
	for _, o := range r.witness.objects {
		if o.doubt == nil || o.delivered.After(quietSince) {
			continue
		}
		settled := slices.DeleteFunc(slices.Clone(o.beliefs), func(b belief) bool { return b.terms != o.doubt.truth || o.refundsContradict(b) })
		if len(settled) == 0 {
			r.failf(Settled, "copies of %s %s disagreed, and no settled read found that it is %v", o.kind, short(o.id), o.doubt.truth)
			return
		}
		r.countIf(!o.doubt.listed, "disagreements settled by reads alone")
		o.beliefs, o.doubt = settled, nil
	}
	r.observeAll(Settled)
}
