package appstore_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAppleDecidesHowLongAFailedRenewalKeepsAccess(t *testing.T) {
	for _, own := range []time.Duration{0, 60 * day} {
		t.Run(fmt.Sprint("past_due_grace ", own), func(t *testing.T) {
			onBoth(t, func(t *testing.T, s shop) {
				id, _ := s.Sold("acme", books.Solo, 1)
				s.Act(books.Decline, id)
				s.Send(s.Tick(month)...)
				ends := s.wantSettled("acme", billing.PastDue, true).EndsAt
				apptest.Want(t, "the end of grace", ends, s.Account.Subscription(id).GraceUntil)
				expired := s.Tick(ends.Sub(s.Clock.Now()))
				apptest.Want(t, "reason", s.wantOnly("acme", billing.PastDue, false).Reason, billing.ServedOut)
				s.Send(expired...)
				s.wantSettled("acme", billing.PastDue, false)
				s.Send(s.Act(books.Recover, id)...)
				s.wantSettled("acme", billing.Active, true)
				s.WantFinished()
			}, apptest.Connection(func(c *config.Connection) { c.PastDueGrace = &own }))
		})
	}
}

func TestBillingRetryWithNoGracePeriodGivesNoAccess(t *testing.T) {
	s := onSQLite(t)
	s.apiDown()
	id, _ := s.Sold("acme", books.Solo, 1)
	s.Act(books.Decline, id)
	s.Tick(month)
	s.Send(s.tell(id, "DID_FAIL_TO_RENEW", func(n *appstorefake.Notification) {
		n.Data.Status, n.Renewal.GracePeriodExpiresDate = appstorefake.BillingRetry, 0
	}))
	s.wantOnly("acme", billing.PastDue, false)
}

func TestSilenceAtExpiryCausesAReadAndNeverACutOff(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.Sold("renews", books.Solo, 1)
		leaves, _ := s.Sold("leaves", books.Solo, 1)
		s.Settle()
		s.Act(books.Cancel, leaves)
		s.apiDown()
		s.Tick(month + 10*day)
		s.wantSettled("renews", billing.Active, true)
		s.wantOnly("leaves", billing.Active, true)
		s.Account.API.Heal()
		s.Pass(time.Hour)
		apptest.Want(t, "in a new period", s.wantOnly("renews", billing.Active, true).PeriodEnd.After(s.Clock.Now()), true)
		s.wantOnly("leaves", billing.Ended, false)
	}, apptest.Connection(func(c *config.Connection) { c.LapseAfter = new(day) }))
}

func TestACancellationEndsAccessByTheClockUnlessItIsUndone(t *testing.T) {
	s := onSQLite(t)
	s.apiDown()
	leaves, _ := s.Sold("leaves", books.Solo, 1)
	stays, _ := s.Sold("stays", books.Solo, 1)
	s.Send(s.Act(books.Cancel, leaves)...)
	s.Send(s.tell(leaves, "PRICE_INCREASE", func(n *appstorefake.Notification) { n.Renewal = nil }))
	cancelled := s.Act(books.Cancel, stays)
	s.Send(s.Act(books.Uncancel, stays)...)
	s.Send(cancelled...)
	s.wantPro("leaves", true)
	s.Pass(month)
	apptest.Want(t, "reason", s.wantOnly("leaves", billing.Active, false).Reason, billing.Canceled)
	s.wantPro("stays", true)
}

func TestAnUpgradeCountsAtOnceAndADowngradeAtTheRenewal(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sold("acme", books.Solo, 1)
	change := func(to books.Product, when books.Proration) {
		s.Clock.Advance(day)
		s.Send(s.ActNow(books.Action{Verb: books.ChangePlan, Purchase: id, Product: to, Proration: when})...)
	}
	plan := func() string { return s.wantSettled("acme", billing.Active, true).Items[0].Plan }
	change(books.Monthly, books.BillNow)
	apptest.Want(t, "after the upgrade", plan(), "team")
	change(books.Solo, books.NextPeriod)
	apptest.Want(t, "after the downgrade", plan(), "team")
	s.Send(s.Tick(month + day)...)
	apptest.Want(t, "after the renewal", plan(), "solo")
}

