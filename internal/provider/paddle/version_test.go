package paddle_test

import (
	"net/http"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// Paddle answers a request that names none in the account's default version, and so does the fake.
func TestRequestsNameTheirVersion(t *testing.T) {
	apptest.OnBoth(t, paddlefake.Account, func(t *testing.T, s apptest.Shop) {
		s.Sell(books.One("acme", books.Monthly, 5))
		s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			apptest.Want(t, "the version of "+r.URL.Path, r.Header.Get("Paddle-Version"), "1")
			return false
		})
		s.Reconcile("")
		s.WantSeats("acme", 5)
	}, apptest.WithToken)
}
