package explain

import (
	"fmt"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// ends holds the sentence for each end by the clock, which takes its date.
var ends = map[billing.Reason]string{
	billing.Canceled:     "It is canceled, and its access ends on %s.",
	billing.PauseBegan:   "It pauses on %s, and its access ends then.",
	billing.EndStated:    "The provider says that it ends on %s.",
	billing.GraceOver:    "Unless the payment is made, its access ends on %s.",
	billing.ServedOut:    "Unless the payment is made, the store ends its access on %s.",
	billing.ProofExpired: "Unless the store confirms it, its access ends on %s.",
	billing.TermOver:     "It was bought for a time, which runs out on %s.",
	billing.Lapsed:       "Unless it is renewed, its access ends on %s.",
}

func then(o *store.Object, p ledger.Purchase, at time.Time) string {
	switch {
	case p.Next != nil && p.Next.What == "access_ends":
		return fmt.Sprintf(ends[p.Next.Reason], when(p.Next.At))
	case p.Next != nil && p.Next.What == "trial_ends":
		return fmt.Sprintf("Its trial ends on %s, and the first payment is due then.", when(p.Next.At))
	case p.Next != nil:
		return fmt.Sprintf("It renews on %s.", when(p.Next.At))
	case p.Access && o.Recovered():
		return "Its access lasts until the provider ends it or shows it past due again."
	case p.Reason == billing.TestOnly:
		return "It counts once its owner is among them."
	case p.Reason == billing.ProofExpired:
		return "Its access returns if the store shows that it was renewed."
	case p.Status == billing.PastDue && p.Access:
		return "Its access lasts until the payment is made or the provider ends it."
	case p.Status == billing.PastDue && p.Reason != billing.PauseBegan && !over(o, at):
		return "Its access returns if the payment is made."
	case p.Status == billing.Paused || p.Reason == billing.PauseBegan:
		return "Its access returns when it is resumed."
	case p.Status == billing.Pending || p.Status == billing.NeverPaid && !o.State.Final:
		return "Its access begins if the payment arrives."
	case p.Kind == billing.Order && p.EndsAt.After(at):
		return fmt.Sprintf("Its time runs out on %s, and a later purchase goes on from there.", when(p.EndsAt))
	case !p.Access:
		return "Nothing more is expected."
	case o.Kind == billing.Order:
		return "It was bought once, and has no end."
	case p.PeriodEnd.IsZero():
		return "It goes on until the provider ends it."
	}
	return fmt.Sprintf("Its period ended on %s, and the provider has not told of a renewal yet. Silence does not end access.", when(p.PeriodEnd))
}

// termsText tells of the features that a purchase gives for less time than its plan.
func (f *file) termsText(o *store.Object, terms []entitlement.Term) (text string) {
	for _, t := range terms {
		switch {
		case t.Purchase != o.ID || t.Only == "":
		case t.From.After(f.at):
			text += fmt.Sprintf(" It gives %s from %s until %s.", t.Only, when(t.From), when(t.Until))
		case t.Runs(f.at):
			text += fmt.Sprintf(" It gives %s only until %s.", t.Only, when(t.Until))
		default:
			text += fmt.Sprintf(" It gave %s only until %s.", t.Only, when(t.Until))
		}
	}
	return text
}

// over reports whether a subscription's cancellation has come.
func over(o *store.Object, at time.Time) bool {
	return !o.State.EndsAt.IsZero() && !o.State.EndsAt.After(at)
}

// laterStops tells of a cancellation or a pause that something sooner hides, such as the end of a grace.
func (f *file) laterStops(o *store.Object, p ledger.Purchase) (text string) {
	hidden := func(at time.Time, why billing.Reason) bool {
		return o.Live() && at.After(f.at) && at.Year() <= 9999 && (p.Next == nil || p.Next.Reason != why)
	}
	if hidden(o.State.PausesAt, billing.PauseBegan) {
		text += fmt.Sprintf(" It is set to pause on %s.", when(o.State.PausesAt))
	}
	if hidden(o.State.EndsAt, billing.Canceled) {
		text += fmt.Sprintf(" It is canceled, and ends on %s in any case.", when(o.State.EndsAt))
	}
	return text
}
