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
		for subject, skew := range map[string]time.Duration{"acme": 0, "globex": -30 * time.Hour} {
			// The sale's own event is lost, so the refund makes Paidup read the charge.
			s.Account.SetSkew(0)
			id, _ := s.Sell(books.One(subject, books.Lifetime, 5))
			s.Send(books.Named(s.Act(books.Refund, id), "charge.refunded"))
			s.Clock.Advance(10 * time.Minute)
			s.Pass(500 * time.Millisecond)
			s.WantSeats(subject, 0)

			s.Account.SetSkew(skew)
			s.Send(s.ActNow(books.Action{Verb: books.FailRefund, Purchase: id})...)
			s.Settle()
			s.WantSeats(subject, 5)
			s.WantFinished()
		}
	}, apptest.WithToken)
}
