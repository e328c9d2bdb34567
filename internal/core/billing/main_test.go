package billing_test

import (
	"cmp"
	"flag"
	"log"
	"os"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

// TestMain fixes the seed of the property tests. RAPID_SEED or -rapid.seed
// explores others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

const oneDay = 24 * time.Hour

func day(n int) time.Time { return time.Date(2026, time.January, n, 0, 0, 0, 0, time.UTC) }

// arrival is a copy, and how it was obtained.
type arrival struct {
	copy  billing.Copy
	trust billing.Trust
}

func signed(version int, s billing.State) arrival {
	return arrival{billing.Copy{Version: day(version), State: &s}, billing.Signed}
}

func (a arrival) as(trust billing.Trust) arrival { return arrival{a.copy, trust} }

func read(version int, s billing.State) arrival    { return signed(version, s).as(billing.Read) }
func settled(version int, s billing.State) arrival { return signed(version, s).as(billing.Settled) }

func nested(f billing.Facts) arrival { return arrival{billing.Copy{Facts: f}, billing.Signed} }

func merged(kind billing.Kind, arrivals ...arrival) *billing.Object {
	o := &billing.Object{Ref: billing.Ref{Kind: kind, ID: "1"}}
	for _, a := range arrivals {
		o.Merge(a.copy, a.trust)
	}
	return o
}

// inEveryOrder calls check with each permutation of items.
func inEveryOrder[T any](items []T, check func([]T)) {
	var permute func(fixed int)
	permute = func(fixed int) {
		if fixed == len(items) {
			check(items)
		}
		for i := fixed; i < len(items); i++ {
			items[fixed], items[i] = items[i], items[fixed]
			permute(fixed + 1)
			items[fixed], items[i] = items[i], items[fixed]
		}
	}
	permute(0)
}

var (
	active  = billing.State{Status: billing.Active}
	pastDue = billing.State{Status: billing.PastDue}
	paused  = billing.State{Status: billing.Paused}
	ended   = billing.State{Status: billing.Ended, Final: true}
	unheard = billing.State{Status: billing.Unknown, ProviderStatus: "frozen"}

	price    = billing.Money{Amount: 1000, Currency: "usd"}
	pending  = billing.State{Status: billing.Pending, Money: price}
	void     = billing.State{Status: billing.Void, Money: price}
	paid     = billing.State{Status: billing.Paid, Money: price}
	partly   = billing.State{Status: billing.PartiallyRefunded, Money: price, Refunded: 400}
	refunded = billing.State{Status: billing.Refunded, Money: price, Refunded: 1000}
)

func seats(n int64) billing.State {
	return billing.State{Status: billing.Active, Items: []billing.Item{{Product: "team", Quantity: n}}}
}
