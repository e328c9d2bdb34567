package conformance

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestACorrectedClockAwaitsNoReadWithoutAToken(t *testing.T) {
	apptest.OnBoth(t, lemonsqueezyfake.Account, func(_ *testing.T, s apptest.Shop) {
		s.Pass(365 * day)
		s.Sold("acme", books.Giveaway, 1)
		s.Clock.Advance(-365 * day)
		s.Pass(time.Second)
		s.WantAlerts(alert.UnclassifiedOrder)
	})
}
