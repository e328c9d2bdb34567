package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func inMode(mode string) apptest.Option {
	return apptest.Connection(func(c *config.Connection) { c.Mode = mode })
}

func (s movingShop) wantNotMovable(cause string) {
	s.T.Helper()
	a := s.ask(aheadBy(day))
	apptest.Want(s.T, "status", a.Status, http.StatusConflict)
	apptest.WantText(s.T, a.Body, "clock_not_movable", cause)
	stored, err := s.App.DB.Clock(s.T.Context())
	s.Must(err)
	apptest.Want(s.T, "ahead", stored.Ahead, 0)
}

func TestMovedTimeIsRefusedToAllButAnEmulator(t *testing.T) {
	onMoving(t, stripefake.Account, func(_ *testing.T, s movingShop) {
		// With no API token, nothing is ever sent to these.
		for _, url := range []string{"", "https://127.0.0.1:9000", "http://localhost.example"} {
			elsewhere := s.Restart(apptest.Connection(func(c *config.Connection) { c.APIURL = url }))
			movingShop{Shop: elsewhere}.wantNotMovable("http on loopback")
			elsewhere.Stop()
		}
		live := s.Restart(inMode("live"))
		movingShop{Shop: live}.wantNotMovable("is live")
		s.wantNotMovable("has held the live connection")
		live.Stop()
		movingShop{Shop: s.Restart()}.wantNotMovable("has held the live connection")
	})
}

func TestMovedTimeKeepsADatabaseFromGoingLive(t *testing.T) {
	onMoving(t, stripefake.Account, func(t *testing.T, s movingShop) {
		s.move(time.Second)
		for _, opts := range []app.Options{{}, {Publish: true, AcceptAccessLoss: true}} {
			_, err := s.TryReplica(opts, inMode("live"))
			if err == nil {
				t.Fatalf("it opened with %+v", opts)
			}
			apptest.WantText(t, err.Error(), "has moved this database's time on", "use a new database")
		}
	})
}

func TestMovedTimeNeedsASignatureAndASoundNumber(t *testing.T) {
	onMoving(t, stripefake.Account, func(t *testing.T, s movingShop) {
		secret, unverified := s.Account.Setup().Secret, s.Do(s.Request("", http.MethodPost, "/webhooks/stripe", "{}"))
		for _, a := range []apptest.Answer{
			s.Admin(http.MethodPost, "/webhooks/stripe/clock", aheadBy(day)),
			askToMove(s.World, "stripe", "another secret", s.Clock.Now(), aheadBy(day)),
			askToMove(s.World, "stripe", secret, s.Clock.Now().Add(day), aheadBy(day)),
		} {
			want(t, "status", a.Status, http.StatusUnauthorized)
			want(t, "body", a.Body, unverified.Body)
		}
		want(t, "code", askToMove(s.World, "other", secret, s.Clock.Now(), aheadBy(day)).Field("code"), "unknown_connection")
		for _, body := range []string{"", "{}", `{"ahead_ms":"1"}`, `{"ahead_ms":1.5}`, `{"ahead_ms":-1}`, aheadBy(36526 * day), `{"ahead_ms":9223372036854775807}`} {
			a := s.ask(body)
			want(t, "status for "+body, a.Status, http.StatusUnprocessableEntity)
			apptest.WantText(t, a.Field("detail"), "ahead_ms", "100 years")
		}
		want(t, "ahead", s.App.DB.Ahead(), 0)
		s.move(36525 * day)
		s.Sold("acme", books.Monthly, 3)
		s.WantSeats("acme", 3)
	})
}
