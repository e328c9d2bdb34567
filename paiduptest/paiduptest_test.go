package paiduptest_test

import (
	"log/slog"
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
	t      *testing.T
	paidup *paidup.Paidup
}

func newShop(t *testing.T) shop {
	polar, cfg, err := paiduptest.Start(catalog(t.TempDir()), "polar")
	check(err)
	p := must(paidup.Open(t.Context(), cfg, paidup.WithLogger(slog.New(slog.DiscardHandler))))
	t.Cleanup(func() { check(polar.Close()); check(p.Close()) })
	return shop{polar, t, p}
}

func (s shop) buy(plan string) paiduptest.Order {
	return must(s.Pay(must(s.paidup.Checkout(s.t.Context(), paidup.CheckoutRequest{Subject: "org", Plan: plan})).ID))
}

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
			s := newShop(t)
			s.DeliverTo(s.paidup.Handler())
			s.after(s.SetWebhooks(mode), false)
			id := s.buy("team").SubscriptionID
			s.after(s.Advance(70*day), true)
			// Paidup's own grace of seven days ends by its clock, which nothing moves.
			s.after(s.FailPayment(id), true)
			s.after(s.Advance(6*day), true)
			s.after(s.Advance(2*day), false)
			s.after(s.Recover(id), true)
			s.after(s.Dispute(must(s.Renew(id)).ID, paiduptest.Lost), false)
			s.after(s.Revoke(s.buy("team").SubscriptionID), false)
			once := s.buy("lifetime")
			s.after(nil, true)
			s.after(s.Refund(once.ID), false)
		})
	}
}

func TestWebhooksWaitForTheHandlerOrWhileHeld(t *testing.T) {
	s := newShop(t)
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
