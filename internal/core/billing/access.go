package billing

import "time"

// Rules are a connection's access settings.
type Rules struct {
	// PastDueGrace ends access that long after a renewal failed. Without it,
	// access lasts until the provider ends the subscription.
	PastDueGrace *time.Duration `json:"past_due_grace,omitempty"`
	// LapseAfter ends access that long after a period ended with no news. It is
	// for a provider that is closing; without it, silence never ends access.
	LapseAfter *time.Duration `json:"lapse_after,omitempty"`
	// TestSubjects get access from test purchases. EverySubject may stand among them.
	TestSubjects []string `json:"test_subjects,omitempty"`
}

// Reason names the rule that gives, denies or will end access. Where the status
// alone decides, the reason is that status.
type Reason string

// The reasons that are not a status.
const (
	NotSeen     Reason = "not_seen"
	Canceled    Reason = "scheduled_cancellation"
	PauseBegan  Reason = "scheduled_pause"
	EndStated   Reason = "stated_end"
	GraceOver   Reason = "past_due_grace"
	Lapsed      Reason = "lapse_after"
	DisputeLost Reason = "dispute_lost"
	// These are for an app store.
	ServedOut    Reason = "provider_end"
	ProofExpired Reason = "unconfirmed_expiry"
	Replaced     Reason = "replaced"
	TestOnly     Reason = "test_purchase"
	// These are for a plan that lasts for a time.
	TermOver  Reason = "term_over"
	TermAhead Reason = "term_ahead"
)

// Access is what a purchase gives at one moment.
type Access struct {
	Granted bool
	Reason  Reason
	// End is when access ends or ended by the clock, or zero.
	End time.Time
	// EndReason is the rule behind End.
	EndReason Reason
}

// Access applies the access rules to a subscription or a one-time order. An
// end is the first instant without access.
func (o *Object) Access(rules Rules, now time.Time) Access {
	status := o.State.Status
	switch {
	case !o.Known():
		return Access{Reason: NotSeen}
	case o.Kind == Order && (o.RefundedInFull() || len(o.Items()) > 0 && len(o.Held()) == 0):
		return Access{Reason: Reason(Refunded)}
	case o.Kind == Order && o.DisputeLost():
		return Access{Reason: DisputeLost}
	case o.Facts.ReplacedBy != "":
		return Access{Reason: Replaced}
	case !o.Counts(rules):
		return Access{Reason: TestOnly}
	case o.Kind == Order:
		return Access{Granted: status == Paid || status == PartiallyRefunded, Reason: Reason(status)}
	case !o.Live():
		return Access{Reason: Reason(status)}
	}
	end, why := o.End(rules)
	if !end.IsZero() && !now.Before(end) {
		return Access{Reason: why, End: end, EndReason: why}
	}
	return Access{Granted: true, Reason: Reason(status), End: end, EndReason: why}
}

// Live reports whether the provider still counts a subscription as running.
func (o *Object) Live() bool {
	s := o.Status()
	return o.Kind == Subscription && (s == Trialing || s == Active || s == PastDue)
}

// End returns the earliest end by the clock of a live subscription, or zero.
func (o *Object) End(rules Rules) (end time.Time, why Reason) {
	consider := func(t time.Time, r Reason) {
		// A year that RFC 3339 cannot write is as good as never.
		if !t.IsZero() && t.Year() <= 9999 && (end.IsZero() || t.Before(end)) {
			end, why = t, r
		}
	}
	consider(o.State.EndsAt, Canceled)
	consider(o.State.PausesAt, PauseBegan)
	consider(o.StatedEnd(), EndStated)
	switch {
	case o.Unconfirmed:
		consider(o.State.PeriodEnd, ProofExpired)
	case o.Facts.Store:
		consider(o.State.ServedUntil, ServedOut)
	case rules.PastDueGrace != nil && o.State.Status == PastDue && !o.Recovered():
		// Grace is the more exact rule, so a lapse never cuts it short.
		consider(o.PastDueSince().Add(*rules.PastDueGrace), GraceOver)
	case rules.LapseAfter != nil && !o.State.PeriodEnd.IsZero():
		consider(o.State.PeriodEnd.Add(*rules.LapseAfter), Lapsed)
	}
	return end, why
}
