package scenario

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAnUnreadableEventIsStoredWhereItsAlertCannotBe(t *testing.T) {
	apptest.OnBoth(t, stripefake.Account, func(t *testing.T, s apptest.Shop) {
		mend := storetest.Break(t, s.Config.Database, "alerts", "true")
		want(t, "outcome", s.Send(books.Event{Body: []byte("<html>")}), "pending")
		mend()
		want(t, "failed events", len(s.Events("failed")), 1)
		s.WantAlerts()
		s.Send(books.Event{Body: []byte("<body>")})
		s.WantAlerts("failing_events")
	})
}
