package paiduptest_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/paiduptest"
)

const day = 24 * time.Hour

// A shop is Paidup on an emulator, with one subject.
type shop struct {
	*paiduptest.Emulator
	t        *testing.T
	paidup   *paidup.Paidup
	provider string
}

// eachProvider runs a test on the example's catalog, sold through each.
func eachProvider(t *testing.T, test func(*testing.T, shop)) {
	for _, provider := range []string{"polar", "stripe", "paddle"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			cfg := catalog(t.TempDir())
			c := cfg.Connections["polar"]
			c.Provider = provider
			cfg.Connections["polar"] = c
			test(t, newShop(t, cfg))
		})
	}
}

func newShop(t *testing.T, cfg paidup.Config) shop {
	account, cfg, err := paiduptest.Start(cfg, "polar")
	check(err)
	p := must(paidup.Open(t.Context(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler))))
	t.Cleanup(func() { check(account.Close()); check(p.Close()) })
	return shop{account, t, p, cfg.Connections["polar"].Provider}
}

func (s shop) checkout(plan string) string {
	return must(s.paidup.Checkout(s.t.Context(), paidup.CheckoutRequest{Subject: "org", Plan: plan, SuccessURL: "http://localhost/"})).ID
}

func (s shop) buy(plan string) paiduptest.Order { return must(s.Pay(s.checkout(plan))) }

// after checks access once a control has returned.
func (s shop) after(err error, want bool) {
	s.t.Helper()
	check(err)
	if got := must(s.paidup.Entitlements(s.t.Context(), "org")).Has("seats"); got != want {
		s.t.Fatalf("access is %t, want %t", got, want)
	}
}

func TestAccessFollowsTheControlsHoweverWebhooksArrive(t *testing.T) {
	for _, mode := range []paiduptest.WebhookMode{paiduptest.On, paiduptest.Repeated, paiduptest.Shuffled} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			eachProvider(t, func(_ *testing.T, s shop) {
				s.DeliverTo(s.paidup.Handler())
				s.after(s.SetWebhooks(mode), false)
				id := s.buy("team").SubscriptionID
				// The catalog gives seven days of grace.
				s.after(s.FailPayment(id), true)
				s.after(s.Advance(6*day), true)
				s.after(s.Advance(2*day), false)
				s.after(s.Recover(id), true)
				s.after(s.Cancel(id), true)
				s.after(s.Uncancel(id), true)
				s.after(s.Advance(70*day), true)
				s.after(s.Dispute(must(s.Renew(id)).ID, paiduptest.Lost), s.provider != "polar")
				if s.provider == "polar" {
					id = s.buy("team").SubscriptionID
				}
				s.after(s.Revoke(id), false)
			})
		})
	}
}

func TestAOneTimePurchaseLastsUntilItsMoneyGoesBack(t *testing.T) {
	eachProvider(t, func(_ *testing.T, s shop) {
		s.DeliverTo(s.paidup.Handler())
		id := s.checkout("lifetime")
		once := must(s.Pay(id))
		// Stripe's event does not say what was bought, and nothing runs in the background here.
		must(s.paidup.Return(s.t.Context(), paidup.ReturnRequest{Subject: "org", CheckoutID: id}))
		s.after(s.Advance(400*day), true)
		s.after(s.RefundPart(once.ID, 100), true)
		s.after(s.Dispute(once.ID, paiduptest.Won), true)
		// Polar has no webhook for a dispute.
		if s.provider == "polar" {
			s.after(s.Refund(once.ID), false)
		} else {
			s.after(s.Dispute(once.ID, paiduptest.Lost), false)
		}
	})
}

