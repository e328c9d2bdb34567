package googleplayfake_test

import (
	"net/http/httptest"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/test/sdktest"
)

func TestGooglesOwnLibraryCallsTheFakeAndAnotherVerifiesItsPushTokens(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewServer(w)
	defer server.Close()
	subscription, pack := w.sell(books.One("acme", books.Solo, 1)), w.sell(books.One("acme", books.Lifetime, 4))
	w.do(books.Action{Verb: books.RefundPayment, Purchase: subscription})
	w.do(books.Action{Verb: books.RefundHalf, Purchase: pack})
	w.do(books.Action{Verb: books.Refund, Purchase: pack})
	in := struct {
		googleplayfake.App
		URL, KeysURL, AccessToken, Subscription, Pack, Authorization, Forged string
		Now                                                                  int64
	}{
		w.App, server.URL, server.URL + googleplayfake.KeysPath, w.Setup().Token, w.Tokens(subscription)[0], w.Tokens(pack)[0],
		w.Request(t.Context(), server.URL, w.Take()[0]).Header.Get("Authorization"),
		w.Mint(func(t *googleplayfake.PushToken) { t.Forged = true }), w.now.UnixMilli(),
	}
	sdktest.Run(t, "googleplay.js", in)
	if !w.Acknowledged(in.Subscription) || !w.Acknowledged(in.Pack) {
		t.Error("the library's acknowledgements did not arrive")
	}
}
