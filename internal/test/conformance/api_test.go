package conformance

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/intake/reconcile"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

var subscribers = flag.Int("subscribers", 210, "reconcile an account with `N` subscriptions")

func subscribeUnheard(s apptest.Shop, n int) {
	for i := range n {
		s.Sell(books.One(fmt.Sprint("org-", i), books.Monthly, 5))
	}
}

func newSubscriptions(run reconcile.Run) (n int) {
	for _, tally := range run.Listings {
		if tally.Kind == billing.Subscription {
			n += int(tally.New)
		}
	}
	return n
}

func TestAnImportUsesListsResumesAfterAFailedPageAndMailsNobody(t *testing.T) {
	eachWebShop(t, func(t *testing.T, s apptest.Shop) {
		subscribeUnheard(s, *subscribers)
		s.Clock.Advance(8 * day)
		pages := 0
		failPageTwo := func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, "/subscriptions") {
				return false
			}
			pages++
			if pages == 1 {
				return false
			}
			w.WriteHeader(http.StatusInternalServerError)
			return true
		}
		s.Intercept(failPageTwo)
		broken := s.Reconcile("")
		apptest.Want(t, "with page two failing, the run", broken.State, store.Incomplete)
		if read := newSubscriptions(broken); read == 0 || read >= *subscribers {
			t.Errorf("%d subscriptions were taken, want the first page", read)
		}

		s.Account.API.Set(s.Account)
		s.Account.API.Calls()
		whole := s.Reconcile("")
		s.Settle()
		apptest.Want(t, "the next run", whole.State, store.Complete)
		apptest.Want(t, "subscriptions", newSubscriptions(broken)+newSubscriptions(whole), *subscribers)
		calls := len(s.Account.API.Calls())
		if t.Logf("%d calls for %d subscriptions", calls, *subscribers); calls > 10+*subscribers/20 {
			t.Error("that is too many for lists")
		}
		apptest.Want(t, "findings of a third run", len(s.Reconcile("").Findings), 0)
		s.WantReceipts(0)

		pages = 0
		s.Intercept(failPageTwo)
		again := s.Reconcile("")
		apptest.Want(t, "with page two failing again, the run and its changes", fmt.Sprint(again.State, " ", again.Changes, again.Findings), "incomplete 0 []")
	}, apptest.WithToken, apptest.WithReceipts)
}

func TestNoAnswerOfABrokenAPIRemovesAccess(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status); fmt.Fprint(w, body) }
	}
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		id := s.Bought("monthly", books.Monthly, 5)
		s.Bought("for life", books.Lifetime, 3)
		s.Settle()
		for name, api := range map[string]http.Handler{
			"401": answer(401, "{}"), "404": answer(404, "{}"), "429": answer(429, ""), "500": answer(500, ""),
			"HTML": answer(200, "<html>"), "an empty object": answer(200, "{}"), "null": answer(200, `{"data":null}`),
		} {
			s.Account.API.Set(api)
			s.Hear(s.Act(books.Cancel, id)...)
			s.Hear(s.Act(books.Uncancel, id)...)
			s.Pass(day)
			apptest.Want(t, "with "+name+", the run", s.Reconcile("").State, store.Incomplete)
			s.WantSeats("monthly", s.Seats(5))
			s.WantSeats("for life", s.Seats(3))
		}
		s.Account.API.Set(s.Account)
		s.Pass(day)
		s.Reconcile("")
		s.Settle()
		s.WantFinished()
	}, apptest.WithToken)
}

func TestAWrongTokenRaisesItsOwnAlert(t *testing.T) {
	eachShop(t, func(_ *testing.T, s apptest.Shop) {
		s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Set("Authorization", "Bearer expired")
			return false
		})
		s.Reconcile("")
		s.WantAlerts(alert.TokenRefused, alert.RunIncomplete)
	}, apptest.WithToken)
}

// alter gives a subscription nine seats or, where it cannot have them, ends it. It returns the events and the seats.
func alter(s apptest.Shop, id string) ([]books.Event, int64) {
	if s.Can(books.ChangeSeats) {
		return s.ActNow(books.Action{Verb: books.ChangeSeats, Purchase: id, Quantity: 9}), 9
	}
	return s.ActNow(books.Action{Verb: books.Revoke, Purchase: id}), 0
}

func TestASubjectsRunFindsWhatBecameOfItsPurchasesAlone(t *testing.T) {
	eachShop(t, func(t *testing.T, s apptest.Shop) {
		subscription := s.Bought("acme", books.Monthly, 5)
		order := s.Bought("acme", books.Lifetime, 50)
		other := s.Bought("globex", books.Monthly, 5)
		s.Settle()
		s.Act(books.Refund, order)
		_, seats := alter(s, subscription)
		alter(s, other)
		apptest.Want(t, "the run", s.Reconcile(`{"subject":"acme"}`).State, store.Complete)
		s.WantSeats("acme", seats)
		s.WantSeats("globex", s.Seats(5))
	}, apptest.WithToken)
}

func TestALateRecoveryGetsItsReceiptThoughItsFailureWasNeverTold(t *testing.T) {
	eachWebShop(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Settle()
		s.Act(books.Decline, id)
		s.Tick(31 * day)
		s.Clock.Advance(billing.ReceiptWindow + day)
		s.Send(s.Act(books.Recover, id)...)
		s.Settle()
		s.WantReceipts(2)
	}, apptest.WithReceipts)
}

func TestARecoveryThatIsFoundLateKeepsItsDateAndGetsNoReceipt(t *testing.T) {
	eachWebShop(t, func(_ *testing.T, s apptest.Shop) {
		id, _ := s.Sold("acme", books.Monthly, 5)
		s.Settle()
		s.Act(books.Decline, id)
		s.Send(s.Tick(31 * day)...)
		s.Settle()
		s.Act(books.Recover, id)
		s.Clock.Advance(billing.ReceiptWindow + time.Hour)
		s.Reconcile("")
		s.Settle()
		s.WantReceipts(1)
	}, apptest.WithToken, apptest.WithReceipts)
}
