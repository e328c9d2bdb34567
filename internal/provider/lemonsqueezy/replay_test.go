package lemonsqueezy_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestAReplayThatIsNowIgnoredTakesBackWhatTheEventSaid(t *testing.T) {
	inStore := func(id string) apptest.Option {
		return apptest.Connection(func(c *config.Connection) { c.StoreID = id })
	}
	onBoth(t, func(t *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		s.Sold("globex", books.Lifetime, 25)
		s.Settle()
		before := s.Clock.Now().Format(time.RFC3339)
		s.Pass(time.Minute)

		replayIn := func(store string) {
			s = s.Restart(inStore(store))
			batch := apptest.Call[inbox.Batch](s.World, http.MethodPost, "/v1/events/replay", "{}")
			apptest.Want(t, "failures", len(batch.Failures), 0)
			s.Settle()
			s.WantFinished()
			s.WantAlerts()
		}
		replayIn("1")
		s.WantSeats("acme", 0)
		s.WantSeats("globex", 0)
		apptest.WantText(t, s.Admin(http.MethodGet, "/v1/subjects/acme/explanation?at="+before, "").Body, `"plans":["team"]`)
		apptest.WantText(t, s.Admin(http.MethodGet, "/v1/subjects/acme/explanation", "").Body, "withdrawn")

		replayIn(s.Account.Setup().StoreID)
		s.WantSeats("acme", 5)
		s.WantSeats("globex", 25)
	}, apptest.WithToken)
}
