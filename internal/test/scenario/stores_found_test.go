package scenario

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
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
