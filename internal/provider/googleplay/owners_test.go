package googleplay_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestASubmissionGivesAccessAtOnceAndToOneSubject(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		for subject, sale := range map[string]books.Sale{"with-token": solo("with-token"), "without": solo(""), "once": books.One("", books.Giveaway, 1)} {
			id, _ := s.Sell(sale)
			if sale.Subject != "" {
				wantAnswer(t, s.Submit("eve", s.Proof(id)), http.StatusForbidden, "not_your_purchase")
			}
			for range 2 {
				wantAnswer(t, s.Submit(subject, s.Proof(id)), http.StatusOK, "")
				s.wantPlans(subject, "solo")
				wantAnswer(t, s.Submit("eve", s.Proof(id)), http.StatusForbidden, "not_your_purchase")
			}
			s.Pass(0)
			s.wantAcknowledged(s.token(id), true)
		}
		s.wantPlans("eve", "")
		s.WantAlerts()
	})
}

func TestASubmissionThatProvesNothingIsRefusedAndStoresNothing(t *testing.T) {
	s := newShop(t)
	id, _ := s.Sell(solo("ann"))
	token := s.token(id)
	for _, tt := range []struct {
		proof books.Proof
		code  string
	}{
		{books.Proof{PurchaseToken: "unknown", ProductType: "subscription"}, "unknown_purchase"},
		{books.Proof{PurchaseToken: token, ProductType: "one_time"}, "unknown_purchase"},
		{books.Proof{PurchaseToken: "x/../" + token, ProductType: "subscription"}, "unknown_purchase"},
		{books.Proof{PurchaseToken: token + "?x", ProductType: "subscription"}, "unknown_purchase"},
		{books.Proof{PurchaseToken: token}, "invalid_proof"},
		{books.Proof{PurchaseToken: token, ProductType: "subs"}, "invalid_proof"},
		{books.Proof{PurchaseToken: "..", ProductType: "subscription"}, "invalid_proof"},
		{books.Proof{PurchaseToken: strings.Repeat("a", 5000), ProductType: "subscription"}, "invalid_proof"},
		{books.Proof{SignedTransaction: "a.b.c"}, "invalid_proof"},
	} {
		apptest.Want(t, "the code", s.Submit("ann", tt.proof).Field("code"), tt.code)
	}
	s.refuse("/tokens/", http.StatusInternalServerError, "backendError")
	wantAnswer(t, s.Submit("ann", s.Proof(id)), http.StatusBadGateway, "provider_error")
	s.refuse("/tokens/", http.StatusForbidden, "rateLimitExceeded")
	apptest.Want(t, "the code", s.Submit("ann", s.Proof(id)).Field("code"), "provider_busy")
	apptest.Want(t, "purchases", len(s.Subject("ann").Purchases), 0)
}

func TestAPendingPurchaseGivesNothingAndIsNotAcknowledgedUntilItIsPaid(t *testing.T) {
	s := newShop(t)
	sale := books.Sale{Items: books.Lifetime.Times(1), Delayed: true}
	paid, bounced := s.buy(sale), s.buy(sale)
	wantAnswer(t, s.Submit("ann", s.Proof(paid)), http.StatusAccepted, "")
	wantAnswer(t, s.Submit("bob", s.Proof(bounced)), http.StatusAccepted, "")
	s.Pass(5 * day)
	s.wantPlans("ann", "")
	apptest.Want(t, "acknowledgements", s.calls(":acknowledge"), 0)
	s.WantAlerts()

	s.do(books.Clear, paid)
	s.do(books.Bounce, bounced)
	s.wantPlans("ann", "team")
	s.wantPlans("bob", "")
	apptest.Want(t, "acknowledgements", s.calls(":acknowledge"), 1)
	wantAnswer(t, s.Submit("bob", s.Proof(bounced)), http.StatusGone, "purchase_closed")
}

func TestASubmissionThatItsNotificationOvertakesStillGivesAccess(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, events := s.Sell(solo(""))
		notify := sync.OnceFunc(func() { s.Send(events...) })
		s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "/tokens/") {
				notify()
			}
			return false
		})
		wantAnswer(t, s.Submit("ann", s.Proof(id)), http.StatusOK, "")
		s.wantPlans("ann", "solo")
	})
}

