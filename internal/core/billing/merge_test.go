package billing_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

const (
	subscription = billing.Subscription
	order        = billing.Order
)

func TestSignedCopiesEndTheSameInEveryOrder(t *testing.T) {
	endingOn := func(n int) billing.State { return billing.State{Status: billing.Active, EndsAt: day(n)} }
	for _, tt := range []struct {
		name      string
		kind      billing.Kind
		arrivals  []arrival
		want      billing.State
		contested bool
	}{
		{"a late start cannot undo an end", subscription, []arrival{signed(1, active), signed(2, ended)}, ended, false},
		{"a subscription resumes", subscription, []arrival{signed(1, active), signed(2, paused), signed(3, active)}, active, false},
		{"seats go down and up", subscription, []arrival{signed(1, seats(50)), signed(2, seats(20)), signed(3, seats(30))}, seats(30), false},

		{"tie: a final status before more access", subscription, []arrival{signed(1, active), signed(1, ended)}, ended, false},
		{"tie: access before none", subscription, []arrival{signed(1, paused), signed(1, pastDue), signed(1, billing.State{Status: billing.NeverPaid})}, pastDue, false},
		{"tie: active before past due", subscription, []arrival{signed(1, active), signed(1, pastDue)}, active, false},
		{"tie: no end before an end", subscription, []arrival{signed(1, endingOn(30)), signed(1, active)}, active, false},
		{"tie: no pause before a pause", subscription, []arrival{signed(1, billing.State{Status: billing.Active, PausesAt: day(9)}), signed(1, active)}, active, false},
		{"tie: the later end", subscription, []arrival{signed(1, endingOn(30)), signed(1, endingOn(20))}, endingOn(30), false},
		{"tie: more seats", subscription, []arrival{signed(1, seats(5)), signed(1, seats(9))}, seats(9), false},

		{"an order climbs", order, []arrival{signed(1, pending), signed(2, paid), signed(3, partly), signed(4, refunded)}, refunded, false},
		{"pending and void share a rung", order, []arrival{signed(1, pending), signed(2, void)}, void, false},
		{"void and pending share a rung", order, []arrival{signed(1, void), signed(2, pending)}, pending, false},
		{"tie: paid before pending", order, []arrival{signed(1, pending), signed(1, paid)}, paid, false},
		{"tie: the rung before more access", order, []arrival{signed(1, paid), signed(1, partly), signed(1, refunded)}, refunded, false},
		{"a newer paid cannot undo a refund", order, []arrival{signed(1, refunded), signed(2, paid)}, refunded, true},
		{"a newer partial refund cannot undo a full one", order, []arrival{signed(1, refunded), signed(2, partly)}, refunded, true},
		{"a newer paid cannot undo a partial refund", order, []arrival{signed(1, partly), signed(2, paid)}, partly, true},
		{"a newer void cannot undo a payment", order, []arrival{signed(1, paid), signed(2, void)}, paid, true},
		{"a still newer refund ends the contest", order, []arrival{signed(1, refunded), signed(2, paid), signed(3, refunded)}, refunded, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inEveryOrder(tt.arrivals, func(arrivals []arrival) {
				o := merged(tt.kind, arrivals...)
				if diff := cmp.Diff(tt.want, o.State); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
				if o.Contested() != tt.contested {
					t.Errorf("contested = %t, want %t", o.Contested(), tt.contested)
				}
			})
		})
	}
}