func TestPacksAddUpAndARefundTakesWhatIsLeftOfOne(t *testing.T) {
	eachProvider(t, func(t *testing.T, s shop) {
		s.DeliverTo(s.paidup.Handler())
		buyPack := func() paiduptest.Order {
			id := s.checkout("pack")
			order := must(s.Pay(id))
			must(s.paidup.Return(t.Context(), paidup.ReturnRequest{Subject: "org", CheckoutID: id}))
			return order
		}
		first := buyPack()
		must(s.paidup.Spend(t.Context(), "org", paidup.SpendRequest{IdempotencyKey: "job", Feature: "credits", Amount: 100}))
		buyPack()
		before := must(s.paidup.Balance(t.Context(), "org", "credits"))
		check(s.Refund(first.ID))
		after := must(s.paidup.Balance(t.Context(), "org", "credits"))
		if *before.Remaining != 900 || *after.Remaining != 500 || after.Packs[0].Plan != "pack" {
			t.Errorf("%d remained before the refund, and %d after it in %+v; want 900 and 500", *before.Remaining, *after.Remaining, after.Packs)
		}
	})
}

func TestATrialConvertsOrEnds(t *testing.T) {
	eachProvider(t, func(t *testing.T, s shop) {
		s.DeliverTo(s.paidup.Handler())
		s.after(s.Cancel(must(s.PayWithTrial(s.checkout("team"), 14*day)).SubscriptionID), true)
		s.after(s.Advance(13*day), true)
		s.after(s.Advance(day), false)
		must(s.PayWithTrial(s.checkout("team"), 14*day))
		s.after(s.Advance(20*day), true)
		if _, err := s.PayWithTrial(s.checkout("lifetime"), day); err == nil {
			t.Error("a one-time purchase had a trial")
		}
	})
}

func TestAGrantEndsWithMovedTime(t *testing.T) {
	const key = "an-admin-key-0123456789-0123456789"
	cfg := catalog(t.TempDir())
	cfg.Keys = map[string]paidup.Key{"admin": {Secret: key, Scope: "admin"}}
	s := newShop(t, cfg)
	grant := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/grants",
		strings.NewReader(`{"subject":"org","plan":"lifetime","reason":"a pilot","until":"`+time.Now().Add(10*day).Format(time.RFC3339)+`"}`))
	grant.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
	s.paidup.Handler().ServeHTTP(httptest.NewRecorder(), grant)
	// Paidup hears of a move as soon as it can be reached.
	check(s.Advance(9 * day))
	s.DeliverTo(s.paidup.Handler())
	s.after(nil, true)
	s.after(s.SetWebhooks(paiduptest.Dropped), true)
	s.after(s.Advance(2*day), false)
}

func TestALivePaidupKeepsItsTime(t *testing.T) {
	account, cfg, err := paiduptest.Start(catalog(t.TempDir()), "polar")
	check(err)
	defer account.Close()
	c := cfg.Connections["polar"]
	c.Mode = "live"
	cfg.Connections = map[string]paidup.Connection{"polar": c}
	live := must(paidup.Open(t.Context(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler))))
	defer live.Close()
	account.DeliverTo(live.Handler())
	if err := account.Advance(day); err == nil || !strings.Contains(err.Error(), `connection "polar" is live`) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestWebhooksWaitForTheHandlerOrWhileHeld(t *testing.T) {
	s := newShop(t, catalog(t.TempDir()))
	id := s.buy("team").SubscriptionID
	s.after(nil, false)
	s.DeliverTo(s.paidup.Handler())
	s.after(s.SetWebhooks(paiduptest.Held), true)
	s.after(s.Revoke(id), true)
	s.after(s.SetWebhooks(paiduptest.On), false)
	s.after(s.SetWebhooks(paiduptest.Dropped), false)
	s.buy("lifetime")
	s.after(s.SetWebhooks(paiduptest.On), false)
	if _, err := s.Pay("unknown"); err == nil {
		t.Error("an unknown checkout was paid")
	}
}

func TestStartRefusesLiveModeAndLeavesTheCallersConfigAlone(t *testing.T) {
	cfg := catalog(t.TempDir())
	cfg.Connections["polar"] = paidup.Connection{Provider: "polar", Mode: "live"}
	for connection, want := range map[string]string{"polar": "sandbox", "other": `no connection "other"`} {
		if _, _, err := paiduptest.Start(cfg, connection); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", connection, err)
		}
	}
	if got := cfg.Connections["polar"].APIURL; got != "" {
		t.Errorf("the caller's APIURL became %q", got)
	}
}
