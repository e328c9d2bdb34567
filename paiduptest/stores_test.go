package paiduptest_test

import (
	"testing"

	"github.com/paidup-dev/paidup"
)

func TestAPurchaseInAStoreIsSubmittedAndRunsOut(t *testing.T) {
	for _, c := range []paidup.Connection{{Provider: "appstore", BundleID: "org.seller.app"}, {Provider: "googleplay", PackageName: "org.seller.app"}} {
		t.Run(c.Provider, func(t *testing.T) {
			t.Parallel()
			cfg := catalog(t.TempDir())
			c.Mode = "sandbox"
			cfg.Connections["polar"] = c
			s := newShop(t, cfg)
			s.DeliverTo(s.paidup.Handler())
			submit := func(proof paidup.Submission) error {
				proof.Subject = "org"
				_, err := s.paidup.Submit(t.Context(), proof)
				return err
			}
			order, proof, err := s.Buy("team-monthly", must(s.paidup.StoreToken(t.Context(), "org")))
			check(err)
			s.after(submit(proof), true)
			check(s.Cancel(order.SubscriptionID))
			s.after(submit(must(s.Restore(order.SubscriptionID))), true)
			s.after(s.Advance(32*day), false)
			if _, _, err := s.Buy("nothing", ""); err == nil {
				t.Error("a product outside the catalog was sold")
			}
		})
	}
}