func TestWhatTheLastCopyDoes(t *testing.T) {
	for _, tt := range []struct {
		name     string
		kind     billing.Kind
		arrivals []arrival
		effect   billing.Effect
		want     billing.State
		doubt    bool // whether a settled read has to decide
	}{
		{"a first read stands", subscription, []arrival{read(1, active)}, billing.Applied, active, false},
		{"a newer signed copy beats a read", subscription, []arrival{read(1, active), signed(2, paused)}, billing.Applied, paused, false},
		{"a newer read beats a signed copy", subscription, []arrival{signed(1, active), read(2, paused)}, billing.Applied, paused, false},
		{"an older copy that agrees", subscription, []arrival{signed(2, active), signed(1, active)}, billing.Repeated, active, false},
		{"an older copy that differs", subscription, []arrival{signed(2, paused), signed(1, active)}, billing.Older, paused, true},
		{"a stale read", subscription, []arrival{signed(2, paused), read(1, active)}, billing.Older, paused, true},
		{"a stale read of the same version", subscription, []arrival{signed(2, paused), read(2, active)}, billing.LostTie, paused, true},
		{"a lost tie", subscription, []arrival{signed(2, active), signed(2, paused)}, billing.LostTie, active, true},
		{"a won tie", subscription, []arrival{signed(2, paused), signed(2, active)}, billing.WonTie, active, true},
		{"an overtaken read", subscription, []arrival{signed(1, active), read(2, paused).as(billing.Overtaken)}, billing.Discarded, active, false},
		{"an overtaken read that agrees", subscription, []arrival{signed(1, active), read(2, active).as(billing.Overtaken)}, billing.Repeated, active, false},
		{"a nested copy", subscription, []arrival{signed(1, active), nested(billing.Facts{CustomerID: "c"})}, billing.FactsOnly, active, false},

		{"a settled read beats a slow clock", subscription, []arrival{signed(2, paused), settled(1, active)}, billing.Applied, active, false},
		{"a settled read beats a final status", subscription, []arrival{signed(2, ended), settled(2, active)}, billing.Applied, active, false},
		{"a settled read that agrees", subscription, []arrival{signed(2, active), settled(2, active)}, billing.Repeated, active, false},
		{"a settled read wins a later tie", subscription, []arrival{settled(2, paused), signed(2, active)}, billing.LostTie, paused, true},
		{"a repeat does not unsettle", subscription, []arrival{settled(2, paused), signed(2, paused), signed(2, active)}, billing.LostTie, paused, true},
		{"the overruled copy stays overruled", subscription, []arrival{signed(2, ended), settled(1, active), signed(2, ended)}, billing.LostTie, active, true},
		{"news beats a settled read", subscription, []arrival{settled(2, active), signed(3, paused)}, billing.Applied, paused, false},
		{"ties are open again after news", subscription, []arrival{settled(2, active), signed(3, paused), signed(3, active)}, billing.WonTie, active, true},

		{"a newer refund needs no call", order, []arrival{signed(1, paid), signed(2, refunded)}, billing.Applied, refunded, false},
		{"an older refund climbs", order, []arrival{signed(2, paid), signed(1, refunded)}, billing.Climbed, refunded, true},
		{"a signed copy cannot step down", order, []arrival{signed(1, refunded), signed(2, paid)}, billing.HeldBack, refunded, true},
		{"a plain read cannot step down", order, []arrival{signed(1, refunded), read(2, paid)}, billing.HeldBack, refunded, true},
		{"a settled read steps down", order, []arrival{signed(1, refunded), signed(2, paid), settled(2, paid)}, billing.Applied, paid, false},
		{"a failed refund cannot climb again", order, []arrival{signed(1, refunded), settled(2, paid), signed(1, refunded)}, billing.Older, paid, true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			last := len(tt.arrivals) - 1
			o := merged(tt.kind, tt.arrivals[:last]...)
			before := o.State
			effect := o.Merge(tt.arrivals[last].copy, tt.arrivals[last].trust)
			if effect != tt.effect || effect.Disagrees() != tt.doubt {
				t.Errorf("effect %s, doubt %t; want %s, %t", effect, effect.Disagrees(), tt.effect, tt.doubt)
			}
			if diff := cmp.Diff(tt.want, o.State); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if effect.Changed() == before.Equal(o.State) {
				t.Errorf("Changed() = %t, from %+v to %+v", effect.Changed(), before, o.State)
			}
		})
	}
}

func TestStatesDifferInAnyField(t *testing.T) {
	states := []billing.State{
		{}, {Status: billing.Active}, {ProviderStatus: "active"}, {Final: true},
		{Items: []billing.Item{{}}}, {Items: []billing.Item{{Product: "a"}}}, {Items: []billing.Item{{Quantity: 1}}},
		{StartedAt: day(1)}, {PeriodStart: day(1)}, {PeriodEnd: day(1)}, {EndsAt: day(1)}, {PausesAt: day(1)}, {PastDueAt: day(1)},
		{Money: billing.Money{Amount: 1}}, {Money: billing.Money{Currency: "usd"}}, {Refunded: 1},
	}
	for i, s := range states {
		for j, u := range states {
			if s.Equal(u) != (i == j) {
				t.Errorf("Equal = %t for %+v and %+v", s.Equal(u), s, u)
			}
		}
	}
}

func TestUnknownStatusIsReportedAndCutsNobodyOff(t *testing.T) {
	for _, tt := range []struct {
		name     string
		arrivals []arrival
		reported string
	}{
		{"newest", []arrival{signed(1, active), signed(2, unheard)}, "frozen"},
		{"arrived first", []arrival{signed(2, unheard), signed(1, active)}, "frozen"},
		{"tied", []arrival{signed(2, active), signed(2, unheard)}, "frozen"},
		{"superseded", []arrival{signed(2, unheard), signed(3, active)}, ""},
		{"arrived late", []arrival{signed(3, active), signed(2, unheard)}, ""},
		{"from a settled read", []arrival{signed(3, active), settled(2, unheard)}, "frozen"},
		{"overruled by a settled read", []arrival{signed(3, unheard), settled(2, active)}, ""},
		{"overruled, then repeated", []arrival{signed(2, unheard), settled(3, active), signed(2, unheard)}, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := merged(subscription, tt.arrivals...)
			if granted := o.Access(billing.Rules{}, day(9)).Granted; !granted || o.UnknownStatus() != tt.reported {
				t.Errorf("access %t, unknown status %q; want access and %q", granted, o.UnknownStatus(), tt.reported)
			}
		})
	}
	if o := merged(subscription, signed(1, unheard)); o.Access(billing.Rules{}, day(9)).Granted || o.UnknownStatus() != "frozen" {
		t.Errorf("an unknown status alone should be reported and give nothing: %+v", o)
	}
}
