package paidup_test

import (
	"errors"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestTheLibrarySellsAndChangesASubscription(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	polar := polarfake.New(books.Options{})
	api := httptest.NewServer(polar)
	defer api.Close()
	cfg := apptest.Config(storetest.SQLite(t), polar.Setup().Secret, api.URL)
	connection := cfg.Connections["polar"]
	connection.APIToken = polar.Setup().Token
	cfg.Connections["polar"] = connection
	p, err := paidup.Open(t.Context(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler)))
	check(err)
	defer p.Close()

	request := paidup.CheckoutRequest{Subject: "org_42", Plan: "team", Offer: "monthly", Quantity: new(int64(50))}
	made, err := p.Checkout(t.Context(), request)
	check(err)
	back := paidup.ReturnRequest{Subject: "org_42", CheckoutID: made.ID}
	if _, err := p.Return(t.Context(), back); !errors.Is(err, paidup.ErrNotPaid) {
		t.Errorf("Return before paying = %v", err)
	}
	_, err = polar.Pay(made.ID, books.Buyer{Email: "buyer@example.com"})
	check(err)
	bought, err := p.Return(t.Context(), back)
	check(err)
	changed, err := p.ChangeSubscription(t.Context(), "org_42", paidup.ChangeSubscriptionRequest{Quantity: new(int64(60))})
	check(err)
	if bought.Entitlements.Allows("seats", 51) || !changed.Entitlements.Allows("seats", 60) || changed.Purchase.ID != bought.Purchase.ID {
		t.Errorf("bought %+v, changed to %+v", bought, changed)
	}

	if session, err := p.Portal(t.Context(), paidup.PortalRequest{Subject: "org_42"}); err != nil || session.URL == "" {
		t.Errorf("Portal = %+v, %v", session, err)
	}
	if _, err := p.Checkout(t.Context(), request); paidup.ErrorCode(err) != "already_subscribed" {
		t.Errorf("a second checkout = %v", err)
	}
}

func TestATrialNeedsNoProvider(t *testing.T) {
	cfg := paidup.Config{
		Database: filepath.Join(t.TempDir(), "paidup.db"), Features: map[string]paidup.Feature{"pro": {Type: "switch"}},
		Plans: map[string]paidup.Plan{"team": {Features: map[string]paidup.Value{"pro": paidup.On()}, Trial: &paidup.Trial{Length: time.Hour}}, "solo": {}},
	}
	p := open(t, cfg)
	first, again := must(p.StartTrial(t.Context(), "acme", "team")), must(p.StartTrial(t.Context(), "acme", "team"))
	if first != again || time.Until(first.EndsAt).Round(time.Hour) != time.Hour || !must(p.Entitlements(t.Context(), "acme")).Has("pro") {
		t.Errorf("the trial is %+v, and then %+v", first, again)
	}
	if _, err := p.StartTrial(t.Context(), "acme", "solo"); paidup.ErrorCode(err) != "no_trial" {
		t.Errorf("a plan with no trial: %v", err)
	}
}
