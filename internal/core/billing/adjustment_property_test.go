package billing_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// Each property draws what really happened, tells it in any order and with repeats,
// and expects the access that follows from the facts.

// traced merges each copy into its own object, passes the news along to what that
// adjusts, and returns the order. Every object is stored between two copies.
func traced(t *rapid.T, shownCopies []shownCopy) *billing.Object {
	objects := map[billing.Ref]*billing.Object{}
	load := func(ref billing.Ref) *billing.Object {
		if objects[ref] == nil {
			objects[ref] = &billing.Object{Ref: ref}
		}
		objects[ref] = reloaded(t, objects[ref])
		return objects[ref]
	}
	for _, s := range disordered(t, shownCopies) {
		o := load(s.ref)
		o.Merge(s.copy, s.trust)
		for o.Facts.Adjusts().ID != "" {
			next := load(o.Facts.Adjusts())
			next.Adjust(o)
			o = next
		}
	}
	return load(billing.Ref{Kind: order, ID: "1"})
}

// life returns a copy of an adjustment in each status, oldest first.
func life(kind billing.Kind, id string, facts billing.Facts, s billing.State, statuses ...billing.Status) (copies []shownCopy) {
	for i, status := range statuses {
		s.Status = status
		a := signed(2+i, s)
		a.copy.Facts = facts
		copies = append(copies, shownCopy{billing.Ref{Kind: kind, ID: id}, a})
	}
	return copies
}

func drawRefundLife(t *rapid.T) (statuses []billing.Status, counts bool) {
	statuses = []billing.Status{billing.Pending, billing.Succeeded, billing.Failed}[:oneOf(t, 2, 2, 1, 3)]
	return statuses, len(statuses) == 2
}

func wantAccess(t *rapid.T, o *billing.Object, want bool) {
	if got := o.Access(billing.Rules{}, day(9)); got.Granted != want {
		t.Fatalf("access is %+v, want %t: %+v", got, want, o)
	}
}

func TestWhatIsTakenBackFromAChargeReachesItsOrder(t *testing.T) {
	charge, ofCharge := billing.Ref{Kind: billing.Charge, ID: "c"}, billing.Facts{ChargeID: "c"}
	rapid.Check(t, func(t *rapid.T) {
		shownCopies := []shownCopy{ofOrder(1, paid), {charge, nested(billing.Facts{OrderID: "1"})}}
		// A charge's own state may never be seen, or only it may tell of the refunds.
		own := oneOf(t, billing.State{}, billing.State{}, paid, partly, refunded)
		if own.Status != "" {
			shownCopies = append(shownCopies, shownCopy{charge, signed(1, paid)}, shownCopy{charge, signed(oneOf(t, 1, 2), own)})
		}
		var back int64
		for i := range oneOf(t, 0, 1, 2, 3) {
			money := billing.Money{Amount: oneOf[int64](t, 500, 499, 1000)}
			statuses, counts := drawRefundLife(t)
			shownCopies = append(shownCopies, life(billing.Refund, strconv.Itoa(i), ofCharge, billing.State{Money: money}, statuses...)...)
			if counts {
				back += money.Amount
			}
		}
		disputed := []billing.Status{billing.Open, billing.Lost, billing.Won}[:oneOf(t, 0, 1, 2, 3)]
		shownCopies = append(shownCopies, life(billing.Dispute, "0", ofCharge, billing.State{Money: price}, disputed...)...)

		wantAccess(t, traced(t, shownCopies), own.Status != billing.Refunded && back < price.Amount && len(disputed) != 2)
	})
}

func TestAnItemIsHeldUntilItsOwnLineIsRefundedInFull(t *testing.T) {
	items := []billing.Item{{Product: "a", Quantity: 1, Line: "a", Amount: 100}, {Product: "b", Quantity: 1, Line: "b", Amount: 100}}
	rapid.Check(t, func(t *rapid.T) {
		// The rest of the price is for a recurring line, which is no item of the order.
		shownCopies := []shownCopy{ofOrder(1, billing.State{Status: billing.Paid, Money: price, Items: items})}
		back, whole := map[string]int64{}, map[string]bool{}
		for i := range oneOf(t, 4, 3, 2, 1) {
			statuses, counts := drawRefundLife(t)
			var s billing.State
			for _, id := range oneOf(t, []string{"a"}, []string{"b"}, []string{"a", "b"}, []string{"recurring"}) {
				line := billing.Line{ID: id, Amount: oneOf[int64](t, 50, 49), Whole: oneOf(t, false, false, false, true)}
				s.Lines, s.Money.Amount = append(s.Lines, line), s.Money.Amount+line.Amount
				if counts {
					back[id], whole[id] = back[id]+line.Amount, whole[id] || line.Whole
				}
			}
			shownCopies = append(shownCopies, life(billing.Refund, strconv.Itoa(i), billing.Facts{OrderID: "1"}, s, statuses...)...)
		}

		o := traced(t, shownCopies)
		want := slices.DeleteFunc(slices.Clone(items), func(i billing.Item) bool { return whole[i.Line] || back[i.Line] >= i.Amount })
		if diff := cmp.Diff(want, o.Held(), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-want +held):\n%s", diff)
		}
		wantAccess(t, o, len(want) > 0)
	})
}

func TestAReversalUndoesOneChargebackWhetherOrNotThatIsShownAsWon(t *testing.T) {
	facts, s := billing.Facts{OrderID: "1"}, billing.State{Money: price}
	rapid.Check(t, func(t *rapid.T) {
		shownCopies, standing := []shownCopy{ofOrder(1, paid)}, 0
		for i := range oneOf(t, 1, 2, 3) {
			id, reversed := strconv.Itoa(i), oneOf(t, true, true, false)
			shownCopies = append(shownCopies, life(billing.Dispute, id, facts, s, billing.Lost)...)
			if !reversed {
				standing++
				continue
			}
			shownCopies = append(shownCopies, life(billing.Dispute, "reversal "+id, facts, s, billing.Open, billing.Reversal)...)
			if oneOf(t, false, true) {
				shownCopies = append(shownCopies, life(billing.Dispute, id, facts, s, billing.Lost, billing.Won)...)
			}
		}
		wantAccess(t, traced(t, shownCopies), standing == 0)
	})
}
