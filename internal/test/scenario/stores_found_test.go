package scenario

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAForgottenStoreTokenFindsItsPurchasesOnASecondTry(t *testing.T) {
	apptest.OnBoth(t, appstorefake.Account, func(t *testing.T, s apptest.Shop) {
		_, events := s.Sell(books.One("acme", books.Lifetime, 1))
		storetest.Exec(t, s.Config.Database, `DELETE FROM store_tokens`)
		s.Send(events...)
		s.Settle()
		s.WantSeats("acme", 0)

		mend := storetest.Break(t, s.Config.Database, "changes", "1 = 1")
		refused := s.Admin(http.MethodPost, "/v1/subjects/acme/store-token", "")
		apptest.Want(t, "the first try", refused.Status, http.StatusServiceUnavailable)
		mend()
		s.StoreToken("acme")
		s.WantSeats("acme", 1)
	})
}

func TestAPlanThatADeferredChangeEndedDoesNotReturnWhileGoogleRenewsInSilence(t *testing.T) {
	apptest.OnBoth(t, googleplayfake.Account, func(t *testing.T, s apptest.Shop) {
		wantPlans := func(want string) {
			t.Helper()
			apptest.Want(t, "the plans", strings.Join(s.Entitlements("acme").Plans, " "), want)
		}
		id, _ := s.Sold("acme", books.Monthly, 1)
		s.Send(s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: id, Product: books.Solo, Proration: books.NextPeriod})...)
		s.Settle()
		wantPlans("team")
		s.Send(s.Tick(32 * apptest.Day)...)
		s.Settle()
		wantPlans("solo")

		// Both items have now expired, and the subscription still reads as active.
		s.Pass(32 * apptest.Day)
		wantPlans("solo")
	})
}

func TestAResubscriptionHasItsOwnerBeforeTheOldPurchaseIsRead(t *testing.T) {
	apptest.OnBoth(t, googleplayfake.Account, func(t *testing.T, s apptest.Shop) {
		id, _ := s.Sell(books.One("acme", books.Monthly, 1))
		s.Act(books.Revoke, id)
		s.Act(books.Reinstate, id)
		for range 2 {
			apptest.Want(t, "a stranger's restore", s.Submit("stranger", s.Proof(id)).Status, http.StatusForbidden)
			s.WantSeats("acme", 1)
		}
		s.Settle()
		s.WantSeats("acme", 1)
		s.WantSeats("stranger", 0)
	})
}
