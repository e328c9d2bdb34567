package googleplay_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEachStepOfASubscriptionsLifeGivesOrDeniesAccess(t *testing.T) {
	s := newShop(t)
	id := s.buy(books.Sale{Subject: "ann", Items: books.Solo.Times(1), Trial: 7 * day})
	apptest.Want(t, "the status", s.purchase("ann", s.token(id)).Status, billing.Trialing)
	for _, step := range []struct {
		verb   books.Verb
		status billing.Status
		access bool
	}{
		{books.Renew, billing.Active, true}, {books.Cancel, billing.Active, true}, {books.Uncancel, billing.Active, true},
		{books.FailRenewal, billing.PastDue, true}, {books.Recover, billing.Active, true},
		{books.FailRenewal, billing.PastDue, true}, {books.Hold, billing.PastDue, false}, {books.Recover, billing.Active, true},
		{books.FailRenewal, billing.PastDue, true}, {books.Hold, billing.PastDue, false}, {books.Cancel, billing.Active, false},
		{books.GiveUp, billing.Ended, false},
	} {
		s.do(step.verb, id)
		if p := s.purchase("ann", s.token(id)); p.Status != step.status || s.Entitlements("ann").Has("pro") != step.access {
			t.Errorf("after %q: %+v, want %s with access = %t", step.verb, p, step.status, step.access)
		}
	}
	s.WantFinished()
	s.WantAlerts()
}

func TestAPauseBeginsWithTheNextPeriod(t *testing.T) {
	s := newShop(t)
	id := s.buy(solo("ann"))
	s.do(books.PauseLater, id)
	s.wantPlans("ann", "solo")
	s.tell(s.Tick(31 * day)...)
	apptest.Want(t, "the status", s.purchase("ann", s.token(id)).Status, billing.Paused)
	s.wantPlans("ann", "")
	s.do(books.Resume, id)
	s.wantPlans("ann", "solo")
}

func TestGooglesGraceCountsWhateverPastDueGraceSays(t *testing.T) {
	for name, grace := range map[string]time.Duration{"shorter": time.Hour, "longer": 30 * day} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = &grace }))
			s.do(books.FailRenewal, s.buy(solo("ann")))
			s.tell(s.Tick(6 * day)...)
			s.wantPlans("ann", "solo")
			// The notification of the hold is lost.
			s.Tick(day)
			s.Settle()
			s.wantPlans("ann", "")
		})
	}
}

func TestSilenceAtTheExpiryCausesReadsAndNoCutOff(t *testing.T) {
	s := newShop(t, apptest.Connection(func(c *config.Connection) { c.LapseAfter = new(time.Hour) }))
	id := s.buy(solo("ann"))
	s.Pass(30 * day)
	for range 4 {
		s.calls("")
		s.Pass(12 * time.Hour)
		apptest.Want(t, "reads", s.calls("/tokens/"), 1)
		s.wantPlans("ann", "solo")
	}
	s.Act(books.Revoke, id)
	s.Pass(6 * time.Hour)
	s.wantPlans("ann", "")
}

func TestAPrepaidPlanEndsByTheClockAndATopUpExtendsIt(t *testing.T) {
	s := newShop(t)
	id := s.buy(books.Sale{Subject: "ann", Items: books.Solo.Times(1), Prepaid: true})
	s.do(books.TopUp, id)
	s.wantAcknowledged(s.token(id), true)
	s.WantAlerts()
	// It goes on reading as active.
	s.Pass(s.Account.Subscription(id).PeriodEnd.Sub(s.Clock.Now()) - time.Second)
	s.wantPlans("ann", "solo")
	s.Pass(time.Second)
	s.wantPlans("ann", "")
	apptest.WantText(t, s.Admin(http.MethodGet, "/v1/subjects/ann/explanation", "").Body, "It did not renew, and its access ended on")
}

func TestADeferredChangeKeepsTheOldPlanUntilTheRenewal(t *testing.T) {
	s := newShop(t)
	id := s.buy(books.One("ann", books.Monthly, 1))
	s.tell(s.changePlan(id, books.Solo, books.NextPeriod)...)
	s.wantAcknowledged(s.token(id), true)
	s.wantPlans("ann", "team")
	// Google is late with the renewal, and then does not tell of it.
	s.Pass(30 * day)
	s.wantPlans("ann", "team")
	s.Tick(0)
	s.Pass(time.Hour)
	s.wantPlans("ann", "solo")
	s.WantAlerts()
}

