package googleplay_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// Each test here is a fault that other integrations of Google Play have had.

func TestAFailedReadChangesNothingAndIsTriedAgain(t *testing.T) {
	s := newShop(t)
	id := s.buy(solo("ann"))
	s.Send(s.Tick(31 * day)...)
	for _, refusal := range []struct {
		status int
		reason string
	}{{500, "backendError"}, {401, "permissionDenied"}, {404, "purchaseTokenNotFound"}, {400, "failedPrecondition"}, {410, ""}, {200, ""}} {
		s.refuse("/tokens/", refusal.status, refusal.reason)
		s.calls("")
		s.Pass(time.Hour)
		apptest.Want(t, "reads", s.calls("/tokens/"), 1)
		s.wantPlans("ann", "solo")
		apptest.Want(t, "unfinished events", len(s.Events("unfinished")), 1)
	}
	s.heal()
	s.Pass(time.Hour)
	s.WantFinished()
	apptest.Want(t, "the period's end", s.purchase("ann", s.token(id)).PeriodEnd, s.Account.Subscription(id).PeriodEnd)
}

func TestAResubscriptionInThePlayStoreFindsItsOwnerAndIsAcknowledgedWithNoApp(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id := s.buy(solo("ann"))
		s.do(books.Revoke, id)
		s.wantPlans("ann", "")
		s.do(books.Reinstate, id)
		s.wantAcknowledged(s.token(id), true)

		// Google no longer shows what it followed.
		s.do(books.Renew, id)
		s.Pass(4 * day)
		s.wantPlans("ann", "solo")
		apptest.Want(t, "forfeited purchases", len(s.play.Forfeited()), 0)
		s.WantAlerts()
	})
}

func TestAResubscriberIsFoundEvenIfTheOldPurchaseWasNeverHeardOf(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		id, _ := s.Sell(solo("ann"))
		s.Act(books.Revoke, id)
		s.Clock.Advance(90 * day)
		s.do(books.Reinstate, id)
		s.wantPlans("ann", "solo")
		s.wantAcknowledged(s.token(id), true)
		s.WantAlerts()
	})
}

func TestOnlyTheLastOfAChainOfTokensGivesAccessInAnyOrderOfArrival(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		chain := func(subject string) (id string, events []books.Event) {
			id, events = s.Sell(books.One(subject, books.Monthly, 1))
			events = append(events, s.changePlan(id, books.Yearly, books.BillNow)...)
			return id, append(events, s.changePlan(id, books.Solo, books.BillNow)...)
		}
		// An order that leaves some out has lost them.
		orders := [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}, {0, 2}, {2}}
		ids, events := map[string]string{}, make([][]books.Event, len(orders))
		for i, order := range orders {
			ids[fmt.Sprintf("order-%d", i)], events[i] = chain(fmt.Sprintf("order-%d", i))
			s.Send(events[i][order[0]])
		}
		for step := 1; step < 3; step++ {
			s.Settle()
			for i, order := range orders {
				if step < len(order) {
					s.Send(events[i][order[step]])
				}
			}
		}
		var together []books.Event
		ids["at-once"], together = chain("at-once")
		var all sync.WaitGroup
		for _, e := range append(together, together...) {
			all.Go(func() { s.Send(e) })
		}
		all.Wait()
		s.Settle()

		for subject, id := range ids {
			s.wantPlans(subject, "solo")
			for _, old := range s.play.Tokens(id)[:2] {
				apptest.Want(t, subject+"'s old token", s.purchase(subject, old).Reason, billing.Replaced)
			}
		}
		// The first still reads as active.
		wantAnswer(t, s.Submit("at-once", books.Proof{PurchaseToken: s.play.Tokens(ids["at-once"])[0], ProductType: "subscription"}), http.StatusOK, "")
		s.wantPlans("at-once", "solo")
		s.WantFinished()
		s.WantAlerts()
	})
}

func TestCancellingKeepsAccessUntilTheExpiry(t *testing.T) {
	s := newShop(t)
	id := s.buy(solo("ann"))
	s.do(books.Cancel, id)
	s.Pass(s.Account.Subscription(id).PeriodEnd.Sub(s.Clock.Now()) - time.Second)
	s.wantPlans("ann", "solo")
	s.Account.API.FailAll(http.StatusInternalServerError)
	s.Pass(time.Second)
	s.wantPlans("ann", "")
}

