package appstore_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// Each test here is a mistake that another integration with the App Store is known to have made.

func TestAReviewersSandboxPurchaseGivesAccessOnALiveConnection(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		production, sandbox := openLive(t, newDatabase(t), "reviewer")
		id, _ := sandbox.Sell(books.One("reviewer", books.Solo, 1))
		sandbox.submit("reviewer", sandbox.Proof(id), "OK")
		apptest.Want(t, "marked as a test", sandbox.wantSettled("reviewer", billing.Active, true).Test, true)

		sandbox.Sold("tester", books.Solo, 1)
		apptest.Want(t, "reason", sandbox.wantSettled("tester", billing.Active, false).Reason, billing.TestOnly)

		same, _ := production.Sold("acme", books.Solo, 1)
		apptest.Want(t, "the id of a real purchase", same, id)
		sandbox.Send(sandbox.Act(books.RefundPayment, id)...)
		sandbox.wantSettled("reviewer", billing.Ended, false)
		apptest.Want(t, "marked as a test", production.wantOnly("acme", billing.Active, true).Test, false)
		production.WantFinished()
		production.WantAlerts()
	})
}

func TestASandboxPurchaseIsReadFromTheSandboxWhileProductionRefusesTheKey(t *testing.T) {
	t.Parallel()
	production, sandbox := openLive(t, storetest.SQLite(t), billing.EverySubject)
	production.Account.API.FailAll(http.StatusUnauthorized)
	id, _ := sandbox.Sold("anybody", books.Solo, 1)
	sandbox.wantSettled("anybody", billing.Active, true)
	sandbox.WantFinished()
	apptest.Want(t, "calls to production", len(production.Account.API.Calls()), 0)
	apptest.Want(t, "reads in the sandbox", sandbox.Account.API.Count("/inApps/v1/subscriptions/"+id) > 0, true)
	apptest.WantText(t, fmt.Sprint(production.Reconcile("").Problems), "first release")
}

func TestAnOldTransactionPassesAfterItsLeafHasExpired(t *testing.T) {
	s := onSQLite(t)
	id, _ := s.Sell(tokenless(books.Lifetime))
	old := appstorefake.NewSigner(func(c *appstorefake.Templates) { c.Leaf.NotAfter = apptest.Start.Add(day) })
	proof := books.Proof{SignedTransaction: old.Sign(s.fake.Snapshot(id, "").Transaction)}
	s.Pass(400 * day)
	s.submit("acme", proof, "OK")
	s.wantOnly("acme", billing.Paid, true)
}

func TestTheEndOfAnOldSubscriptionLeavesANewOneAlone(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		old, _ := s.Sold("acme", books.Solo, 1)
		s.Act(books.Decline, old)
		s.Send(s.Tick(month)...)
		s.Send(s.Tick(grace)...)
		s.wantSettled("acme", billing.PastDue, false)
		s.Send(second(s.Sell(books.Sale{Subject: "acme", Items: books.Yearly.Times(1), Customer: s.Account.Subscription(old).Customer.ID}))...)
		s.Pass(44 * day)
		s.Send(s.Act(books.GiveUp, old)...)
		s.WantSeats("acme", 1)
		s.Settle()
		s.WantSeats("acme", 1)
		s.WantFinished()
	})
}

func second(_ string, events []books.Event) []books.Event { return events }

func TestTheNewestPaymentsTokenGivesOneOwnerInAnyOrder(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		for n, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			first, next := fmt.Sprint("first", n), fmt.Sprint("next", n)
			id, events := s.Sell(books.One(first, books.Solo, 1))
			oldProof, token := s.Proof(id), s.StoreToken(next)
			s.Act(books.Renew, id)
			events = append(events, s.tell(id, "DID_RENEW", func(n *appstorefake.Notification) { n.Transaction.AppAccountToken = token }))
			s.apiDown()
			for _, step := range order {
				if step < len(events) {
					s.Send(events[step])
				} else {
					s.Submit(first, oldProof)
				}
			}
			s.wantOnly(next, billing.Active, true)
			s.wantPro(first, false)
			s.submit(first, oldProof, "not_your_purchase")
		}
	})
}

