package billing_test

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

func TestStatusAloneDecidesAccess(t *testing.T) {
	for kind, statuses := range map[billing.Kind]map[billing.Status]bool{
		billing.Subscription: {
			billing.Trialing: true, billing.Active: true, billing.PastDue: true,
			billing.Paused: false, billing.Ended: false, billing.NeverPaid: false,
		},
		billing.Order: {
			billing.Paid: true, billing.PartiallyRefunded: true,
			billing.Pending: false, billing.Void: false, billing.Refunded: false,
		},
	} {
		for status, granted := range statuses {
			// The period is long over, and that alone cuts nobody off.
			o := merged(kind, signed(1, billing.State{Status: status, PeriodEnd: day(31), PastDueAt: day(1)}))
			want := billing.Access{Granted: granted, Reason: billing.Reason(status)}
			if got := o.Access(billing.Rules{}, day(900)); got != want {
				t.Errorf("%s %s: got %+v, want %+v", status, kind, got, want)
			}
		}
	}
}

func TestObjectSeenOnlyNestedGivesNoAccess(t *testing.T) {
	o := merged(billing.Subscription, nested(billing.Facts{CustomerID: "c"}))
	if got := o.Access(billing.Rules{}, day(1)); got != (billing.Access{Reason: billing.NotSeen}) {
		t.Errorf("got %+v", got)
	}
}

// wantEnd checks that access lasts up to the end, and not an instant longer.
func wantEnd(t *testing.T, o *billing.Object, rules billing.Rules, end time.Time, why billing.Reason) {
	t.Helper()
	if got := o.Access(rules, end.Add(-time.Nanosecond)); !got.Granted || !got.End.Equal(end) || got.EndReason != why {
		t.Errorf("just before: %+v, want access until %s by %s", got, end, why)
	}
	if got := o.Access(rules, end); got.Granted || got.Reason != why {
		t.Errorf("at %s: %+v, want no access by %s", end, got, why)
	}
}

func TestAccessEndsByTheClock(t *testing.T) {
	none := billing.Rules{}
	both := billing.Rules{PastDueGrace: new(14 * oneDay), LapseAfter: new(7 * oneDay)}
	type state = billing.State
	for _, tt := range []struct {
		name  string
		state state
		rules billing.Rules
		end   int
		why   billing.Reason
	}{
		{"scheduled cancellation", state{Status: billing.Active, EndsAt: day(20)}, none, 20, billing.Canceled},
		{"cancelled trial", state{Status: billing.Trialing, EndsAt: day(20)}, none, 20, billing.Canceled},
		{"scheduled pause", state{Status: billing.Active, PausesAt: day(20)}, none, 20, billing.PauseBegan},
		{"lapse after the period", state{Status: billing.Active, PeriodEnd: day(20)}, both, 27, billing.Lapsed},
		{"grace from the provider's date", state{Status: billing.PastDue, PastDueAt: day(2)}, both, 16, billing.GraceOver},
		{"grace of zero", state{Status: billing.PastDue, PastDueAt: day(2)}, billing.Rules{PastDueGrace: new(time.Duration)}, 2, billing.GraceOver},
		{"pause before cancellation", state{Status: billing.Active, PausesAt: day(10), EndsAt: day(20)}, none, 10, billing.PauseBegan},
		{"cancellation before pause", state{Status: billing.Active, PausesAt: day(20), EndsAt: day(10)}, none, 10, billing.Canceled},
		{"cancellation within grace", state{Status: billing.PastDue, PastDueAt: day(2), EndsAt: day(9)}, both, 9, billing.Canceled},
		{"grace before cancellation", state{Status: billing.PastDue, PastDueAt: day(2), EndsAt: day(30)}, both, 16, billing.GraceOver},
		{"lapse before cancellation", state{Status: billing.Active, PeriodEnd: day(10), EndsAt: day(30)}, both, 17, billing.Lapsed},
	} {
		t.Run(tt.name, func(t *testing.T) {
			wantEnd(t, merged(billing.Subscription, signed(5, tt.state)), tt.rules, day(tt.end), tt.why)
		})
	}
}

func TestRulesNeedTheirCause(t *testing.T) {
	rules := billing.Rules{PastDueGrace: new(oneDay), LapseAfter: new(oneDay)}
	for name, o := range map[string]*billing.Object{
		"recovered, old date left in": merged(billing.Subscription, signed(5, billing.State{Status: billing.Active, PastDueAt: day(2)})),
		"no period end":               merged(billing.Subscription, signed(5, active)),
		"an order":                    merged(billing.Order, signed(5, billing.State{Status: billing.Paid, PeriodEnd: day(6)})),
	} {
		if got := o.Access(rules, day(900)); !got.Granted || !got.End.IsZero() {
			t.Errorf("%s: %+v, want access with no end", name, got)
		}
	}
}

