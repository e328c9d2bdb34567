package books_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
)

const day = 24 * time.Hour

// The last day of a long month, so that renewals meet a short one.
var start = time.Date(2028, time.January, 31, 12, 0, 0, 0, time.UTC)

// A shop is an account on a clock that moves only when told to.
type shop struct {
	*books.Account
	t   *testing.T
	now *time.Time
}

func open(t *testing.T, newAccount books.Maker, opts books.Options) shop {
	now := start
	opts.Now = func() time.Time { return now }
	return shop{newAccount(opts), t, &now}
}

func eachProvider(t *testing.T, test func(*testing.T, books.Maker)) {
	for _, newAccount := range fakes.All {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) { test(t, newAccount) })
	}
}

func (s shop) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s shop) subscribe(seats int64) string {
	id, err := s.Sell(books.One("acme", books.Monthly, seats))
	s.ok(err)
	return id
}

func (s shop) pass(d time.Duration) {
	*s.now = s.now.Add(d)
	s.Tick()
}

func (s shop) totals() (totals []int64) {
	for _, p := range s.State().Payments {
		totals = append(totals, p.Total)
	}
	return totals
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTiersPriceAQuantity(t *testing.T) {
	tiers := []books.Tier{{Min: 3, Max: 199, Amount: 300}, {Min: 200, Max: 999, Amount: 225}, {Min: 1000, Amount: 125}}
	for graduated, want := range map[bool][]int64{
		false: {900, 59700, 45000, 135000, 224775, 125000},
		true:  {900, 59700, 59925, 149925, 239700, 239825},
	} {
		var got []int64
		for _, seats := range []int64{3, 199, 200, 600, 999, 1000} {
			got = append(got, books.Total(books.Product{Tiers: tiers, Graduated: graduated}.Times(seats)))
		}
		same(t, fmt.Sprint("graduated ", graduated), got, want)
	}
}

func TestRenewalsKeepTheirDayOfTheMonth(t *testing.T) {
	eachProvider(t, func(t *testing.T, newAccount books.Maker) {
		s := open(t, newAccount, books.Options{})
		s.subscribe(1)
		var ends []string
		for range 4 {
			ends = append(ends, s.NextDue().Format("2 Jan"))
			s.pass(s.NextDue().Sub(*s.now))
		}
		same(t, "period ends", ends, []string{"29 Feb", "31 Mar", "30 Apr", "31 May"})
	})
}

// Half of the period is left at each change, and a seat costs 360.
func TestAChangeIsBilledAsItsProrationSays(t *testing.T) {
	for _, tt := range []struct {
		name   string
		seats  int64
		when   books.Proration
		totals []int64
	}{
		{"now", 20, books.BillNow, []int64{3600, 1800, 7200, 7200}},
		{"later", 20, books.BillLater, []int64{3600, 9000, 7200}},
		{"not at all", 20, books.BillNothing, []int64{3600, 7200, 7200}},
		{"next period", 20, books.NextPeriod, []int64{3600, 7200, 7200}},
		{"a credit", 2, books.BillNow, []int64{3600, 0, 0}},
	} {
		s := open(t, fakes.All[0], books.Options{})
		id := s.subscribe(10)
		s.pass(29 * day / 2)
		s.ok(s.ChangeSeats(id, tt.seats, tt.when))
		s.pass(50 * day)
		same(t, tt.name, s.totals(), tt.totals)
	}
}

func TestRetriesEndOnTheirDay(t *testing.T) {
	eachProvider(t, func(t *testing.T, newAccount books.Maker) {
		s := open(t, newAccount, books.Options{GivesUp: true})
		id := s.subscribe(1)
		s.ok(s.Act(books.FailRenewal, id))
		s.pass(s.Setup().Retries - time.Second)
		same(t, "before", s.Subscription(id).Status, books.PastDue)
		s.pass(day)
		same(t, "after", []any{s.Subscription(id).Status, s.Subscription(id).StatusAt}, []any{books.Ended, start.Add(s.Setup().Retries)})
	})
}

func TestASeedAndAClockGiveTheSameBytes(t *testing.T) {
	eachProvider(t, func(t *testing.T, newAccount books.Maker) {
		live := func() []books.Event {
			s := open(t, newAccount, books.Options{Seed: 7})
			s.ok(s.Act(books.RefundPayment, s.subscribe(3)))
			s.pass(40 * day)
			return s.Take()
		}
		same(t, "events", live(), live())
	})
}

func TestUnknownIDsAreNotFound(t *testing.T) {
	eachProvider(t, func(t *testing.T, newAccount books.Maker) {
		s := open(t, newAccount, books.Options{})
		s.subscribe(1)
		_, unpaid := s.Pay("x", books.Buyer{})
		for i, err := range []error{s.Act(books.Cancel, "x00000001"), s.Act(books.Refund, ""), s.DeleteCustomer("acme"), unpaid} {
			if !errors.Is(err, books.ErrNotFound) {
				t.Errorf("call %d: got %v", i, err)
			}
		}
	})
}

func TestChaosRepeatsDropsAndShuffles(t *testing.T) {
	calm := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	befall := func(c books.Chaos) []int { return books.Befall(c, rand.New(rand.NewPCG(1, 0)), calm) }
	same(t, "calm", befall(books.Chaos{}), calm)
	same(t, "repeated", befall(books.Chaos{Repeat: 1})[:4], []int{1, 1, 2, 2})
	same(t, "dropped", befall(books.Chaos{Drop: 1}), nil)
	shuffled := befall(books.Chaos{Shuffle: true})
	same(t, "shuffled", []bool{slices.IsSorted(shuffled), slices.Equal(slices.Sorted(slices.Values(shuffled)), calm)}, []bool{false, true})
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	s := open(t, fakes.All[0], books.Options{Events: []string{"order.paid"}})
	// The receiver calls the API before it answers.
	receiver := httptest.NewServer(s)
	defer receiver.Close()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			id, err := s.Sell(books.Sale{Items: books.Monthly.Times(1), ExternalID: "acme"})
			err = errors.Join(err, s.Act(books.Renew, id))
			for _, e := range s.Take() {
				_, failed := s.Deliver(t.Context(), http.DefaultClient, receiver.URL, e)
				err = errors.Join(err, failed)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	s.Locked(func(d *books.Desk) {
		same(t, "customers, payments and deliveries", []int{len(d.Customers), len(d.Payments), len(d.Deliveries)}, []int{1, 16, 16})
	})
}