func TestAChangeThatIsNeverPaidForEndsNothing(t *testing.T) {
	s := newShop(t)
	link := `"linkedPurchaseToken":"` + s.token(s.buy(solo("ann"))) + `",`
	for _, state := range []string{"PENDING", "PENDING_PURCHASE_CANCELED", "EXPIRED", "OF_A_LATER_DAY"} {
		s.answer("next-"+state, state, link+`"lineItems":[{"productId":"team_monthly"}]`)
		s.wantPlans("ann", "solo")
		s.wantAcknowledged("next-"+state, false)
	}
	s.answer("next-PENDING", "ACTIVE", link+`"startTime":`+s.from(0)+`,"lineItems":[{"productId":"team_monthly","expiryTime":`+s.from(30*day)+`}]`)
	s.wantPlans("ann", "team")
	s.wantAcknowledged("next-PENDING", true)
}

func TestAnOfferMayNameABasePlanAndThatComesFirst(t *testing.T) {
	s := newShop(t, func(w *apptest.World) {
		w.Config.Plans["solo"].Products["googleplay"] = config.Offers{"monthly": {"pro"}}
		w.Config.Plans["team"].Products["googleplay"] = config.Offers{"yearly": {"pro:annual"}}
	})
	for basePlan, plan := range map[string]string{"annual": "team", "other": "solo"} {
		s.answer("token-"+basePlan, "ACTIVE", `"externalAccountIdentifiers":{"obfuscatedExternalAccountId":"`+s.StoreToken(basePlan)+`"},
			"lineItems":[{"productId":"pro","offerDetails":{"basePlanId":"`+basePlan+`"},"expiryTime":`+s.from(day)+`}]`)
		s.wantPlans(basePlan, plan)
	}
}

func TestEachItemOfACancelledSubscriptionEndsAtItsOwnExpiry(t *testing.T) {
	s := newShop(t)
	s.answer("two-items", "CANCELED", `"externalAccountIdentifiers":{"obfuscatedExternalAccountId":"`+s.StoreToken("ann")+`"},
		"lineItems":[{"productId":"team_monthly","expiryTime":`+s.from(day)+`},{"productId":"solo_monthly","expiryTime":`+s.from(3*day)+`}]`)
	s.wantPlans("ann", "solo team")
	s.Pass(2 * day)
	s.wantPlans("ann", "solo")
	s.Pass(day)
	s.wantPlans("ann", "")
}

func TestAVoidedPaymentRaisesAnAlertAndASettledReadDecides(t *testing.T) {
	s := newShop(t)
	id := s.buy(solo("ann"))
	s.do(books.RefundPayment, id)
	s.wantPlans("ann", "solo")
	s.WantAlerts(alert.RefundedPayment)

	// Only the void is delivered, and the API shows the revocation late.
	s.do(books.Renew, id)
	s.Account.SetLag(30 * time.Second)
	void := s.Act(books.RefundPayment, id)
	s.Act(books.Revoke, id)
	s.tell(void...)
	s.wantPlans("ann", "")
	s.WantAlerts()
}

func TestTheAlertOfAVoidWaitsForItsSubscriptionAndEndsWhenThatIsReplaced(t *testing.T) {
	s := newShop(t)
	id, _ := s.Sell(solo("ann"))
	s.do(books.RefundPayment, id)
	s.WantAlerts(alert.RefundedPayment)
	s.tell(s.changePlan(id, books.Monthly, books.BillNow)...)
	s.WantAlerts()
}

func TestAKnownPurchaseThatGoogleDeniesKeepsItsAccessAndRaisesAnAlert(t *testing.T) {
	s := newShop(t)
	token := s.token(s.buy(solo("ann")))
	s.Pass(day)
	s.play.SetAnswer(token, http.StatusNotFound, nil)
	s.tell(s.mention(13, token))
	s.wantPlans("ann", "solo")
	s.WantAlerts(alert.PurchaseMissing, alert.FailingEvents)
	s.play.SetAnswer(token, 0, nil)
	s.Pass(time.Hour)
	s.WantAlerts()
}
