package console_test

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func TestEveryPageSaysThatTimeWasMovedAndNobodyIsSignedOut(t *testing.T) {
	apptest.OnBoth(t, stripefake.Account, func(t *testing.T, s apptest.Shop) {
		o := signIn(s.World)
		o.get("alerts").shows("Alerts").lacks("moved time")
		for _, move := range []struct {
			ahead time.Duration
			shown string
		}{{time.Hour, "1 hour."}, {32 * apptest.Day, "32 days."}} {
			_, err := s.App.Clock.Move(t.Context(), s.Account.Name, move.ahead.Milliseconds())
			s.Must(err)
			signIn(s.World)
			o.get("alerts").shows("The emulator has moved time on by " + move.shown)
			o.subject("acme").shows(move.shown)
		}
		s.Pass(8 * apptest.Day)
		o.wantSignedOut()
	})
}
