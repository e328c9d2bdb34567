package conformance

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func failing(s apptest.Shop, status int, collections ...string) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := slices.ContainsFunc(collections, func(c string) bool { return strings.HasSuffix(strings.TrimSuffix(r.URL.Path, "/"), "/"+c) })
		if fails {
			w.WriteHeader(status)
		}
		return fails
	})
}

func TestAFailedListingOfRefundsOrDisputesLetsNoOrderIn(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		if s.Account.Name == "lemonsqueezy" {
			// Its orders show all that it tells of either.
			return
		}
		refunded, _ := s.Sell(books.One("refunded", books.Lifetime, 5))
		s.Act(books.Refund, refunded)
		disputed, _ := s.Sell(books.One("disputed", books.Lifetime, 5))
		s.Act(books.OpenDispute, disputed)
		s.Act(books.LoseDispute, disputed)
		s.Sell(books.One("buyer", books.Lifetime, 5))
		s.Sell(books.One("subscriber", books.Monthly, 5))

		for _, collection := range map[string][]string{"polar": {"disputes"}, "stripe": {"refunds", "disputes"}, "paddle": {"adjustments"}}[s.Account.Name] {
			failing(s, http.StatusInternalServerError, collection)
			run := s.Reconcile("")
			apptest.Want(t, "state", run.State, store.Incomplete)
			apptest.WantText(t, strings.Join(run.Notes, " "), "one-time orders")
			s.WantSeats("subscriber", 5)
		}
		failing(s, 0)
		apptest.Want(t, "state", s.Reconcile("").State, store.Complete)
		s.WantSeats("buyer", 5)
		for _, subject := range []string{"refunded", "disputed"} {
			apptest.Want(t, subject+" ever had access", slices.Contains(s.SeatHistory(subject), 5), false)
		}
	}, apptest.WithToken)
}

func TestAReconciliationFindsTheNewPurchaseBeforeItEndsTheOld(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		if setup := s.Account.Setup(); setup.OwnerOnlyInEvents || setup.IsStore() && setup.KeepsEvents == 0 {
			// No listing shows a new purchase with its owner.
			return
		}
		monthly := s.Bought("upgrader", books.Monthly, 5)
		lifetime := s.Bought("returner", books.Lifetime, 5)
		leaving := s.Bought("leaver", books.Monthly, 5)
		s.Settle()
		s.Sell(books.One("upgrader", books.Lifetime, 3))
		s.Act(books.Revoke, monthly)
		s.Sell(books.One("returner", books.Monthly, 3))
		s.Act(books.Refund, lifetime)
		s.Act(books.Revoke, leaving)
		s.Pass(time.Hour)

		run := s.Reconcile("")
		apptest.Want(t, "state", run.State, store.Complete)
		changes, was := int64(0), s.Seats(5)
		for subject, now := range map[string]int64{"upgrader": s.Seats(3), "returner": s.Seats(3), "leaver": 0} {
			want := slices.Compact([]int64{was, now})
			changes += int64(len(want) - 1)
			if got := s.SeatHistory(subject); !slices.Equal(got[slices.Index(got, was):], want) {
				t.Errorf("the seats of %s went %v", subject, got)
			}
		}
		apptest.Want(t, "changes", run.Changes, changes)
	}, apptest.WithToken)
}

func TestARunThatIsCutShortStillEndsWhatItFoundEnded(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Settle()
		if s.Account.Name == "lemonsqueezy" {
			s.Act(books.PauseNow, id)
		} else {
			s.Act(books.Revoke, id)
		}
		s.Pass(time.Hour)
		failing(s, http.StatusUnauthorized, "orders", "sessions", "transactions")
		apptest.Want(t, "state", s.Reconcile("").State, store.Incomplete)
		s.WantSeats("acme", 0)
	}, apptest.WithToken)
}
