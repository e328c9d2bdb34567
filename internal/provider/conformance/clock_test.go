package conformance

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/alert"
	"github.com/paidup-dev/paidup/internal/apptest"
	"github.com/paidup-dev/paidup/internal/provider/lemonsqueezy/lemonsqueezyfake"
	pt "github.com/paidup-dev/paidup/internal/provider/providertest"
)

func TestACorrectedClockAwaitsNoReadWithoutAToken(t *testing.T) {
	apptest.OnBoth(t, lemonsqueezyfake.Account, func(_ *testing.T, s apptest.Shop) {
		s.Pass(365 * day)
		s.Sold("acme", pt.Giveaway, 1)
		s.Clock.Advance(-365 * day)
		s.Pass(time.Second)
		s.WantAlerts(alert.UnclassifiedOrder)
	})
}