func TestEveryTypeOfNotificationCausesARead(t *testing.T) {
	s := newShop(t)
	token := s.token(s.buy(solo("ann")))
	for _, notificationType := range []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 17, 18, 19, 20, 21, 22, 99} {
		s.calls("")
		s.Send(s.mention(notificationType, token))
		s.Pass(2 * time.Second)
		apptest.Want(t, fmt.Sprint("reads after type ", notificationType), s.calls(token), 1)
		// The read decides, and the type does not.
		s.wantPlans("ann", "solo")
	}
}

func TestATokenIsAllThatANotificationNeeds(t *testing.T) {
	s := newShop(t)
	subscription, _ := s.Sell(solo("ann"))
	lifetime, _ := s.Sell(books.One("bob", books.Lifetime, 1))
	type bare map[string]any
	s.tell(
		s.play.RawEvent(bare{"packageName": s.play.PackageName, "subscriptionNotification": bare{"purchaseToken": s.token(subscription)}}),
		s.play.RawEvent(bare{"packageName": s.play.PackageName, "eventTimeMillis": 1, "oneTimeProductNotification": bare{"purchaseToken": s.token(lifetime)}}),
	)
	s.wantPlans("ann", "solo")
	s.wantPlans("bob", "team")
}

func TestAVoidStandsEvenIfItComesBeforeItsPurchaseAndNoReadShowsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, bought := s.Sell(books.One("ann", books.Lifetime, 1))
		s.play.SetAnswer(s.token(id), http.StatusNotFound, nil)
		s.do(books.Refund, id)
		s.play.SetAnswer(s.token(id), 0, nil)
		s.tell(bought...)
		wantAnswer(t, s.Submit("ann", s.Proof(id)), http.StatusOK, "")
		apptest.Want(t, "the reason", s.purchase("ann", s.token(id)).Reason, billing.Reason(billing.Refunded))
		s.wantPlans("ann", "")
		s.wantAcknowledged(s.token(id), false)
	})
}

func TestATokenThatIsGoneEndsAndIsNoLongerReadAndANewOneGivesAccess(t *testing.T) {
	s := newShop(t)
	old := s.buy(solo("ann"))
	s.Act(books.Revoke, old)
	s.Pass(100 * day)
	s.wantPlans("ann", "")
	wantAnswer(t, s.Submit("ann", s.Proof(old)), http.StatusGone, "purchase_closed")

	s.calls("")
	s.buy(solo("ann"))
	s.Reconcile(`{}`)
	apptest.Want(t, "reads of the old token", s.calls(s.token(old)), 1)
	s.Pass(10 * day)
	s.Reconcile(`{}`)
	apptest.Want(t, "later reads of it", s.calls(s.token(old)), 0)
	s.wantPlans("ann", "solo")
	s.WantAlerts()
}

func TestRestoringAfterARenewalFindsTheSamePurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id := s.buy(solo("ann"))
		s.Tick(31 * day)
		wantAnswer(t, s.Submit("ann", s.Proof(id)), http.StatusOK, "")
		apptest.Want(t, "purchases", len(s.Subject("ann").Purchases), 1)
		p := s.purchase("ann", s.token(id))
		apptest.Want(t, "its id", p.ProviderID, googleplayfake.PurchaseID(s.token(id)))
		apptest.Want(t, "the period's end", p.PeriodEnd, s.Account.Subscription(id).PeriodEnd)
	})
}

func TestAResubscriberIsFoundEvenIfGoogleDeniesTheOldPurchase(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		id, _ := s.Sell(solo("ann"))
		s.Act(books.Revoke, id)
		s.play.SetAnswer(s.token(id), http.StatusBadRequest, []byte(`{"error":{"errors":[{"reason":"failedPrecondition"}]}}`))
		s.do(books.Reinstate, id)
		s.wantPlans("ann", "solo")
		s.wantAcknowledged(s.token(id), true)
		s.WantAlerts()
	})
}
