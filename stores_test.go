package paidup_test

import (
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestTheLibraryTakesAnAppsPurchase(t *testing.T) {
	for _, newAccount := range fakes.Stores {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			store := newAccount(books.Options{})
			api := httptest.NewServer(store)
			defer api.Close()
			cfg := apptest.ConfigWithoutConnections(storetest.SQLite(t))
			apptest.Connect(&cfg, store.Setup(), api.URL)
			p, err := paidup.Open(t.Context(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler)))
			check(err)
			defer p.Close()

			token, err := p.StoreToken(t.Context(), "user_7")
			check(err)
			id, err := store.Sell(books.Sale{Items: books.Solo.Times(1), StoreToken: token})
			check(err)
			proof, err := store.Proof(id)
			check(err)
			s := paidup.Submission{Subject: "user_8", SignedTransaction: proof.SignedTransaction, PurchaseToken: proof.PurchaseToken, ProductType: proof.ProductType}
			if _, err := p.Submit(t.Context(), s); paidup.ErrorCode(err) != "not_your_purchase" {
				t.Errorf("somebody else's Submit = %v", err)
			}
			s.Subject = "user_7"
			if bought, err := p.Submit(t.Context(), s); err != nil || !bought.Entitlements.Has("pro") || bought.Purchase.Attribution != "store_token" {
				t.Errorf("Submit = %+v, %v", bought, err)
			}

			billing, err := p.Billing(t.Context(), "user_7", paidup.Page{})
			check(err)
			_, err = p.Portal(t.Context(), paidup.PortalRequest{Subject: "user_7"})
			if link := paidup.ManageURL(err); link == "" || link != *billing.Subscriptions[0].ManageURL {
				t.Errorf("Portal = %v, with the link %q", err, link)
			}
		})
	}
}
