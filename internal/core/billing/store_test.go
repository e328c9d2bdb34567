package billing_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

func atStore(kind billing.Kind, trust billing.Trust) *rapid.Generator[[]arrival] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) arrival {
		a := signed(oneOf(t, 1, 2, 3), drawState(t, kind)).as(trust)
		if trust == billing.Submitted {
			a.copy = billing.Copy{State: a.copy.State}
		}
		a.copy.Facts.StoreFacts = billing.StoreFacts{
			Store: true, ReplacedBy: oneOf(t, "", "", "2"), Acknowledged: oneOf(t, false, true),
			StoreToken: oneOf(t, billing.StoreToken{}, billing.StoreToken{Value: oneOf(t, "a", "b"), PaidAt: day(oneOf(t, 1, 2))}),
		}
		return a
	}), 1, 5)
}

func TestOrderAndRepetitionOfSubmissionsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := oneOf(t, subscription, order)
		arrivals := atStore(kind, billing.Submitted).Draw(t, "submitted")
		if rapid.Bool().Draw(t, "the store speaks") {
			arrivals = append(arrivals, atStore(kind, billing.Signed).Draw(t, "signed")...)
		}
		if diff := cmp.Diff(merged(kind, arrivals...), merged(kind, disordered(t, arrivals)...)); diff != "" {
			t.Fatalf("(-one order +another):\n%s", diff)
		}
	})
}

func TestNoSubmissionOverrulesTheStore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := oneOf(t, subscription, order)
		told := atStore(kind, oneOf(t, billing.Signed, billing.Read)).Draw(t, "told")[:1]
		all := disordered(t, append(atStore(kind, billing.Submitted).Draw(t, "submitted"), told...))
		if got := merged(kind, all...); got.Unconfirmed || !got.State.Equal(*told[0].copy.State) {
			t.Fatalf("%+v stands, want %+v", got.Standing, told[0].copy.State)
		}
	})
}