func TestARefundOfAnOlderPaymentLeavesAccessAndTellsTheSeller(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, _ := s.Sold("acme", books.Solo, 1)
		s.Send(s.Tick(month)...)
		s.Send(s.Act(books.Refund, id)...)
		apptest.Want(t, "period's end", s.wantSettled("acme", billing.Active, true).PeriodEnd, s.Account.Subscription(id).PeriodEnd)
		s.WantAlerts(alert.RefundedPayment)
		// The first payment has the subscription's id.
		s.Assign(id, "acme")
		s.Send(s.Act(books.FailRefund, id)...)
		s.wantSettled("acme", billing.Active, true)
		s.WantAlerts()
		s.WantFinished()
	})
}

func TestARefundOfATestPurchasesOlderPaymentNeedsNobody(t *testing.T) {
	t.Parallel()
	_, s := openLive(t, storetest.SQLite(t), "tester")
	id, _ := s.Sold("tester", books.Solo, 1)
	s.Send(s.Tick(month)...)
	s.Send(s.Act(books.Refund, id)...)
	s.wantSettled("tester", billing.Active, true)
	s.WantAlerts()
}

func TestARefundWithNoRenewalInfoEndsAccessOnlyIfItsStatusSaysSo(t *testing.T) {
	s := onSQLite(t)
	s.apiDown()
	id, _ := s.Sold("acme", books.Solo, 1)
	refund := func(status int) books.Event {
		return s.tell(id, "REFUND", func(n *appstorefake.Notification) {
			n.Renewal, n.Data.Status, n.Transaction.RevocationDate = nil, status, n.SignedDate
		})
	}
	s.Send(refund(appstorefake.Active))
	s.wantOnly("acme", billing.Active, true)
	s.Send(refund(appstorefake.Revoked))
	s.wantOnly("acme", billing.Ended, false)
}

func TestAReversedRefundGivesAccessBack(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		for status, product := range map[billing.Status]books.Product{billing.Active: books.Solo, billing.Paid: books.Lifetime} {
			id, _ := s.Sold(product.Key, product, 1)
			s.Send(s.Act(books.Refund, id)...)
			s.Settle()
			s.wantPro(product.Key, false)
			s.Send(s.Act(books.FailRefund, id)...)
			s.Settle()
			s.wantOnly(product.Key, status, true)
		}
		s.WantAlerts()
		s.WantFinished()
	})
}

func TestAFamilyMemberHasAPurchaseOfTheirOwnUntilSharingEnds(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.Sold("payer", books.Solo, 1)
		for end, product := range map[books.Verb]books.Product{books.Revoke: books.Solo, books.Refund: books.Lifetime} {
			id, events := s.Sell(books.Sale{Items: product.Times(1), Shared: true})
			s.Send(events...)
			s.Settle()
			s.WantAlerts()
			s.submit(product.Key, s.Proof(id), "OK")
			s.wantPro(product.Key, true)
			apptest.Want(t, "marked as shared", s.Subject(product.Key).Purchases[0].Shared, true)
			s.Send(books.Named(s.Act(end, id), "REVOKE"))
			s.wantPro(product.Key, false)
		}
		s.wantSettled("payer", billing.Active, true)
	})
}

func TestWhatThisReleaseDoesNotKnowTakesNoAccessAndGivesNoSeats(t *testing.T) {
	s := onSQLite(t)
	s.apiDown()
	id, _ := s.Sell(books.One("acme", books.Monthly, 1))
	s.Send(s.tell(id, "A_NEW_TYPE", func(n *appstorefake.Notification) { n.Transaction.Ownership, n.Transaction.Quantity = "ASSIGNED", 40 }))
	s.WantSeats("acme", 1)
	s.Send(s.tell(id, "ANOTHER", func(n *appstorefake.Notification) { n.Data.Status = 6 }))
	s.WantSeats("acme", 1)
	s.WantAlerts(alert.UnknownStatus)
	s.Send(s.tell(id, "SUBSCRIBED", func(n *appstorefake.Notification) { n.Transaction.Type = "Rental" }))
	apptest.WantText(t, s.Events("")[0].Error, "a type of product that this release does not know")
}

func TestAReadThatLagsDoesNotUndoANotification(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		id, _ := s.Sold("acme", books.Solo, 1)
		s.Send(s.Act(books.FailRenewal, id)...)
		s.Send(s.Act(books.Hold, id)...)
		s.wantSettled("acme", billing.PastDue, false)
		s.Account.SetLag(time.Minute)
		s.Send(s.Act(books.Recover, id)...)
		s.Pass(2 * time.Second)
		s.wantPro("acme", true)
		s.wantSettled("acme", billing.Active, true)
		s.WantFinished()
	})
}