func TestEndedSubscriptionGivesNothingBeforeItsEndDate(t *testing.T) {
	o := merged(billing.Subscription, signed(5, billing.State{Status: billing.Ended, EndsAt: day(30), PeriodEnd: day(30)}))
	if got := o.Access(billing.Rules{}, day(6)); got.Granted {
		t.Errorf("got %+v", got)
	}
}

func paidOn(n int) arrival { return nested(billing.Facts{LastPaid: day(n)}) }

func TestGraceWithoutAProviderDateCountsFromTheCopies(t *testing.T) {
	inPeriod := func(start int) billing.State { return billing.State{Status: billing.PastDue, PeriodStart: day(start)} }
	rules := billing.Rules{PastDueGrace: new(14 * oneDay)}
	for _, tt := range []struct {
		name     string
		arrivals []arrival
		since    int
	}{
		{"the earliest past-due copy", []arrival{signed(1, active), signed(3, pastDue), signed(6, pastDue), signed(9, pastDue)}, 3},
		{"a recovery starts again", []arrival{signed(3, pastDue), signed(5, active), signed(8, pastDue), signed(9, pastDue)}, 8},
		{"the last of two recoveries", []arrival{signed(2, active), signed(3, pastDue), signed(5, active), signed(8, pastDue)}, 8},
		{"a copy as old as the other status", []arrival{signed(5, active), signed(5, pastDue), signed(8, pastDue)}, 5},
		{"a new period is no recovery", []arrival{signed(3, inPeriod(1)), signed(33, inPeriod(31)), signed(35, inPeriod(31))}, 3},
		{"a payment is one", []arrival{signed(3, inPeriod(1)), paidOn(9), signed(33, inPeriod(31)), signed(35, inPeriod(31))}, 33},
		{"a payment before the spell is none", []arrival{paidOn(2), signed(3, inPeriod(1)), signed(33, inPeriod(31))}, 3},
		{"a tie with a recovery, then a new period", []arrival{signed(3, inPeriod(1)), signed(3, active), signed(33, inPeriod(31))}, 33},
		{"a copy as old as the period", []arrival{signed(31, inPeriod(31)), signed(35, inPeriod(31))}, 31},
		{"never before the period", []arrival{signed(30, inPeriod(31))}, 31},
		{"the provider's date comes first", []arrival{signed(3, pastDue), signed(9, billing.State{Status: billing.PastDue, PastDueAt: day(7)})}, 7},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inEveryOrder(tt.arrivals, func(arrivals []arrival) {
				wantEnd(t, merged(billing.Subscription, arrivals...), rules, day(tt.since+14), billing.GraceOver)
			})
		})
	}
}

func TestReadsDateGraceButNeverProlongIt(t *testing.T) {
	rules := billing.Rules{PastDueGrace: new(14 * oneDay)}
	for name, arrivals := range map[string][]arrival{
		"found by a read":                 {signed(1, active), read(3, pastDue), read(6, pastDue), settled(9, pastDue)},
		"found by a settled read":         {signed(1, active), settled(3, pastDue), read(6, pastDue)},
		"after a read that agreed":        {signed(1, active), read(3, active), signed(2, pastDue), signed(3, pastDue), signed(4, pastDue)},
		"after an overruled copy":         {signed(2, pastDue), settled(1, active), signed(2, pastDue), signed(3, pastDue)},
		"after a payment that left it so": {signed(1, pastDue), paidOn(2), read(3, pastDue), read(6, pastDue)},
		"after a recovery only read of":   {signed(1, pastDue), read(2, active), signed(3, pastDue)},
	} {
		t.Run(name, func(t *testing.T) {
			wantEnd(t, merged(billing.Subscription, arrivals...), rules, day(17), billing.GraceOver)
		})
	}
}

func TestALapseNeverCutsGraceShort(t *testing.T) {
	o := merged(billing.Subscription, signed(3, billing.State{Status: billing.PastDue, PastDueAt: day(3), PeriodEnd: day(3)}))
	wantEnd(t, o, billing.Rules{LapseAfter: new(7 * oneDay)}, day(10), billing.Lapsed)
	wantEnd(t, o, billing.Rules{LapseAfter: new(7 * oneDay), PastDueGrace: new(14 * oneDay)}, day(17), billing.GraceOver)
}
