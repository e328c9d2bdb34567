package console_test

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAStoresPayloadIsShownDecodedAndWithoutItsTokens(t *testing.T) {
	t.Parallel()
	for _, newAccount := range fakes.Stores {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			apptest.OnBoth(t, newAccount, func(_ *testing.T, s apptest.Shop) {
				s.Sold("ada", books.Solo, 1)
				s.Settle()
				o := signIn(s.World)
				o.get("event?id="+s.Events("")[0].ID).want(http.StatusOK, "notificationType", "com.example", "[masked]").
					lacks(books.LinkSecret).lacks(s.StoreToken("ada")).lacks("eyJ")
				o.subject("ada").want(http.StatusOK, "Gives access", "store token").lacks(books.LinkSecret)
				o.get("catalog").want(http.StatusOK, s.Account.Name).lacks("grace when past due")
				o.subject("ada").press("Erase").shows("about its purchases").lacks("check its spelling")
			})
		})
	}
}
