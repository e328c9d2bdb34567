package simulation

import (
	"slices"
	"strings"
	"time"
)

// A topic is a type of notice.
type topic int

const (
	fellPastDue topic = iota
	recovered
	cancelScheduled
	hasEnded
	trialEnding
	topics
)

var topicNames = [topics]string{"subscription.past_due", "subscription.recovered", "subscription.cancel_scheduled", "subscription.ended", "trial.ending"}

func (t topic) String() string { return topicNames[t] }

const trialWarning, newsFor = 3 * day, 7 * day

// news is what the witness knows of one topic of one subscription.
type news struct {
	// allowed is whether something may have happened that the target has not heard of.
	allowed bool
	// untrueAt is when it was last surely untrue, of a subscription that Paidup knew. If it is
	// true later, a notice is owed. The notice sets this back to zero.
	untrueAt time.Time
}

// says is the table of notices in docs/reference/pushes.md, for one belief.
func (r *run) says(a *account, o *object, b belief, t topic) odds {
	now := r.clock.Now()
	cancels := !b.stopsAt.IsZero() && !b.mayGoOn
	over := slices.Contains([]string{"canceled", "unpaid", "expired", "trial_ended", ended, gone}, b.status) || cancels && !now.Before(b.stopsAt)
	unpaid := slices.Contains([]string{pastDue, inGrace, onHold}, b.status)
	// Where the provider does not date the failure, a later payment ends it.
	paidSince := oddsOf(unpaid && b.pastDueAt.IsZero() && o.mayPaid.After(b.version), unpaid && b.pastDueAt.IsZero() && o.surePaid.After(b.version))
	switch {
	case !b.began():
		return no
	case t == hasEnded || over:
		return oddsOf(false, t == hasEnded && over)
	case t == fellPastDue:
		return min(oddsOf(false, unpaid), not(paidSince))
	case t == recovered:
		return max(oddsOf(false, b.status == "active" || b.status == "trialing"), paidSince)
	case t == cancelScheduled:
		return oddsOf(false, cancels && !b.runsOut)
	}
	soon := now.Before(b.periodEnd) && !now.Before(b.periodEnd.Add(-trialWarning)) && (!cancels || b.stopsAt.After(b.periodEnd))
	// The witness does not read whether a store's subscription is on trial.
	return oddsOf(soon && a.IsStore(), soon && b.status == "trialing")
}

func (t terms) began() bool {
	return t.status != "" && !strings.HasPrefix(t.status, "incomplete")
}

func (r *run) isTrue(a *account, o *object, t topic) odds {
	return o.judged(func(b belief) odds { return r.says(a, o, b, t) })
}

// noteNews looks at a subscription before and after each copy, and when time has passed.
func (r *run) noteNews(a *account, o *object) {
	if !r.Notices || o.first.kind != subscription && o.first.kind != "" {
		return
	}
	known := a.owned(o) == yes && o.believes(belief.began) == yes
	for t := range topics {
		n, is := &o.news[t], r.isTrue(a, o, t)
		from := not(is)
		if t == recovered {
			// Being paid up is news only straight after being past due, and not if it comes with a cancellation.
			from = r.isTrue(a, o, fellPastDue)
			if is != yes || r.isTrue(a, o, cancelScheduled) != no {
				n.untrueAt = time.Time{}
			}
		}
		n.allowed = n.allowed || from != no
		if from == yes && known {
			n.untrueAt = r.clock.Now()
		}
	}
}

// checkNoticesOwed follows background work that came to its end on a sound database. A store's
// history is no news, and the witness cannot tell it from the rest, so nothing is owed there.
func (r *run) checkNoticesOwed() {
	if !r.Notices {
		return
	}
	failedAt, now := r.notices.failedAt, r.clock.Now()
	// While a target fails, notices over a week old are given up.
	owed := func(since time.Time) bool { return now.Sub(failedAt) > longestPause && failedAt.Sub(since) < newsFor }
	for _, p := range r.parts() {
		o := p.at.object(p.ID)
		r.noteNews(p.at, o)
		for t, n := range o.news {
			if t := topic(t); !p.at.IsStore() && !n.untrueAt.IsZero() && owed(n.untrueAt) && r.isTrue(p.at, o, t) == yes &&
				(t != trialEnding || o.believes(func(b belief) bool { return r.notices.reminded[reminder{p.name(), b.periodEnd.Unix()}] }) == no) {
				r.failf(Noticed, "%v became true of %s after %s, and was never sent", t, short(p.ID), stamp(n.untrueAt))
			}
		}
	}
	for _, subject := range r.subjects {
		end := r.trials[subject].EndsAt
		if !r.trials[subject].cutShort && r.ownTrialEnding(subject) == yes && owed(end.Add(-trialWarning)) && !r.notices.reminded[reminder{subject, end.Unix()}] {
			r.failf(Noticed, "the trial of %s ends at %s, and its notice was never sent", subject, stamp(end))
		}
	}
}

// ownTrialEnding is for a trial without a card.
func (r *run) ownTrialEnding(subject string) odds {
	if left := r.trials[subject].EndsAt.Sub(r.clock.Now()); left <= 0 || left > trialWarning {
		return no
	}
	sets := r.mayHold(subject)
	return oddsOf(slices.ContainsFunc(sets, func(held []holding) bool { return !boughtInGroup(held) }), !slices.ContainsFunc(sets, boughtInGroup))
}
