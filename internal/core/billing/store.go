package billing

import (
	"cmp"
	"slices"
	"time"
)

// StoreFacts are the facts that only a purchase in an app store has.
type StoreFacts struct {
	// Store marks such a purchase. The store says when its access ends, so Rules add no end of their own.
	Store bool `json:"store,omitempty"`
	// Test marks one that was made with no money, on a live connection.
	Test bool `json:"test,omitempty"`
	// Shared marks a family member's, which somebody else pays for.
	Shared bool `json:"shared,omitempty"`
	// ForATime marks an order that was sold for a length of time which the store does not tell.
	ForATime bool `json:"for_a_time,omitempty"`

	// StoreToken is what the app passed with the newest payment that had one.
	StoreToken StoreToken `json:"store_token,omitzero"`
	// Follows is the subscription that this one continues, at the same store. ReplacedBy is a paid
	// one that has taken this one's place, whatever this one still reads as.
	Follows    string `json:"follows,omitempty"`
	ReplacedBy string `json:"replaced_by,omitempty"`

	// AcknowledgeBy is when the store refunds the purchase, unless it is Acknowledged by then.
	AcknowledgeBy time.Time `json:"acknowledge_by,omitzero"`
	Acknowledged  bool      `json:"acknowledged,omitempty"`
}

// StoreToken stands for the subject who was signed in to the app at a payment.
type StoreToken struct {
	Value  string    `json:"value"`
	PaidAt time.Time `json:"paid_at,omitzero"`
}

func (f StoreFacts) merge(g StoreFacts) StoreFacts {
	token := f.StoreToken
	if t := g.StoreToken; t.Value != "" && cmp.Or(t.PaidAt.Compare(token.PaidAt), cmp.Compare(t.Value, token.Value)) > 0 {
		token = t
	}
	return StoreFacts{
		Store: f.Store || g.Store, Test: f.Test || g.Test, Shared: f.Shared || g.Shared, ForATime: f.ForATime || g.ForATime,
		StoreToken: token, Follows: max(f.Follows, g.Follows), ReplacedBy: max(f.ReplacedBy, g.ReplacedBy),
		AcknowledgeBy: Earliest(f.AcknowledgeBy, g.AcknowledgeBy), Acknowledged: f.Acknowledged || g.Acknowledged,
	}
}

// Unacknowledged reports whether the store waits to hear that the buyer got what they paid for.
func (f StoreFacts) Unacknowledged() bool { return !f.AcknowledgeBy.IsZero() && !f.Acknowledged }

// EverySubject stands for all of them in Rules.TestSubjects.
const EverySubject = "all"

// Counts is false only of a test purchase whose owner is none of the rules' test subjects.
func (o *Object) Counts(rules Rules) bool {
	if !o.Facts.Test {
		return true
	}
	owner, _ := o.Owner(Customer{})
	return slices.Contains(rules.TestSubjects, EverySubject) || slices.Contains(rules.TestSubjects, owner)
}

// Status returns the state's status, except that a subscription which was replaced has ended.
func (o *Object) Status() Status {
	if o.Known() && o.Facts.ReplacedBy != "" {
		return Ended
	}
	return o.State.Status
}

// submit merges a copy that a buyer's device held. It may be of any age, so it stands only
// until the store itself has said anything. Of two, the later payment's stands, and of one
// payment, the one that knows of its refund.
func (o *Object) submit(s State) Effect {
	rank := cmp.Or(s.PeriodStart.Compare(o.State.PeriodStart), cmp.Compare(generosity(o.State.Status), generosity(s.Status)), breakTie(s, o.State))
	switch {
	case !o.Known():
	case !o.Unconfirmed || rank < 0:
		return Outranked
	case rank == 0:
		return Repeated
	}
	o.State, o.Unconfirmed = s, true
	return Applied
}

const (
	// A subscription that runs on after its period is read at intervals that grow between these.
	firstLateRead = 5 * time.Minute
	lastLateRead  = 6 * time.Hour
)

// nextAtStore returns when an app store should next be asked, besides what Next sees to, or zero.
func (r *Reads) nextAtStore(o *Object, rules Rules, settleAfter time.Duration) time.Time {
	next := r.AcknowledgeAt
	// With no versions, nothing shows that a read lagged.
	if settled := r.Touched.Add(settleAfter); !r.Touched.IsZero() && r.Last.Before(settled) {
		next = Earliest(next, settled)
	}
	// A store may go on charging in silence, and then give up in silence.
	if end, _ := o.End(rules); o.Live() && end.IsZero() && !o.State.PeriodEnd.IsZero() && r.Last.After(o.State.PeriodEnd) {
		next = Earliest(next, r.Last.Add(min(max(r.Last.Sub(o.State.PeriodEnd)/2, firstLateRead), lastLateRead)))
	}
	return next
}

// PlanAcknowledgement has a purchase acknowledged as soon as that is due, and not otherwise.
func (r *Reads) PlanAcknowledgement(due bool, now time.Time) {
	if !due {
		r.AcknowledgeAt, r.AcknowledgeFailures = time.Time{}, 0
	} else if r.AcknowledgeAt.IsZero() {
		r.AcknowledgeAt = now
	}
}

// AcknowledgementFailed puts off the next try, which begins with a read: it may have worked all the same.
func (r *Reads) AcknowledgementFailed(now time.Time) {
	r.AcknowledgeFailures++
	r.AcknowledgeAt = now.Add(Backoff(r.AcknowledgeFailures))
}
