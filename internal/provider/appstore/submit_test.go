package appstore_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestASubmissionGivesAccessAtOnceAndOnlyToTheOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		withToken, events := s.Sell(books.One("acme", books.Solo, 1))
		s.submit("mallory", s.Proof(withToken), "not_your_purchase")
		s.submit("acme", s.Proof(withToken), "OK")
		s.submit("acme", s.Proof(withToken), "OK")
		s.Send(events...)
		apptest.Want(t, "attribution", s.wantSettled("acme", billing.Active, true).Attribution, billing.ByStoreToken)
		apptest.Want(t, "changes", len(s.SeatHistory("acme")), 1)

		without, _ := s.Sell(tokenless(books.Lifetime))
		s.submit("globex", s.Proof(without), "OK")
		apptest.Want(t, "status", s.Submit("mallory", s.Proof(without)).Status, http.StatusForbidden)
		s.wantPro("mallory", false)

		s.Assign(s.wantOnly("globex", billing.Paid, true).ID, "initech")
		s.submit("initech", s.Proof(without), "OK")
		s.submit("globex", s.Proof(without), "not_your_purchase")
	})
}

func TestAnOldProofRestoresWhatAppleSaysNow(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		proofs := map[string]books.Proof{}
		sell := func(subject string, p books.Product) string {
			id, _ := s.Sell(tokenless(p))
			proofs[subject] = s.Proof(id)
			return id
		}
		sell("renewed", books.Solo)
		s.Act(books.Cancel, sell("expired", books.Solo))
		s.Act(books.RefundPayment, sell("revoked", books.Yearly))
		s.Act(books.Refund, sell("refunded", books.Lifetime))
		s.Tick(3 * month)
		for subject, status := range map[string]billing.Status{"renewed": billing.Active, "expired": billing.Ended, "revoked": billing.Ended, "refunded": billing.Refunded} {
			s.submit(subject, proofs[subject], "OK")
			s.wantSettled(subject, status, status == billing.Active)
		}
	})
}

func TestWithTheAPIDownAProofCountsOnlyUnrevokedAndUntilItsExpiry(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.apiDown()
		id, _ := s.Sell(tokenless(books.Solo))
		first := s.Proof(id)
		s.submit("acme", first, "OK")
		s.wantSettled("acme", billing.Active, true)
		s.Tick(month)
		apptest.Want(t, "reason", s.wantSettled("acme", billing.Active, false).Reason, billing.ProofExpired)
		s.submit("acme", s.Proof(id), "OK")
		s.submit("acme", first, "OK")
		s.wantOnly("acme", billing.Active, true)

		order, _ := s.Sell(tokenless(books.Lifetime))
		unrevoked := s.Proof(order)
		s.Act(books.Refund, order)
		s.submit("globex", s.Proof(order), "OK")
		s.submit("globex", unrevoked, "OK")
		s.wantOnly("globex", billing.Refunded, false)

		s.Act(books.RefundPayment, id)
		s.Account.API.Heal()
		s.Pass(day)
		s.wantOnly("acme", billing.Ended, false)
	})
}

func TestAProofNeverOverridesAStatusThatAppleHasTold(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		s.apiDown()
		for status, product := range map[billing.Status]books.Product{billing.Ended: books.Solo, billing.Refunded: books.Lifetime} {
			id, _ := s.Sold(product.Key, product, 1)
			// A device may have it signed again at any time.
			again := s.fake.Snapshot(id, "").Transaction
			s.Send(s.Act(books.Refund, id)...)
			s.Settle()
			again.SignedDate = s.Clock.Now().UnixMilli()
			s.submit(product.Key, books.Proof{SignedTransaction: signer.Sign(again)}, "OK")
			s.wantSettled(product.Key, status, false)
		}
	})
}

func TestAResubscriberHasAccessBeforeTheNotificationArrives(t *testing.T) {
	onBoth(t, func(_ *testing.T, s shop) {
		id, _ := s.Sold("acme", books.Solo, 1)
		s.Send(s.Act(books.Cancel, id)...)
		s.Send(s.Tick(month)...)
		s.wantSettled("acme", billing.Ended, false)
		s.Act(books.Reinstate, id)
		s.submit("acme", s.Proof(id), "OK")
		s.wantSettled("acme", billing.Active, true)
	})
}

func TestWhatIsNoSignedTransactionOfThisAppProvesNothing(t *testing.T) {
	s := onSQLite(t)
	id, events := s.Sell(tokenless(books.Solo))
	changed := func(change func(*appstorefake.Transaction)) string {
		transaction := s.fake.Snapshot(id, "").Transaction
		change(transaction)
		return signer.Sign(transaction)
	}
	texts := map[string]string{
		"a bare id":      id,
		"a notification": signedPayload(t, events[0]),
		"renewal info":   signer.Sign(s.fake.Snapshot(id, "").Renewal),
		"another app's":  changed(func(t *appstorefake.Transaction) { t.BundleID = "com.example.other" }),
		"Xcode's":        changed(func(t *appstorefake.Transaction) { t.Environment = "Xcode" }),
		"no expiry":      changed(func(t *appstorefake.Transaction) { t.ExpiresDate = 0 }),
		"no product":     changed(func(t *appstorefake.Transaction) { t.ProductID = "" }),
	}
	for fault, forger := range appstorefake.Forgeries(s.Clock.Now()) {
		texts[fault] = forger.Sign(s.fake.Snapshot(id, "").Transaction)
	}
	for name, text := range texts {
		a := s.Submit("acme", books.Proof{SignedTransaction: text})
		if a.Field("code") != "invalid_proof" || strings.Contains(a.Body, text) {
			t.Errorf("%s got %d %s", name, a.Status, a.Body)
		}
	}
	s.submit("acme", books.Proof{PurchaseToken: id, ProductType: "subscription"}, "invalid_proof")
	s.submit("acme", books.Proof{SignedTransaction: changed(func(t *appstorefake.Transaction) { t.Environment = appstorefake.Production })}, "other_mode")
	apptest.Want(t, "purchases", len(s.Subject("acme").Purchases), 0)
	apptest.Want(t, "calls", len(s.Account.API.Calls()), 0)
}

func TestAPurchaseWithAnUnknownTokenFindsItsOwnerWhoAsksForIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		s := open(t, storetest.SQLite(t))
		restore := s.backUp(newDatabase(t))
		id, _ := s.Sell(books.One("acme", books.Solo, 1))
		s = restore()
		// Swift writes a UUID in upper case.
		s.Send(s.tell(id, "SUBSCRIBED", func(n *appstorefake.Notification) {
			n.Transaction.AppAccountToken = strings.ToUpper(n.Transaction.AppAccountToken)
		}))
		apptest.WantText(t, s.WantAlerts(alert.NoSubject)[0].Message, "has not handed out")
		s.StoreToken("globex")
		s.wantPro("globex", false)
		s.StoreToken("acme")
		s.wantSettled("acme", billing.Active, true)
		s.WantAlerts()
	})
}

func TestTheProofOfAPlanThatWasUpgradedFromGivesNothingByItself(t *testing.T) {
	s := onSQLite(t)
	s.apiDown()
	id, _ := s.Sell(tokenless(books.Yearly))
	replaced := s.fake.Snapshot(id, "").Transaction
	replaced.IsUpgraded = true
	s.submit("acme", books.Proof{SignedTransaction: signer.Sign(replaced)}, "OK")
	s.wantOnly("acme", billing.Ended, false)
}
