package scenario

import (
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// A read of a Stripe charge is dated by Paidup's clock, and an event by Stripe's, in whole seconds.
func TestARefundThatFailsJustAfterItsChargeWasReadRestoresAccess(t *testing.T) {
	apptest.OnBoth(t, stripefake.Account, func(_ *testing.T, s apptest.Shop) {
		for _, tt := range []struct {
			subject, event string
			skew           time.Duration
		}{{"acme", "refund.created", 0}, {"globex", "charge.refunded", 0}, {"initech", "charge.refunded", -30 * time.Hour}} {
			// The sale's own event is lost, so the refund makes Paidup read the charge.
			s.Account.SetSkew(0)
			id, _ := s.Sell(books.One(tt.subject, books.Lifetime, 5))
			s.Send(books.Named(s.Act(books.Refund, id), tt.event))
			s.Clock.Advance(10 * time.Minute)
			s.Pass(500 * time.Millisecond)
			s.WantSeats(tt.subject, 0)

			s.Account.SetSkew(tt.skew)
			s.Send(s.ActNow(books.Action{Verb: books.FailRefund, Purchase: id})...)
			s.Settle()
			s.WantSeats(tt.subject, 5)
			s.WantFinished()
		}
	}, apptest.WithToken)
}
