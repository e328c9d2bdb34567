package billing_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// shownCopy is a signed copy of the order under test, or of one of its refunds
// or disputes.
type shownCopy struct {
	ref billing.Ref
	arrival
}

func ofOrder(version int, s billing.State) shownCopy {
	return shownCopy{billing.Ref{Kind: order, ID: "1"}, signed(version, s)}
}

func refund(id string, version int, status billing.Status, amount int64) shownCopy {
	return shownCopy{billing.Ref{Kind: billing.Refund, ID: id}, signed(version, billing.State{Status: status, Money: billing.Money{Amount: amount}})}
}

func dispute(id string, version int, status billing.Status) shownCopy {
	return shownCopy{billing.Ref{Kind: billing.Dispute, ID: id}, signed(version, billing.State{Status: status, Money: price})}
}

// adjusted merges each copy into its own object, and returns the order.
func adjusted(shownCopies ...shownCopy) *billing.Object {
	o := merged(order)
	objects := map[billing.Ref]*billing.Object{o.Ref: o}
	for _, s := range shownCopies {
		if objects[s.ref] == nil {
			objects[s.ref] = &billing.Object{Ref: s.ref}
		}
		objects[s.ref].Merge(s.copy, s.trust)
		if s.ref != o.Ref {
			o.Adjust(objects[s.ref])
		}
	}
	return o
}

func TestRefundsAndDisputesDecideAnOrderInEveryOrder(t *testing.T) {
	const (
		stays    = billing.Reason(billing.Paid)
		moneyOut = billing.Reason(billing.Refunded)
	)
	bought := ofOrder(1, paid)
	for _, tt := range []struct {
		name        string
		shownCopies []shownCopy
		want        billing.Reason
	}{
		{"full refund", []shownCopy{bought, refund("a", 2, billing.Succeeded, 1000)}, moneyOut},
		{"one cent short", []shownCopy{bought, refund("a", 2, billing.Succeeded, 999)}, stays},
		{"full in parts", []shownCopy{bought, refund("a", 2, billing.Succeeded, 400), refund("b", 3, billing.Succeeded, 600)}, moneyOut},
		{"the order knows only the first part", []shownCopy{refund("b", 2, billing.Succeeded, 400), ofOrder(3, partly), refund("a", 4, billing.Succeeded, 600)}, moneyOut},
		{"one half seen twice", []shownCopy{bought, refund("a", 2, billing.Succeeded, 500), refund("a", 3, billing.Succeeded, 500)}, stays},
		{"refund pending", []shownCopy{bought, refund("a", 2, billing.Pending, 1000)}, stays},
		{"refund fails afterwards", []shownCopy{bought, refund("a", 2, billing.Succeeded, 1000), refund("a", 3, billing.Failed, 1000)}, stays},
		{"a later paid copy cannot undo a refund", []shownCopy{refund("a", 2, billing.Succeeded, 1000), ofOrder(3, paid)}, moneyOut},
		{"a free order is not refunded", []shownCopy{ofOrder(1, billing.State{Status: billing.Paid}), refund("a", 2, billing.Succeeded, 0)}, stays},

		{"dispute open", []shownCopy{bought, dispute("a", 2, billing.Open)}, stays},
		{"dispute lost", []shownCopy{bought, dispute("a", 2, billing.Open), dispute("a", 3, billing.Lost)}, billing.DisputeLost},
		{"dispute lost, then won", []shownCopy{bought, dispute("a", 2, billing.Lost), dispute("a", 3, billing.Won)}, stays},
		{"dispute lost and won in one version", []shownCopy{bought, dispute("a", 2, billing.Lost), dispute("a", 2, billing.Won)}, stays},
		{"one of two disputes lost", []shownCopy{bought, dispute("a", 2, billing.Lost), dispute("b", 3, billing.Won)}, billing.DisputeLost},
		{"a newer order cannot undo a lost dispute", []shownCopy{dispute("a", 2, billing.Lost), ofOrder(3, paid)}, billing.DisputeLost},
		{"a refund with a dispute's id", []shownCopy{bought, dispute("a", 2, billing.Lost), refund("a", 3, billing.Failed, 1000)}, billing.DisputeLost},
		{"a refund of an order never seen", []shownCopy{refund("a", 2, billing.Succeeded, 1000)}, billing.NotSeen},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inEveryOrder(tt.shownCopies, func(shownCopies []shownCopy) {
				want := billing.Access{Granted: tt.want == stays, Reason: tt.want}
				if got := adjusted(shownCopies...).Access(billing.Rules{}, day(9)); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			})
		})
	}
}

func TestSettledOrderOverrulesARefundButNotADispute(t *testing.T) {
	for _, tt := range []struct {
		by   shownCopy
		want bool
	}{
		{refund("a", 2, billing.Succeeded, 1000), true},
		{dispute("a", 2, billing.Lost), false},
	} {
		o := adjusted(ofOrder(1, paid), tt.by)
		o.Merge(settled(1, paid).copy, billing.Settled)
		if got := o.Access(billing.Rules{}, day(9)).Granted; got != tt.want {
			t.Errorf("after %s: access = %t, want %t", tt.by.ref, got, tt.want)
		}
	}
}

func TestAdjustLeavesAnEarlierSnapshotAlone(t *testing.T) {
	o := adjusted(ofOrder(1, paid), dispute("1", 2, billing.Lost))
	before := *o
	o.Adjust(merged(billing.Dispute, dispute("1", 3, billing.Won).arrival))
	if !before.DisputeLost() || o.DisputeLost() {
		t.Errorf("lost before: %t, after: %t; want true, false", before.DisputeLost(), o.DisputeLost())
	}
}

func TestAnOrderIsContestedOnlyByANewerWord(t *testing.T) {
	back := billing.State{Status: billing.Refunded, Money: price}
	for name, tt := range map[string]struct {
		shownCopies []shownCopy
		want        bool
	}{
		"a refund that its order has yet to confirm": {[]shownCopy{ofOrder(1, paid), refund("a", 2, billing.Succeeded, 1000)}, false},
		"a paid copy after the refund":               {[]shownCopy{refund("a", 2, billing.Succeeded, 1000), ofOrder(3, paid)}, true},
		"a failure after the refunded copy":          {[]shownCopy{ofOrder(2, back), refund("a", 3, billing.Failed, 1000)}, true},
		"a failure before it":                        {[]shownCopy{refund("a", 2, billing.Failed, 1000), ofOrder(3, back)}, false},
	} {
		inEveryOrder(tt.shownCopies, func(shownCopies []shownCopy) {
			o := adjusted(shownCopies...)
			if o.Contested() != tt.want {
				t.Errorf("%s: contested = %t", name, !tt.want)
			}
			if o.Merge(billing.Copy{State: &o.State}, billing.Settled); o.Contested() {
				t.Errorf("%s: still contested after a settled read", name)
			}
		})
	}
}