func TestOfTwoWhoSubmitAtOnceOneGetsThePurchase(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, events := s.Sell(solo(""))
		var ann, bob apptest.Answer
		var all sync.WaitGroup
		all.Go(func() { ann = s.Submit("ann", s.Proof(id)) })
		all.Go(func() { bob = s.Submit("bob", s.Proof(id)) })
		all.Go(func() { s.Send(events...) })
		all.Wait()
		s.Settle()
		apptest.Want(t, "the statuses' sum", ann.Status+bob.Status, http.StatusOK+http.StatusForbidden)
		apptest.Want(t, "ann's access", s.Entitlements("ann").Has("pro"), ann.Status == http.StatusOK)
		apptest.Want(t, "bob's access", s.Entitlements("bob").Has("pro"), bob.Status == http.StatusOK)
		s.WantFinished()
		s.WantAlerts()
	})
}

func TestAnUnknownStoreTokenFindsItsOwnerWhenTheyNextAskForIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		s := open(t, newDatabase(t))
		id, events := s.Sell(solo("ann"))
		// A backup from before the sale has no row for the token.
		storetest.Exec(t, s.Config.Database, "DELETE FROM store_tokens")
		s.tell(events...)
		s.WantAlerts(alert.NoSubject, alert.Unacknowledged)
		s.wantAcknowledged(s.token(id), false)

		s.StoreToken("ann")
		s.wantPlans("ann", "solo")
		s.Pass(0)
		s.wantAcknowledged(s.token(id), true)
		s.WantAlerts()
	})
}

func TestANewTokenWithNoStoreTokenInheritsItsOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id := s.buy(solo(""))
		s.tell(s.changePlan(id, books.Yearly, books.BillNow)...)
		s.tell(s.changePlan(id, books.Monthly, books.BillNow)...)
		wantAnswer(t, s.Submit("ann", books.Proof{PurchaseToken: s.play.Tokens(id)[0], ProductType: "subscription"}), http.StatusOK, "")
		s.Pass(time.Second)
		s.wantPlans("ann", "team")
		apptest.Want(t, "the evidence", s.purchase("ann", s.token(id)).Attribution, billing.ByPredecessor)
		wantAnswer(t, s.Submit("eve", s.Proof(id)), http.StatusForbidden, "not_your_purchase")
		s.wantAcknowledged(s.token(id), true)
		s.WantAlerts()
	})
}

func TestAResubscriptionStaysWithWhomAnOperatorGaveTheOldPurchase(t *testing.T) {
	s := newShop(t)
	id := s.buy(solo("old-account"))
	s.Assign(s.purchase("old-account", s.token(id)).ID, "new-account")
	s.do(books.Revoke, id)
	s.do(books.Reinstate, id)
	s.wantPlans("new-account", "solo")
	s.wantPlans("old-account", "")
}

func TestOnALiveConnectionATestPurchaseCountsOnlyForTestSubjects(t *testing.T) {
	s := newLiveShop(t, "reviewer")
	reviewed, tried := s.buy(solo("reviewer")), s.buy(books.One("tester", books.Lifetime, 1))
	s.wantPlans("reviewer", "solo")
	s.wantAcknowledged(s.token(reviewed), true)
	s.wantPlans("tester", "")
	apptest.Want(t, "the reason", s.purchase("tester", s.token(tried)).Reason, billing.TestOnly)

	s.play.SetReal(true)
	paid := s.buy(solo("ann"))
	s.wantPlans("ann", "solo")
	apptest.Want(t, "marked as a test", s.purchase("ann", s.token(paid)).Test, false)
	s.WantAlerts()
}

func TestASandboxConnectionLeavesARealPurchaseAlone(t *testing.T) {
	s := newShop(t)
	s.play.SetReal(true)
	for _, product := range []books.Product{books.Solo, books.Lifetime} {
		id := s.buy(books.One("ann", product, 1))
		wantAnswer(t, s.Submit("ann", s.Proof(id)), http.StatusConflict, "other_mode")
		s.wantAcknowledged(s.token(id), false)
	}
	s.do(books.RefundPayment, s.buy(solo("ann")))
	s.wantPlans("ann", "")
	s.WantFinished()
	s.WantAlerts()
	s.calls("")
	s.Pass(day)
	apptest.Want(t, "later reads", s.calls("/tokens/"), 0)
}

func TestATestPurchaseThatDoesNotCountIsNoSubscriptionToManage(t *testing.T) {
	s := newLiveShop(t, "reviewer")
	s.do(books.FailRenewal, s.buy(solo("ann")))
	// On the web, it would stand in the way of a checkout, and beside a real one, of a change.
	wantAnswer(t, s.Admin(http.MethodPatch, "/v1/subjects/ann/subscription", `{"cancel_at_period_end":true}`), http.StatusNotFound, "no_subscription")
	wantAnswer(t, s.Admin(http.MethodPost, "/v1/portal-sessions", `{"subject":"ann"}`), http.StatusNotFound, "no_customer")
}
