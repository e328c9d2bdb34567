package googleplay_test

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// sellingPacks makes the product Lifetime a pack of 500 credits, on top of the 100 that are free.
func sellingPacks(w *apptest.World) {
	apptest.WithCredits(w)
	team, pack := w.Config.Plans["team"].Products["googleplay"], w.Config.Plans["pack"]
	pack.Products = map[string]config.Offers{"googleplay": {"once": team["once"]}}
	delete(team, "once")
	w.Config.Plans["pack"] = pack
}

func (s shop) refundUnits(purchase string, units int64) []books.Event {
	s.T.Helper()
	s.Clock.Advance(day)
	return s.ActNow(books.Action{Verb: books.Refund, Purchase: purchase, Amount: units * books.Lifetime.Amount})
}

func (s shop) wantPacks(want int64) {
	s.T.Helper()
	balance, err := s.App.Usage.Balance(s.T.Context(), store.Limit{Subject: "ann", Feature: "credits"})
	s.Must(err)
	apptest.Want(s.T, "ann's credits", *balance.Remaining, 100+500*want)
}

func (s shop) reconcile(body string) {
	s.T.Helper()
	if run := s.Reconcile(body); run.State != store.Complete {
		s.T.Errorf("the run is not complete: %+v", run)
	}
}

func TestAVoidOfPartOfTheQuantityTakesBackThoseUnitsOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		id := s.buy(books.One("ann", books.Lifetime, 5))
		s.wantPacks(5)
		s.tell(s.refundUnits(id, 2)...)
		s.wantPacks(3)
		s.reconcile(`{}`)
		s.wantPacks(3)

		s.refundUnits(id, 1)
		s.reconcile(`{}`)
		s.wantPacks(2)

		s.tell(s.refundUnits(id, 2)...)
		s.wantPacks(0)
		// The read now has no refundable quantity at all.
		s.Submit("ann", s.Proof(id))
		s.Settle()
		s.reconcile(`{}`)
		s.wantPacks(0)
		s.WantAlerts()
	}, sellingPacks)
}

func TestReconciliationFindsLostVoidsAndReadsWhatIsRunning(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.play.SetPageSize(1)
		refunded, disputed := s.buy(books.One("refunded", books.Lifetime, 1)), s.buy(books.One("disputed", books.Lifetime, 1))
		revoked, repaid, held := s.buy(solo("revoked")), s.buy(solo("repaid")), s.buy(solo("held"))
		pending := s.buy(books.Sale{Subject: "pending", Items: books.Lifetime.Times(1), Delayed: true})
		s.Submit("pending", s.Proof(pending))
		s.do(books.FailRenewal, held)
		s.do(books.Hold, held)
		s.reconcile(`{}`)

		s.Act(books.Refund, refunded)
		s.Act(books.OpenDispute, disputed)
		s.Act(books.LoseDispute, disputed)
		s.Act(books.Revoke, revoked)
		s.Act(books.RefundPayment, repaid)
		s.Act(books.Recover, held)
		s.Act(books.Clear, pending)
		s.Clock.Advance(2 * day)
		s.calls("")
		s.reconcile(`{}`)
		apptest.Want(t, "pages of voids", s.calls("voidedpurchases"), 3)
		for subject, plans := range map[string]string{"refunded": "", "disputed": "", "revoked": "", "repaid": "solo", "held": "solo", "pending": "team"} {
			s.wantPlans(subject, plans)
		}
		s.wantAcknowledged(s.token(pending), true)
		s.WantAlerts(alert.RefundedPayment, alert.MissingWebhooks)
	})
}

func TestAVoidThatCannotBeReadSpoilsNoOther(t *testing.T) {
	s := newShop(t)
	s.Act(books.Refund, s.buy(books.One("ann", books.Lifetime, 1)))
	s.Rewrite("/androidpublisher", `"voidedPurchases":[`, `"voidedPurchases":[{"voidedTimeMillis":"soon"},{},`)
	apptest.Want(t, "problems", s.Reconcile(`{}`).ProblemCount, 2)
	s.wantPlans("ann", "")
}

func TestReconcilingOneSubjectReadsTheirPurchasesAlone(t *testing.T) {
	s := newShop(t)
	s.Act(books.Revoke, s.buy(solo("ann")))
	s.Act(books.Revoke, s.buy(solo("bob")))
	s.reconcile(`{"subject":"ann"}`)
	s.wantPlans("ann", "")
	s.wantPlans("bob", "solo")
}

func TestAListedVoidOfAPartIsMissedOnlyIfNothingToldOfIt(t *testing.T) {
	s := newShop(t, sellingPacks)
	s.reconcile(`{}`)
	id := s.buy(books.One("ann", books.Lifetime, 5))
	s.tell(s.refundUnits(id, 2)...)
	s.Pass(day)
	apptest.Want(t, "missed", s.Reconcile(`{}`).Missed, 0)
	s.refundUnits(id, 1)
	s.Pass(day)
	apptest.Want(t, "missed once a notification is lost", s.Reconcile(`{}`).Missed, 1)
}

func TestAVoidOfATestersPaymentNeedsNobody(t *testing.T) {
	s := newLiveShop(t, "reviewer")
	s.do(books.RefundPayment, s.buy(solo("reviewer")))
	s.WantAlerts()
}

func TestASubscriptionThatCannotBeReadKeepsNoOtherFromBeingRead(t *testing.T) {
	s := newShop(t)
	broken, revoked := s.buy(solo("ann")), s.buy(solo("bob"))
	s.Act(books.Revoke, revoked)
	s.play.SetAnswer(s.token(broken), http.StatusInternalServerError, nil)
	apptest.Want(t, "problems", s.Reconcile(`{}`).ProblemCount, 1)
	s.wantPlans("ann", "solo")
	s.wantPlans("bob", "")
}