func TestGraceGivesAccessThoughAppleSaysThatItIsNotRetrying(t *testing.T) {
	s := onSQLite(t)
	s.apiDown()
	id, events := s.Sell(books.Sale{Subject: "acme", Items: books.Solo.Times(1), Trial: 7 * day})
	s.Send(events...)
	s.wantOnly("acme", billing.Trialing, true)
	s.Act(books.Decline, id)
	s.Tick(7 * day)
	s.Send(s.tell(id, "DID_FAIL_TO_RENEW", func(n *appstorefake.Notification) { n.Renewal.InBillingRetry = false }))
	s.Pass(grace - time.Minute)
	s.wantOnly("acme", billing.PastDue, true)
	s.Pass(time.Minute)
	s.wantOnly("acme", billing.PastDue, false)
}

func TestARefundIsNoDuplicateOfThePurchaseWhoseIDItHas(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		for status, product := range map[billing.Status]books.Product{billing.Ended: books.Solo, billing.Refunded: books.Lifetime} {
			id, bought := s.Sold(product.Key, product, 1)
			s.wantPro(product.Key, true)
			s.Send(s.Act(books.Refund, id)...)
			s.wantSettled(product.Key, status, false)
			apptest.Want(t, "the purchase, sent again", s.Send(bought...), "duplicate")
			s.wantSettled(product.Key, status, false)
		}
	})
}

func TestAPurchaseWhoseTokenWasNoUUIDIsKeptUntilItIsSubmitted(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		id, events := s.Sell(books.Sale{Items: books.Solo.Times(1), StoreToken: "user-42"})
		s.Send(events...)
		s.Settle()
		apptest.WantText(t, s.WantAlerts(alert.NoSubject)[0].Message, "has no store token")
		s.submit("user-42", s.Proof(id), "OK")
		apptest.Want(t, "attribution", s.wantSettled("user-42", billing.Active, true).Attribution, billing.BySubmission)
		s.WantAlerts()
	})
}

func TestANotificationThatNamesTheAppOutsideItsDataIsVerifiedAndIgnored(t *testing.T) {
	s := onSQLite(t)
	for field, notificationType := range map[string]string{
		"appData": "RESCIND_CONSENT", "summary": "RENEWAL_EXTENSION", "externalPurchaseToken": "EXTERNAL_PURCHASE_TOKEN", "data": "TEST",
	} {
		from := func(bundle string) apptest.Answer {
			return s.post(appstorefake.Body(signer.Sign(books.Fields{
				"notificationType": notificationType, "notificationUUID": field, "signedDate": s.Clock.Now().UnixMilli(),
				field: books.Fields{"bundleId": bundle, "environment": "Sandbox", "externalPurchaseId": "SANDBOX_1"},
			})))
		}
		apptest.Want(t, field+" of another app", from("com.example.other").Status, http.StatusUnauthorized)
		apptest.Want(t, field, from(appstorefake.BundleID).Field("outcome"), "ignored")
	}
}

func TestANewIntermediatePassesAndAKnownChainIsStillJudgedByItsDates(t *testing.T) {
	s := onSQLite(t)
	rotated := appstorefake.NewSigner(func(c *appstorefake.Templates) {
		c.Intermediate.Subject.CommonName, c.Leaf.Subject.CommonName, c.Leaf.NotAfter = "next intermediate", "next leaf", apptest.Start.Add(day)
	})
	id, _ := s.Sell(books.One("acme", books.Lifetime, 1))
	s.Send(rotated.Event(s.fake.Snapshot(id, "in time")))
	s.wantPro("acme", true)
	s.Pass(2 * day)
	apptest.Want(t, "status", s.post(rotated.Event(s.fake.Snapshot(id, "late")).Body).Status, http.StatusUnauthorized)
	apptest.WantText(t, s.Log(), "step=validity")
}
