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
		// The sale's own event is lost, so the refund makes Paidup read the charge.
		id, _ := s.Sell(books.One("acme", books.Lifetime, 5))
		s.Send(books.Named(s.Act(books.Refund, id), "refund.created"))
		s.Clock.Advance(10 * time.Minute)
		s.Pass(500 * time.Millisecond)
		s.WantSeats("acme", 0)

		s.Send(s.ActNow(books.Action{Verb: books.FailRefund, Purchase: id})...)
		s.Settle()
		s.WantSeats("acme", 5)
		s.WantFinished()
	}, apptest.WithToken)
}
